"""Fixed positions, in which to compare what agents do."""

import numpy as np

from taran_rl.agents._scripted.baselines import Uniform
from taran_rl.envs._core import Game, Memories, Policy, ask, capabilities_of, choose, game_keys

_GAMES = 32


def probe_positions(game: Game, moves: int = 8, games: int = _GAMES) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks from the first `moves` of some random games."""
    observations, masks, _ = _self_play(Uniform(), game, moves, games)
    return observations, masks


def probe_answers(policy: Policy, game: Game, moves: int, games: int = _GAMES) -> np.ndarray:
    """The policy's probabilities in those positions.

    One with memory plays the same deals against itself instead, since it may count on its moves having been made.
    """
    if capabilities_of(policy).memory:
        return _self_play(policy, game, moves, games)[-1]
    return ask(policy, *probe_positions(game, moves, games))


def _self_play(policy: Policy, game: Game, moves: int, games: int) -> list[np.ndarray]:
    """Observations, masks and probabilities, a row a decision."""
    states = game.start(game_keys(0, games))
    memories = Memories(game, games)
    seen: list[tuple[np.ndarray, ...]] = []

    def note(rows: np.ndarray, observations: np.ndarray, masks: np.ndarray, answer: np.ndarray, _: np.ndarray) -> None:
        seen.append((observations, masks, answer.copy()))

    while len(seen) < moves and len(rows := np.flatnonzero(states["end"] == 0)):
        game.step(states, rows, choose(memories.recalling(policy, states, rows), game, states, rows, note))
    return list(map(np.concatenate, zip(*seen, strict=True)))
