"""The PettingZoo parallel view. Only the action of the player to move counts."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from taran_rl._common.errors import InputError
from taran_rl.envs._adapters.aec import CardsAEC

ByAgent = dict[str, Any]


class CardsParallel(ParallelEnv):
    """PettingZoo's own converter would add a string info, which some learners cannot take."""

    def __init__(self, game: str, **options: Any) -> None:
        self._turns = turns = CardsAEC(game, **options)
        self.metadata, self.render_mode = turns.metadata, turns.render_mode
        self.possible_agents, self.state_space = turns.possible_agents, turns.state_space
        self.observation_spaces = turns.observation_spaces
        self.action_spaces = turns.action_spaces
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        self._turns.reset(seed, options)
        self.agents = list(self.possible_agents)
        return self._observations(), self._turns.infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        if not self.agents:
            raise RuntimeError("no game is in progress: call reset() before step()")
        turns = self._turns
        if turns.agent_selection not in actions:
            raise InputError(f"{turns.agent_selection} is to move, and has no action")
        turns.step(actions[turns.agent_selection])
        if any(turns.terminations.values()):
            self.agents = []
        return (
            self._observations(),
            dict(turns.rewards),
            dict(turns.terminations),
            dict(turns.truncations),
            turns.infos,
        )

    def _observations(self) -> ByAgent:
        return {agent: self._turns.observe(agent) for agent in self.possible_agents}

    def state(self) -> np.ndarray:
        return self._turns.state()

    def render(self) -> str | np.ndarray | None:
        return self._turns.render()
