"""The games, by name."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from taran_rl._common.errors import InputError, check_choice, check_keys, shown
from taran_rl.envs._game import Game
from taran_rl.envs._taran import CHOICES, Taran
from taran_rl.envs._war import War


class Entry(NamedTuple):
    env_id: str
    build: Callable[..., Game]
    defaults: dict[str, Any]


_TARAN_CHOICES = {key: values[0] for key, values in CHOICES.items()}
GAMES = {
    "taran": Entry("taran_rl/taran-v0", Taran, {**_TARAN_CHOICES, "ranks": 9, "suits": 4}),
    "mini": Entry("taran_rl/taran_mini-v0", Taran, {**_TARAN_CHOICES, "ranks": 3, "suits": 8}),
    "war": Entry("taran_rl/war-v0", War, {"pickup": "winner", "actions": 1}),
}


def make_game(name: str, rules: Mapping[str, Any] | None = None) -> Game:
    entry = GAMES[check_choice("game", name, GAMES)]
    rules = {} if rules is None else rules
    if not isinstance(rules, Mapping):
        raise InputError(f"rules must be a table of options, not {shown(rules)}")
    check_keys(f"rule of {name}", rules, entry.defaults)
    return entry.build(name, **{**entry.defaults, **rules})


def stored_game(document: Mapping[str, Any]) -> Game:
    """The inverse of `Game.describe`."""
    return make_game(document["game"], document["rules"])


def make_taran(name: str, rules: Mapping[str, Any] | None = None) -> Taran:
    game = make_game(name, rules)
    if not isinstance(game, Taran):
        raise InputError(f"{name} has no hands to read; this needs the game taran or mini")
    return game


def observation_slices(game: str = "taran", **rules: Any) -> dict[str, slice]:
    """The named parts of a game's observation, in order."""
    return make_game(game, rules).slices
