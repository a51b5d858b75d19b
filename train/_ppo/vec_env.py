"""The native Stable-Baselines3 view."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from taran_rl._common.errors import InputError
from taran_rl.agents._specs import Opponent, seat_against
from taran_rl.envs._adapters import OneSeat, Outcome, check_render_mode, deal_in, render, render_metadata
from taran_rl.envs._core import check_env_seed, make_game


class CardsVecEnv(VecEnv):
    """One seat in each of many games. A finished game is dealt anew in the same step.

    Only a finished game has an info, since a full dict for every env would cost more than the
    games: `terminal_observation`, `episode` (as from `Monitor`) and the game's own keys.
    """

    def __init__(self, games: OneSeat, seed: int | None, render_mode: str | None = None, reveal: bool = False) -> None:
        self._games = games
        self.render_mode = check_render_mode(render_mode)
        self._reveal = reveal
        super().__init__(games.size, games.game.observation_space(), spaces.Discrete(games.game.actions))
        self.metadata = render_metadata()
        self._next_seed = check_env_seed(seed)
        self._lengths = np.zeros(games.size, np.int64)
        self._masks: np.ndarray | None = None

    def seed(self, seed: int | None = None) -> list[int | None]:
        """Takes effect at the next reset. One seed covers all the games."""
        self._next_seed = check_env_seed(seed)
        return [seed] * self.num_envs

    def reset(self) -> np.ndarray:
        deals = [next(iter(deal_in(self._games.game, options)), {}) for options in self._options]
        self._games.reset(self._next_seed, deals, [options.get("seat") for options in self._options])
        self._next_seed = None
        self._reset_options()
        self._lengths[:] = 0
        return self._observe()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = self._games.game.check_actions(actions, self.num_envs).copy()

    def step_wait(self) -> VecEnvStepReturn:
        outcome = self._play(self._actions)
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        ended = outcome.finished.nonzero()[0]
        keys = self._games.info_keys
        results = zip(outcome.rewards[ended].tolist(), self._lengths[ended].tolist(), strict=True)
        finals = zip(ended.tolist(), outcome.final_observations, outcome.final_infos.tolist(), results, strict=True)
        for row, observation, numbers, (reward, length) in finals:
            info = infos[row] = dict(zip(keys, numbers, strict=True))
            info["terminal_observation"] = observation
            info["episode"] = {"r": reward, "l": length}
            info["TimeLimit.truncated"] = False
        self._lengths[ended] = 0
        return self._observe(), outcome.rewards, outcome.finished, infos

    def _play(self, actions: np.ndarray) -> Outcome:
        return self._games.step(actions, autoreset=True)

    def _observe(self) -> np.ndarray:
        observations, self._masks = self._games.observe()
        if self.render_mode == "human":
            self.render()
        return observations

    def action_masks(self) -> np.ndarray:
        """[n_envs, A] int8"""
        return self._games.observe()[1] if self._masks is None else self._masks.copy()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"the games are not separate envs: env_method has action_masks, not {method_name}")
        masks = self.action_masks()
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if attr_name in ("opponent", "on_illegal", "reveal", *self._games.game.options):
            raise InputError(f"{attr_name} is fixed when the env is made; make a new one, and give it to set_env")
        if indices is not None and set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise InputError("the games are not separate envs: an attribute is set for all of them or none")
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """SB3 reads `episode`, which no reward wrapper alters, only if it finds a `Monitor`."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return [render(self._games.scene(row, self._reveal), "rgb_array") for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """The first game."""
        return render(self._games.scene(0, self._reveal), mode or self.render_mode)

    def close(self) -> None:
        """Nothing is held open."""


def make_vec_env(
    game: str = "taran",
    n_envs: int = 1024,
    opponent: Opponent = "random",
    seed: int | None = None,
    *,
    on_illegal: str = "forfeit",
    render_mode: str | None = None,
    reveal: bool = False,
    **rules: Any,
) -> VecEnv:
    """An SB3 `VecEnv` with action masks. `opponent` is a spec, a list of them, or {spec: weight}."""
    return CardsVecEnv(seat_against(make_game(game, rules), n_envs, opponent, on_illegal), seed, render_mode, reveal)
