"""Games a second in a match, beside random games of OpenSpiel's Leduc."""

import random
from collections.abc import Iterator

import pyspiel
from timing import Work, side_by_side, verdict

from taran_rl.eval import match


def ours(first: str, second: str, games: int = 200_000) -> Work:
    return lambda: match(first, second, games).games


def leduc() -> Work:
    game, rng = pyspiel.load_game("leduc_poker"), random.Random(0)

    def one_game() -> int:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))  # Leduc's chance outcomes are uniform
        return 1

    return one_game


def measure() -> Iterator[bool]:
    for pair in (("thrifty", "bait"), ("thrifty", "random")):
        rate, theirs = side_by_side(ours(*pair), leduc())
        figure = f"{rate:,.0f} games/s, {rate / theirs:.1f}× OpenSpiel's random Leduc at {theirs:,.0f}"
        yield verdict(" against ".join(pair), figure, "300,000 games/s", rate >= 300_000)
