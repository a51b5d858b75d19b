"""Games that an agent makes up to fit what it knows, played by the real rules."""

from typing import Any

import numpy as np

from taran_rl._common.kernel import helper, inlined, kernel
from taran_rl.envs import _taran_observation as layout
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import PLAY, Rules, State


def pair_of_games() -> tuple[np.ndarray, np.ndarray]:
    """Two blank games, and the same as words, for `branch`."""
    games = np.zeros(2, taran.STATE)
    return games, games.view(np.uint64).reshape(2, -1)


@inlined
def branch(games: np.ndarray, raw: np.ndarray) -> State:
    """The second game, as a copy of the first."""
    source, copy = raw[0], raw[1]
    for word in range(len(source)):
        copy[word] = source[word]
    return games[1]


@helper
def lay(game: State, play: Any, rules: Rules) -> None:
    """Have the player to move lay three kinds. Both hands are nonsense afterwards, until they are set."""
    game.hands[game.player] = taran.cards_of(play, rules)
    taran.move(game, 0, rules)


@inlined
def observed_play(observation: np.ndarray, side: Any, trick: Any, rules: Rules) -> Any:
    """The kinds that a side laid in a trick. Side 0 is the observer."""
    at, play = layout.plays_at(side, rules) + PLAY * trick, 0
    for slot in range(PLAY):
        play |= max(reading.kind_at(observation, at + slot, rules), 2) << 8 * slot
    return play


@kernel
def moves_made(observation: np.ndarray, rules: Rules) -> Any:
    return 2 * reading.tricks_done(observation, rules) + (reading.attack(observation, rules) > 0)


@helper
def replay_observed(observation: np.ndarray, moves: int, rules: Rules, game: State) -> None:
    """Bring `game` to where the observer, in seat 0, stood after the first `moves`. Hands are not set."""
    for trick in range(rules.tricks):
        game.attackers[trick] = not reading.attacked(observation, trick, rules)
    taran.begin(game, rules)
    for move in range(moves):
        lay(game, observed_play(observation, game.player, move >> 1, rules), rules)
