"""PPO steps a second, learning included: our defaults, against `MaskablePPO`'s on one wrapped Leduc."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import pettingzoo
from bench_aec import LEDUC
from sb3_contrib import MaskablePPO
from timing import Work, compare, side_by_side

from taran_rl.train._ppo.learner import Learner
from taran_rl.train._settings.config import TrainConfig


class BothSeats(gymnasium.Env):
    """The cheapest wrapper there is: the learner plays every turn, so no opponent costs any time."""

    def __init__(self) -> None:
        self.turns = pettingzoo.make("aec", LEDUC)
        agent = self.turns.possible_agents[0]
        self.observation_space = self.turns.observation_space(agent)["observation"]
        self.action_space = self.turns.action_space(agent)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        self.turns.reset(seed=seed)
        self.seen = self.turns.last()[0]
        return self.seen["observation"], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        mover = self.turns.agent_selection
        self.turns.step(action)
        self.seen, _, done, cut_short, _ = self.turns.last()
        return self.seen["observation"], self.turns.rewards[mover], done, cut_short, {}

    def action_masks(self) -> np.ndarray:
        return self.seen["action_mask"]


def ours(network: str) -> Work:
    learner = Learner(TrainConfig(network=network))
    return lambda: learner.update() and learner.config.rollout


def leduc() -> Work:
    model = MaskablePPO("MlpPolicy", BothSeats(), seed=0)
    return lambda: model.learn(model.n_steps, reset_num_timesteps=False) and model.n_steps


def measure() -> Iterator[bool]:
    plays, mlp, theirs = side_by_side(ours("plays"), ours("mlp"), leduc(), seconds=3, rounds=3)
    yield compare("PPO steps, default network", plays, "MaskablePPO on Leduc", theirs, 25)
    yield compare("PPO steps, stock MLP", mlp, "MaskablePPO on Leduc", theirs, 25)
