"""The measurements of docs/strategy.md, from games of the champion against itself."""

import collections

import numpy as np

from taran_rl.agents import load
from taran_rl.envs import View, make_batch, read_observation, strength

GAMES, SEED = 20_000, 1000


def play() -> tuple[list[tuple[int, int, View, tuple]], np.ndarray]:
    """Each choice before the ending, as (game, seat, view, play); and the scores [game, seat]."""
    champion, batch, rng = (
        load("champion"),
        make_batch("taran", GAMES, SEED, autoreset=False),
        np.random.default_rng(SEED),
    )
    choices, rewards = [], np.zeros((GAMES, 2))
    for move in range(12):
        observations, masks, seats = batch.observe()
        actions = (champion(observations, masks) / rng.exponential(size=masks.shape)).argmax(axis=1)
        for game in range(GAMES if move < 8 else 0):
            view = read_observation(observations[game])
            choices.append((game, seats[game], view, view.plays[masks[game, : actions[game]].sum()]))
        rewards += batch.step(actions)[0]
    return choices, (rewards + 1) / 2


def total(cards: tuple) -> int:
    return sum(card.rank for card in cards)


def ranks(cards: tuple) -> int:
    return len({card.rank for card in cards})


def habits(choices: list) -> None:
    seen = collections.defaultdict(list)
    for _, _, view, chosen in choices:
        best = max(view.plays, key=strength)
        if not view.attack:
            band = "a strike" if ranks(best) == 1 else f"a best sum of {max(total(best) // 3 * 3, 15)}"
            seen[f"attack with {band}: plays its best"].append(strength(chosen) == strength(best))
            seen[f"attack with {band}: sum played"].append(total(chosen))
        elif view.wins(best):
            cheapest = min((play for play in view.plays if view.wins(play)), key=strength)
            seen["defence that can win: does"].append(view.wins(chosen))
            if view.wins(chosen):
                seen["winning defence: is the cheapest"].append(strength(chosen) == strength(cheapest))
        if ranks(best) > 1 and (not view.attack or not view.wins(best)):
            for rank, count in collections.Counter(card.rank for card in view.hand).items():
                if count == 2:
                    outs = sum(card.rank == rank for card in view.unseen)
                    kept = sum(card.rank == rank for card in view.kept(chosen)) == 2
                    seen[f"pair of {'1-4' if rank < 5 else '5-9'} with {outs} unseen: kept"].append(kept)
    for name, values in sorted(seen.items()):
        print(f"{name}: {np.mean(values):.3f} ± {1.96 * np.std(values) / len(values) ** 0.5:.3f}")


def worth(choices: list, scores: np.ndarray) -> None:
    """Least squares of the first attacker's score on how the two first hands differ."""

    def features(hand: tuple) -> list[int]:
        counts = collections.Counter(card.rank for card in hand).values()
        return [total(hand), sum(card.trump for card in hand), sum(n == 2 for n in counts), sum(n > 2 for n in counts)]

    firsts = list(zip(choices[:GAMES], choices[GAMES : 2 * GAMES], strict=True))
    design = np.array([[1, *np.subtract(features(a[2].hand), features(d[2].hand))] for a, d in firsts], float)
    earned = np.array([scores[game, seat] - 0.5 for (game, seat, *_), _ in firsts])
    fit, (residual,), *_ = np.linalg.lstsq(design, earned)
    margins = 1.96 * np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * residual / GAMES)
    for name, value, margin in zip(
        ("first attack", "a point", "a trump", "a pair", "a strike"), fit, margins, strict=True
    ):
        print(f"{name}: {value:+.4f} ± {margin:.4f} of score")


if __name__ == "__main__":
    choices, scores = play()
    habits(choices)
    worth(choices, scores)
