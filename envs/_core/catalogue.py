"""The games, by name. `envs/_adapters/registration.py` fills it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from taran_rl._common.errors import check_choice
from taran_rl.envs._core.game import Game
from taran_rl.envs._core.options import set_up


class Entry(NamedTuple):
    env_id: str
    game_class: Any  # a `Game`, whose constructor takes a `Setup` alone
    preset: Mapping[str, Any]  # the options that this name stands for


GAMES: dict[str, Entry] = {}


def make_game(name: str, rules: Mapping[str, Any] | None = None) -> Game:
    entry = GAMES[check_choice("game", name, GAMES)]
    return entry.game_class(set_up(name, entry.game_class.option_table, entry.preset, {} if rules is None else rules))


def stored_game(document: Mapping[str, Any]) -> Game:
    """The inverse of `Game.describe`."""
    return make_game(document["game"], document["rules"])


def observation_slices(game: str = "taran", **rules: Any) -> dict[str, slice]:
    """The named parts of a game's observation, in order."""
    return make_game(game, rules).slices
