"""Fixed positions, in which to compare what agents do."""

import numpy as np

from taran_rl.agents._scripted.baselines import Uniform
from taran_rl.envs._core import Game, choose, game_keys

_GAMES = 32


def probe_positions(game: Game, moves: int = 8) -> tuple[np.ndarray, np.ndarray]:
    """Observations and masks from the first `moves` of some random games."""
    states = game.start(game_keys(0, _GAMES))
    seen: list[tuple[np.ndarray, np.ndarray]] = []
    while len(seen) < moves and len(rows := np.flatnonzero(states["end"] == 0)):
        seen.append(game.observe(states, rows))
        game.step(states, rows, choose(Uniform(), game, states, rows))
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    return observations, masks
