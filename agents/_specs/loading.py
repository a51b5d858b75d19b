"""From a spec to an agent."""

import functools
from collections.abc import Callable
from typing import Any

from taran_rl._common.errors import InputError, shown
from taran_rl._common.files import reading
from taran_rl.agents._checkpoints import RESPONSE_KINDS, TARGET, Checkpoint
from taran_rl.agents._plugins import Guarded, Plugin
from taran_rl.agents._specs.agent import Agent, Greedy, make_agent
from taran_rl.agents._specs.built_ins import built_in, is_built_in
from taran_rl.agents._specs.spec import ParsedSpec, Spec, SpecKind, parse_spec
from taran_rl.agents._specs.stored import stored_policy, stored_response
from taran_rl.envs._core import Game, Policy, make_game, name_of


def load(spec: Spec, game: str = "taran", **rules: Any) -> Policy:
    """The agent that `spec` names, for a game and its rules.

    A spec is a built-in name, a checkpoint or run folder, "file.py:name" or "module:name", with
    "@greedy" after it for the likeliest action; or a policy itself. An agent with memory comes back with
    `initial_state`, and takes a state as its third argument.
    """
    return load_for(spec, make_game(game, rules))


def load_for(spec: Spec, game: Game) -> Agent:
    if isinstance(spec, Agent):
        return spec.for_game(game)
    if callable(spec):
        return make_agent(name_of(spec), game, functools.partial(Guarded, name_of(spec), policy=spec))
    parsed = parse_spec(spec)
    make = _maker(parsed)
    if parsed.is_greedy:
        make = functools.partial(Greedy, make_agent(parsed.base, game, make))
    return make_agent(str(parsed), game, make, parsed)


def _maker(spec: ParsedSpec) -> Callable[[Game], Policy]:
    if spec.kind is SpecKind.BUILT_IN:
        return functools.partial(built_in, spec.base)
    if spec.kind is SpecKind.CHECKPOINT:
        return functools.partial(_from_checkpoint, Checkpoint(spec.path))
    return Plugin(spec.plugin).policy_for


def _from_checkpoint(checkpoint: Checkpoint, game: Game) -> Policy:
    if checkpoint.kind not in RESPONSE_KINDS or not game.traits.has_decisions:
        return stored_policy(checkpoint, game)
    with reading(checkpoint.description):
        checkpoint.require_fit(game)
        settings = checkpoint.network
        if checkpoint.target:
            target = Agent(TARGET, game, functools.partial(_from_checkpoint, checkpoint.target))
        elif is_built_in(settings["built_in"]):  # any other spec could run code
            target = load_for(settings["built_in"], game)
        else:
            raise InputError(f"{shown(settings['built_in'])} is not a built-in agent")
        return stored_response(checkpoint, Greedy(target, game) if settings["greedy"] else target, game)
