"""The built-in agents, by name."""

from taran_rl.agents._baselines import BASELINES, Baseline, Uniform
from taran_rl.envs._game import Game
from taran_rl.envs._policy import Policy
from taran_rl.envs._taran import Taran

BUILT_IN = BASELINES


def built_in(name: str, game: Game) -> Policy:
    if name == "random" or not isinstance(game, Taran):  # in War, every one of them just flips
        return Uniform()
    return Baseline(game, name)
