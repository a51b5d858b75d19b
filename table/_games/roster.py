"""The agents on offer. A request can name one of these, and never a path or a module."""

from collections.abc import Sequence

from taran_rl._common.errors import InputError, check_choice
from taran_rl.agents._scripted import BASELINES, probe_answers
from taran_rl.agents._specs import Agent, champion_game, load_for
from taran_rl.envs._core import Game

_BUILT_IN = ("champion", "search", "counter", *reversed(BASELINES))
_MOST_LOADED = 32


class Roster:
    def __init__(self, own_specs: Sequence[str]) -> None:
        self.names = list(dict.fromkeys([*own_specs, *_BUILT_IN]))
        self._loaded: dict[tuple[str, str], Agent] = {}

    def agent(self, name: object, game: Game) -> Agent:
        key = check_choice("agent", name, self.names), str(game)
        if key not in self._loaded:
            if key[0] == "champion" and not champion_game(game):
                raise InputError("champion knows only the usual rules of Taran and mini; search plays under any")
            agent = load_for(key[0], game)
            probe_answers(agent, game, moves=1, games=1)  # compiles now, so that no move has to wait
            if len(self._loaded) >= _MOST_LOADED:
                self._loaded.clear()
            self._loaded[key] = agent
        return self._loaded[key]

    def adviser(self, game: Game) -> Agent:
        return self.agent("champion" if champion_game(game) else "search", game)
