"""The built-in agents, by name."""

import re
from pathlib import Path

from taran_rl._common.errors import InputError
from taran_rl.agents._baselines import BASELINES, Baseline, Uniform
from taran_rl.agents._checkpoint import Checkpoint
from taran_rl.agents._counter import Counter
from taran_rl.agents._search import DEFAULT_DEALS, Search
from taran_rl.envs._catalogue import make_game
from taran_rl.envs._game import Game
from taran_rl.envs._policy import Policy
from taran_rl.envs._taran import Taran

GREEDY = "@greedy"
CHAMPIONS = ("champion-v1",)  # oldest first; each stays for good
BUILT_IN = (*BASELINES, "counter", "search", "champion", *CHAMPIONS)
_CHAMPION_GAMES = ("taran", "mini")
_SEARCH_WITH_EFFORT = re.compile(r"search-([0-9]{1,9})")


def is_built_in(name: str) -> bool:
    return name in BUILT_IN or bool(_SEARCH_WITH_EFFORT.fullmatch(name))


def pinned(name: str) -> str:
    """A name that will mean the same agent in every release."""
    base = name.removesuffix(GREEDY)
    return {"champion": CHAMPIONS[-1], f"search-{DEFAULT_DEALS}": "search"}.get(base, base) + name[len(base) :]


def built_in(name: str, game: Game) -> Policy:
    if name == "random" or not isinstance(game, Taran):  # in War, every one of them just flips
        return Uniform()
    if name in BASELINES:
        return Baseline(game, name)
    if name == "counter":
        return Counter(game)
    if name.startswith("search"):
        return Search(game, int(name.partition("-")[2] or DEFAULT_DEALS))
    if not (known := champion_game(game)):
        raise InputError(
            f"{name} knows only taran and mini under their default rules, not {game}; use search, or train an agent"
        )
    return Checkpoint(Path(__file__).with_name("champions") / pinned(name) / known).policy_for(game)


def champion_game(game: Game) -> str | None:
    return next((name for name in _CHAMPION_GAMES if make_game(name).same_rules(game)), None)
