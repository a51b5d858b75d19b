"""Fixed positions, in which to compare what agents do."""

from collections.abc import Iterator

import numpy as np

from taran_rl.agents._scripted.baselines import Uniform
from taran_rl.envs._core import Game, Memories, Policy, ask, capabilities_of, choose, game_keys

_GAMES = 32


def probe_positions(game: Game, moves: int = 8, games: int = _GAMES) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks from the first `moves` of some random games."""
    seen = [game.observe(states, rows) for states, rows in _random_turns(game, moves, games)]
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    return observations, masks


def probe_answers(policy: Policy, game: Game, moves: int, games: int = _GAMES) -> np.ndarray:
    """The policy's probabilities in those positions. One with memory follows each game from every seat."""
    if not capabilities_of(policy).memory:
        return ask(policy, *probe_positions(game, moves, games))
    memories = Memories(game, games)
    turns = _random_turns(game, moves, games)
    return np.concatenate([ask(memories.recalling(policy, *turn), *game.observe(*turn)) for turn in turns])


def _random_turns(game: Game, moves: int, games: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Before each move: the states, which change in place, and the rows still in play."""
    states = game.start(game_keys(0, games))
    for _ in range(moves):
        if not len(rows := np.flatnonzero(states["end"] == 0)):
            return
        yield states, rows
        game.step(states, rows, choose(Uniform(), game, states, rows))
