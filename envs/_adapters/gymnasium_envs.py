"""The Gymnasium views: one game, and a native vector of games."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from taran_rl._common.errors import InputError, unknown
from taran_rl.envs._adapters.batch import deal_in
from taran_rl.envs._adapters.one_seat import OneSeat
from taran_rl.envs._adapters.rendering import check_render_mode, render, render_metadata

Info = dict[str, Any]


class CardsEnv(gymnasium.Env[np.ndarray, Any]):
    """One seat of one game. The opponent is part of the environment."""

    def __init__(self, games: OneSeat, render_mode: str | None = None, reveal: bool = False) -> None:
        self._games = games
        self._reveal = reveal
        self.metadata = render_metadata()
        self.render_mode = check_render_mode(render_mode)
        self.observation_space = games.game.observation_space()
        self.action_space = spaces.Discrete(games.game.actions)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        self._games.reset(seed, deal_in(self._games.game, options), [(options or {}).get("seat")])
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if self._games.states["end"][0]:
            raise RuntimeError("the game is over: call reset() before step()")
        outcome = self._games.step(np.array([self._games.game.check_action(action)]), autoreset=False)
        observation, info = self._look()
        return observation, float(outcome.rewards[0]), bool(outcome.finished[0]), False, info

    def action_masks(self) -> np.ndarray:
        return self._games.observe()[1][0]

    def render(self) -> Any:
        return render(self._games.scene(0, self._reveal), self.render_mode)

    def _look(self) -> tuple[np.ndarray, Info]:
        games = self._games
        observations, masks = games.observe()
        if self.render_mode == "human":
            self.render()
        info = dict(zip(games.info_keys, games.infos(games.rows)[0].tolist(), strict=True))
        return observations[0], {**info, "action_mask": masks[0]}


class CardsVectorEnv(VectorEnv[np.ndarray, np.ndarray, np.ndarray]):
    """One seat in each of many games, stepped by one kernel call."""

    def __init__(
        self,
        games: OneSeat,
        render_mode: str | None = None,
        reveal: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        modes = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)
        mode = next((mode for mode in modes if autoreset_mode in (mode, mode.value)), None)
        if mode is None:
            raise unknown("autoreset_mode", autoreset_mode, (mode.value for mode in modes))
        self._games = games
        self._reveal = reveal
        self._same_step = mode is AutoresetMode.SAME_STEP
        self.metadata = render_metadata() | {"autoreset_mode": mode}
        self.render_mode = check_render_mode(render_mode)
        self.num_envs = games.size
        self.single_observation_space = games.game.observation_space()
        self.single_action_space = spaces.Discrete(games.game.actions)
        self.observation_space = batch_space(self.single_observation_space, games.size)
        self.action_space = batch_space(self.single_action_space, games.size)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Info]:
        """A fixed deal in `options` goes to every game."""
        if "reset_mask" in (options or {}):
            raise InputError("reset_mask is not supported: finished games are dealt anew by step()")
        self._games.reset(seed, deal_in(self._games.game, options) * self.num_envs, [(options or {}).get("seat")])
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        outcome = self._games.step(self._games.game.check_actions(actions, self.num_envs), self._same_step)
        observations, infos = self._look()
        if self._same_step:
            finished = outcome.finished
            final_observations = np.full(self.num_envs, None, object)
            for row, observation in zip(finished.nonzero()[0], outcome.final_observations, strict=True):
                final_observations[row] = observation
            final_infos = np.zeros((self.num_envs, len(self._games.info_keys)), np.int64)
            final_infos[finished] = outcome.final_infos
            final = {"final_obs": final_observations, "final_info": _flagged(self._named(final_infos), finished)}
            infos |= _flagged(final, finished)
        return observations, outcome.rewards, outcome.finished, np.zeros(self.num_envs, bool), infos

    def action_masks(self) -> np.ndarray:
        return self._observe()[1]

    def render(self) -> tuple[Any, ...]:
        return tuple(render(self._games.scene(row, self._reveal), self.render_mode) for row in range(self.num_envs))

    def _observe(self) -> tuple[np.ndarray, np.ndarray]:
        """A finished game must still be sent an action, so its mask offers one."""
        observations, masks = self._games.observe()
        masks[:, 0] |= self._games.states["end"] != 0
        return observations, masks

    def _look(self) -> tuple[np.ndarray, Info]:
        observations, masks = self._observe()
        if self.render_mode == "human":
            self.render()
        infos = {**self._named(self._games.infos(self._games.rows)), "action_mask": masks}
        return observations, _flagged(infos, np.ones(self.num_envs, bool))

    def _named(self, infos: np.ndarray) -> Info:
        return dict(zip(self._games.info_keys, infos.T, strict=True))


def _flagged(infos: Info, present: np.ndarray) -> Info:
    """Gymnasium pairs each vector info `key` with `_key`, which says what envs have it."""
    return infos | {f"_{key}": present.copy() for key in infos}
