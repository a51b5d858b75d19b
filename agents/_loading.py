"""From a spec to an agent."""

import os
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, shown, unknown
from taran_rl._common.files import StrPath, user_path
from taran_rl.agents._builtins import BUILT_IN, GREEDY, built_in, is_built_in
from taran_rl.agents._checkpoint import load_checkpoint
from taran_rl.agents._compiled import one_hot
from taran_rl.agents._plugins import describe_failure, imports_of, load_plugin, located
from taran_rl.envs._catalogue import make_game
from taran_rl.envs._game import Game
from taran_rl.envs._policy import Policy, Shortcut, ask, ending_ignores_history, name_of
from taran_rl.envs._taran import Taran
from taran_rl.envs._view import view_of

Spec = str | os.PathLike[str] | Policy
SELF, LEAGUE = "self", "league"  # opponents that training supplies


class Agent:
    """A policy that knows its spec and its game, and checks what it is given."""

    def __init__(self, spec: str, game: Game, policy: Policy, source: Spec | None = None) -> None:
        """`source` is what `load` would make it from, for other rules."""
        self.spec, self._game, self._policy, self._source = spec, game, policy, source
        self._ending_ignores_history = ending_ignores_history(policy)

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
        if not spec._game.fits(game):
            raise InputError(f"agent {spec.spec} was loaded for {spec._game}, not {game}")
        return spec if spec._source is None or spec._game.same_rules(game) else load_for(spec._source, game)
    if callable(spec):
        return Agent(name_of(spec), game, _Guarded(name_of(spec), game, spec), spec)
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"an agent is a spec or a callable, not {shown(spec)}")
    text = spec_text(spec)
    return Agent(text, game, _policy_named(text, game), text)


def _policy_named(text: str, game: Game) -> Policy:
    if text.endswith(GREEDY):
        return _Greedy(load_for(text.removesuffix(GREEDY), game))
    kind = kind_of_spec(located(text))
    if kind == "built-in":
        return built_in(text, game)
    return load_checkpoint(user_path(located(text)), game) if kind == "checkpoint" else _Plugin(text, game)


def spec_text(spec: StrPath) -> str:
    """A path object is always a path."""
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


class _Greedy:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._ending_ignores_history = agent, ending_ignores_history(agent)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return one_hot(ask(self._agent, observations, masks).argmax(axis=1), masks)

    @property
    def _shortcut(self) -> Shortcut | None:
        inner = self._agent._shortcut
        return inner and Shortcut(lambda *both: _likeliest(inner.answer(*both)), inner.glances)


def _likeliest(answer: np.ndarray) -> np.ndarray:
    return answer if answer.ndim == 1 else answer.argmax(axis=1)


class _Guarded:
    """A user's policy. If it raises, the error names it, the place in its file, and the position."""

    def __init__(self, spec: str, game: Game, policy: Any) -> None:
        self._spec, self._game = spec, game
        self._policy = policy._for_game(game) if hasattr(policy, "_for_game") else policy
        self._ending_ignores_history = ending_ignores_history(policy)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        try:
            return self._policy(observations, masks)
        except (Exception, SystemExit) as error:
            position = getattr(error, "taran_position", None) or self._failing_position(observations, masks)
            where = f"; the position: {position}" if position else ""
            raise InputError(f"agent {self._spec} failed: {describe_failure(error)}{where}") from error

    def _failing_position(self, observations: np.ndarray, masks: np.ndarray) -> str | None:
        """Halve the batch down to a row that fails alone."""
        if not isinstance(self._game, Taran) or not len(masks):
            return None
        while len(masks) > 1:
            half = len(masks) // 2
            rows = slice(half) if self._fails(observations[:half], masks[:half]) else slice(half, None)
            observations, masks = observations[rows], masks[rows]
        try:
            return str(view_of(self._game, observations[0])) if self._fails(observations, masks) else None
        except InputError:  # the policy wrote over the observation
            return None

    def _fails(self, observations: np.ndarray, masks: np.ndarray) -> bool:
        try:
            self._policy(observations.copy(), masks.copy())
        except (Exception, SystemExit):
            return True
        return False


class _Plugin(_Guarded):
    def __init__(self, spec: str, game: Game) -> None:
        super().__init__(spec, game, load_plugin(spec))
        self._imports = imports_of(spec)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        with self._imports():
            return super().__call__(observations, masks)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process cannot import the file by a module name, so it loads the spec again."""
        return _Plugin, (self._spec, self._game)
