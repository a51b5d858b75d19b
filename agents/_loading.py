"""From a spec to an agent."""

import functools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, shown, unknown
from taran_rl._common.files import StrPath, user_path
from taran_rl.agents._builtins import BUILT_IN, GREEDY, built_in, is_built_in
from taran_rl.agents._checkpoint import Checkpoint
from taran_rl.agents._compiled import one_hot
from taran_rl.agents._guarding import Guarded, Plugin
from taran_rl.agents._plugins import located
from taran_rl.envs._catalogue import make_game
from taran_rl.envs._game import Game
from taran_rl.envs._policy import Policy, Shortcut, ask, ending_ignores_history, name_of

Spec = str | os.PathLike[str] | Policy
SELF, LEAGUE = "self", "league"  # opponents that training supplies


class Agent:
    """A policy that knows its spec and its game, and checks what it is given."""

    def __init__(self, spec: str, game: Game, make: Callable[[Game], Policy], is_users_code: bool = False) -> None:
        """`make` holds all that was loaded, so the agent stays the same whatever becomes of its files."""
        self.spec, self._game, self._make, self._is_users_code = spec, game, make, is_users_code
        self._policy = make(game)
        self._ending_ignores_history = ending_ignores_history(self._policy)

    def _for_game(self, game: Game) -> "Agent":
        if not self._game.fits(game):
            raise InputError(f"agent {self.spec} was loaded for {self._game}, not {game}")
        return self if self._game.same_rules(game) else Agent(self.spec, game, self._make, self._is_users_code)

    def __reduce__(self) -> tuple[Any, ...]:
        return Agent, (self.spec, self._game, self._make, self._is_users_code)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """[N, D], [N, A] -> probabilities [N, A]"""
        game = self._game
        observations, masks = np.require(observations, np.float32, ("C", "W")), np.require(masks, np.int8, ("C", "W"))
        if observations.shape[1:] != (game.observation_size,) or masks.shape != (len(observations), game.actions):
            raise InputError(
                f"agent {self.spec} plays {game.name}: it takes observations [N, {game.observation_size}] "
                f"and masks [N, {game.actions}], not {list(observations.shape)} and {list(masks.shape)}"
            )
        return self._policy(observations, masks)

    @property
    def _shortcut(self) -> Shortcut | None:
        return getattr(self._policy, "_shortcut", None)

    def __repr__(self) -> str:
        return f"<agent {self.spec} for {self._game.name}>"


def load(spec: Spec, game: str = "taran", **rules: Any) -> Policy:
    """The agent that `spec` names, for a game and its rules.

    A spec is a built-in name, a checkpoint or run folder, "file.py:name" or "module:name", with
    "@greedy" after it for the likeliest action; or a policy itself.
    """
    return load_for(spec, make_game(game, rules))


def load_for(spec: Spec, game: Game) -> Agent:
    if isinstance(spec, Agent):
        return spec._for_game(game)
    if callable(spec):
        return Agent(name_of(spec), game, functools.partial(Guarded, name_of(spec), policy=spec), is_users_code=True)
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"an agent is a spec or a callable, not {shown(spec)}")
    text = spec_text(spec)
    if text.endswith(GREEDY):
        return greedy(load_for(text.removesuffix(GREEDY), game))
    kind = kind_of_spec(located(text))
    if kind == "built-in":
        return Agent(text, game, functools.partial(built_in, text))
    if kind == "checkpoint":
        return Agent(text, game, Checkpoint(user_path(located(text))).policy_for)
    return Agent(text, game, Plugin(text).policy_for, is_users_code=True)


def spec_text(spec: StrPath) -> str:
    """A path object is never a built-in name."""
    return spec if isinstance(spec, str) else spec_of_path(spec)


def spec_of_path(path: StrPath) -> str:
    """The path as text that cannot be taken for another kind of spec."""
    text = os.fspath(path)
    if text.endswith((GREEDY, ".py")) and user_path(text).is_dir():
        return text + os.sep
    is_name = is_built_in(text.removesuffix(GREEDY)) or text in (SELF, LEAGUE)
    return os.path.join(os.curdir, text) if is_name else text


def kind_of_spec(text: str) -> str:
    """One of "built-in", "checkpoint" and "plug-in", for a spec without "@greedy"."""
    if is_built_in(text):
        return "built-in"
    if text and os.path.exists(os.path.expanduser(text)) and not text.endswith(".py"):
        return "checkpoint"
    if ":" in text:
        return "plug-in"
    if text.endswith(".py"):
        raise InputError(f"name the agent in the file too, as in {shown(text + ':agent')}")
    others = "or a run folder, a checkpoint, file.py:name or module:name, each with an optional @greedy"
    raise InputError(f"{unknown('agent', text, BUILT_IN)}; {others}")


def greedy(agent: Agent) -> Agent:
    return Agent(agent.spec + GREEDY, agent._game, functools.partial(_Greedy, agent), agent._is_users_code)


class _Greedy:
    def __init__(self, agent: Agent, game: Game) -> None:
        self._agent = agent._for_game(game)
        self._ending_ignores_history = ending_ignores_history(self._agent)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return one_hot(ask(self._agent, observations, masks).argmax(axis=1), masks)

    @property
    def _shortcut(self) -> Shortcut | None:
        inner = self._agent._shortcut
        return inner and Shortcut(lambda *both: _likeliest(inner.answer(*both)), inner.glances)


def _likeliest(answer: np.ndarray) -> np.ndarray:
    return answer if answer.ndim == 1 else answer.argmax(axis=1)
