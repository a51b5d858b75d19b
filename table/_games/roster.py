"""The agents on offer. A request can name one of these, and never a path or a module."""

import os
from collections.abc import Sequence

from taran_rl._common.errors import InputError, check_choice
from taran_rl.agents._scripted import BASELINES, probe_answers
from taran_rl.agents._specs import Agent, champion_game, load_for
from taran_rl.envs._core import Game

_BUILT_IN = ("champion", "search", "counter", *reversed(BASELINES))
_MOST_LOADED = 32
_A_WHOLE_GAME = 2**16  # moves
_GREEDY = "@greedy"


class Roster:
    def __init__(self, own_specs: Sequence[str]) -> None:
        self.names = list(dict.fromkeys([*own_specs, *_BUILT_IN]))
        self._loaded: dict[tuple[str, str], Agent] = {}

    def names_for(self, game: Game) -> list[str]:
        return [name for name in self.names if name != "champion" or champion_game(game)]

    def find(self, saved_name: str) -> str | None:
        """The name under which a saved game's agent is offered now, however its path was spelt then."""
        if saved_name in self.names:
            return saved_name
        return next((name for name in self.names if _place(name) == _place(saved_name)), None)

    def agent(self, name: object, game: Game) -> Agent:
        key = check_choice("agent", name, self.names), str(game)
        if (agent := self._loaded.get(key)) is None:
            if name not in self.names_for(game):
                raise InputError(f"champion knows only the usual rules, not {game}; search plays under any")
            agent = load_for(key[0], game)
            # Compiles now, so that no move has to wait. A user's agent may be slow, or dear to ask.
            probe_answers(agent, game, moves=_A_WHOLE_GAME if name in _BUILT_IN else 1, games=1)
            if len(self._loaded) >= _MOST_LOADED:
                self._loaded.clear()
            self._loaded[key] = agent
        return agent


def _place(spec: str) -> tuple[str, bool]:
    base = spec.removesuffix(_GREEDY)
    if base in _BUILT_IN or not base.isprintable():
        return spec, False
    return os.path.realpath(os.path.expanduser(base)), spec.endswith(_GREEDY)
