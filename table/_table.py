"""What can be done at the table, apart from HTTP."""

import io
from pathlib import Path
from typing import Any

from taran_rl._common.errors import InputError, check_int, shown
from taran_rl.envs._catalogue import make_game
from taran_rl.envs._game import Game
from taran_rl.envs._random import game_keys
from taran_rl.envs._taran import Taran
from taran_rl.eval._records import parse_records
from taran_rl.table import _review
from taran_rl.table._frames import OPTION_WORDS, Frame, card_counts, choices, taran_frame, told_apart, war_frame
from taran_rl.table._roster import Roster
from taran_rl.table._saves import Saves
from taran_rl.table._sitting import Sitting

FAMILIES = ("taran", "war")
_GOES_ON = "Your saved game of {} goes on. “New game” deals the one that you asked for."


class Stale(InputError):
    """The request was about a position that has passed."""


class Table:
    """One game of Taran and one of War. Call it within `saves.locked()`."""

    def __init__(self, asked_for: Game | None, own_specs: list[str], folder: Path, seed: int | None) -> None:
        self._first = game = asked_for or make_game("taran")
        self._defaults = {family: make_game(family) for family in FAMILIES} | {game.family: game}
        self._roster, self._seed, self._dealt = Roster(own_specs), seed, 0
        game_keys(seed, 1)  # refuses a bad seed now
        taran = self._defaults["taran"]
        self._opponent = own_specs[0] if own_specs else self._roster.adviser(taran).spec
        for spec in own_specs:
            self._roster.agent(spec, taran)
        self._warm_up(taran)
        self.saves = Saves(folder)
        self._owed: set[str] = set()  # where a saved game is not what the command asked for, the next deal will be
        with self.saves.locked():
            for family in FAMILIES:
                if (sitting := self.saves.current(family)) and _differs(sitting, asked_for, own_specs):
                    self._owed.add(family)
                    if not sitting.over:
                        self.saves.notices.append(_GOES_ON.format(family.title()))

    def _warm_up(self, game: Game) -> None:
        """Play and review a game, so that no kernel is compiled or loaded while a person waits."""
        sitting = Sitting.dealt(game, [None, "counter"], 0)
        while not sitting.over:
            sitting.play_for(self._roster.adviser(game))
        _review.review(sitting.record(), self._roster)

    def overview(self) -> Frame:
        games = {family: self.view(family) for family in FAMILIES}
        return {
            "agents": self._roster.names,
            "choices": OPTION_WORDS,
            "usual": self._usual_deal("taran"),
            "first": self._first.family,
            "games": games,
            "notices": self.saves.take_notices(),
        }

    def view(self, family: str) -> Frame | None:
        if (sitting := self.saves.current(family)) is None:
            return None
        game, history, watching = sitting.game, sitting.history, sitting.players[0] is not None
        names, alike = told_apart(sitting.names), {"rules": game.options, "players": sitting.players}
        view = {"revision": sitting.revision, "names": names, "watching": watching, **game.describe()}
        view["next"] = self._usual_deal(family) if family in self._owed else alike
        view["outdated"] = family in self._owed and sitting.over  # a page that opens on it deals at once
        if not isinstance(game, Taran):
            before = history[-3][0] if len(history) > 2 else None
            return view | {"frame": war_frame(before, sitting.state, names), "counts": card_counts(history)}
        view["frame"] = taran_frame(game, sitting.state, names, reveal=watching)
        return view | {"choices": [] if sitting.over or sitting.mover is not None else choices(game, history[-1])}

    def _usual_deal(self, family: str) -> dict[str, Any]:
        opponent = self._opponent if family == "taran" else "Emma"
        return {"rules": self._defaults[family].options, "players": [None, opponent]}

    def start(self, family: str, request: dict[str, Any]) -> Frame | None:
        usual = self._usual_deal(family)
        game, players = make_game(self._defaults[family].name, request.get("rules", usual["rules"])), usual["players"]
        if family == "taran":
            players = request.get("players", players)
            if not isinstance(players, list) or len(players) != 2:
                raise InputError(f"players must be two agents, or null and an agent, not {shown(players)}")
            for name in players[players[0] is None :]:
                self._roster.agent(name, game)
        sitting = Sitting.dealt(game, players, int(game_keys(self._seed, 1, start=self._dealt)[0]))
        self._dealt += 1
        self._owed.discard(family)
        return self._reply_and_keep(sitting)

    def move(self, family: str, request: dict[str, Any]) -> Frame | None:
        """The person's move; or, between agents, the next one."""
        sitting = self._at(family, request)
        if sitting.over:
            raise InputError("the game is over")
        if sitting.mover is None:
            sitting.play(sitting.game.check_action(request.get("action", 0 if family == "war" else None)))
        else:
            self._play_agent(sitting)
        return self._reply_and_keep(sitting)

    def hint(self, request: dict[str, Any]) -> Frame:
        sitting = self._at("taran", request)
        if sitting.over or sitting.mover is not None or not isinstance(sitting.game, Taran):
            raise InputError("a hint is for your own move")
        return _review.hint(self._roster.adviser(sitting.game), sitting.game, sitting.history[-1])

    def review(self, request: dict[str, Any]) -> Frame:
        sitting = self._at("taran", request)
        if not sitting.over:
            raise InputError("the review shows both hands, so it waits for the end of the game")
        return _review.review(sitting.record(), self._roster)

    def open_record(self, content: bytes, number: int, check_all: bool) -> Frame:
        """Game `number` of a record. With `check_all`, every game is checked and counted."""
        chosen, count = None, 0
        for count, record in enumerate(parse_records(io.BytesIO(content), "the record"), start=1):
            chosen = record if count == number else chosen
            if chosen and not check_all:
                break
        check_int("the number of the game", number, 1, count)
        assert chosen is not None
        return _review.review(chosen, self._roster) | {"games": count}

    def _at(self, family: str, request: dict[str, Any]) -> Sitting:
        sitting = self.saves.current(family)
        if sitting is None or request.get("revision") != sitting.revision:
            raise Stale("The game had moved on, perhaps in another tab. This is where it stands.")
        return sitting

    def _play_agent(self, sitting: Sitting) -> None:
        if sitting.game.family == "war":
            sitting.play(0)
        elif sitting.mover not in self._roster.names:
            raise InputError(f"this game is against {sitting.mover}: restart with that --agent, or deal a new game")
        else:
            sitting.play_for(self._roster.agent(sitting.mover, sitting.game))

    def _reply_and_keep(self, sitting: Sitting) -> Frame | None:
        while sitting.players[0] is None and sitting.mover is not None and not sitting.over:
            self._play_agent(sitting)
        self.saves.keep(sitting)
        return self.view(sitting.game.family)


def _differs(sitting: Sitting, asked_for: Game | None, own_specs: list[str]) -> bool:
    family = sitting.game.family
    if asked_for and asked_for.family == family and not asked_for.same_rules(sitting.game):
        return True
    return family == "taran" and bool(own_specs) and own_specs[0] not in sitting.players
