"""What can be done at the table, apart from HTTP."""

import io
from pathlib import Path
from typing import Any

from taran_rl._common.errors import InputError, check_int, shown
from taran_rl.envs._core import Game, game_keys, make_game
from taran_rl.envs._taran import as_taran
from taran_rl.eval._matches import parse_records
from taran_rl.table._games.frames import (
    FAMILIES,
    OPTION_WORDS,
    Frame,
    card_counts,
    choices,
    offered_rules,
    require_drawable,
    taran_frame,
    told_apart,
    war_frame,
)
from taran_rl.table._games.review import hint_for, review_of
from taran_rl.table._games.roster import Roster
from taran_rl.table._games.saved_game import SavedGame
from taran_rl.table._games.saves import Saves

_GOES_ON = "Your saved game of {} goes on. “New game” deals the one that you asked for."


class Stale(InputError):
    """The request was about a position that has passed."""


class Host:
    """Keeps one game of Taran and one of War. Call it within `saves.locked()`."""

    def __init__(self, asked_for: Game | None, own_specs: list[str], folder: Path, seed: int | None) -> None:
        self._first = game = require_drawable(asked_for or make_game("taran"))
        self._defaults = {family: make_game(family) for family in FAMILIES} | {game.family: game}
        self._roster = Roster(own_specs)
        self._seed = seed
        self._dealt = 0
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
                if (saved := self.saves.current(family)) and _differs(saved, asked_for, own_specs):
                    self._owed.add(family)
                    if not saved.over:
                        self.saves.notices.append(_GOES_ON.format(family.title()))

    def _warm_up(self, game: Game) -> None:
        """Play and review a game, so that no kernel is compiled or loaded while a person waits."""
        saved = SavedGame.dealt(game, [None, "counter"], 0)
        while not saved.over:
            saved.play_for(self._roster.adviser(game))
        review_of(saved.record(), self._roster)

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
        if (saved := self.saves.current(family)) is None:
            return None
        game = saved.game
        history = saved.history
        watching = saved.players[0] is not None
        names = told_apart(saved.names)
        alike = {"rules": offered_rules(game), "players": saved.players}
        view = {"revision": saved.revision, "names": names, "watching": watching, **game.describe()}
        view["next"] = self._usual_deal(family) if family in self._owed else alike
        view["outdated"] = family in self._owed and saved.over  # a page that opens on it deals at once
        if family == "war":
            before = history[-3][0] if len(history) > 2 else None
            return view | {"frame": war_frame(before, saved.state, names), "counts": card_counts(history)}
        game = as_taran(game, "the table")
        view["frame"] = taran_frame(game, saved.state, names, reveal=watching)
        return view | {"choices": [] if saved.over or saved.mover is not None else choices(game, history[-1])}

    def _usual_deal(self, family: str) -> dict[str, Any]:
        opponent = self._opponent if family == "taran" else "Emma"
        return {"rules": offered_rules(self._defaults[family]), "players": [None, opponent]}

    def start(self, family: str, request: dict[str, Any]) -> Frame | None:
        usual = self._usual_deal(family)
        game = require_drawable(make_game(self._defaults[family].name, request.get("rules", usual["rules"])))
        players = usual["players"]
        if family == "taran":
            players = request.get("players", players)
            if not isinstance(players, list) or len(players) != 2:
                raise InputError(f"players must be two agents, or null and an agent, not {shown(players)}")
            for name in players[players[0] is None :]:
                self._roster.agent(name, game)
        saved = SavedGame.dealt(game, players, int(game_keys(self._seed, 1, start=self._dealt)[0]))
        self._dealt += 1
        self._owed.discard(family)
        return self._reply_and_keep(saved)

    def move(self, family: str, request: dict[str, Any]) -> Frame | None:
        """The person's move; or, between agents, the next one."""
        saved = self._at(family, request)
        if saved.over:
            raise InputError("the game is over")
        if saved.mover is None:
            saved.play(saved.game.check_action(request.get("action", 0 if family == "war" else None)))
        else:
            self._play_agent(saved)
        return self._reply_and_keep(saved)

    def hint(self, request: dict[str, Any]) -> Frame:
        saved = self._at("taran", request)
        if saved.over or saved.mover is not None:
            raise InputError("a hint is for your own move")
        return hint_for(self._roster.adviser(saved.game), as_taran(saved.game, "a hint"), saved.history[-1])

    def review(self, request: dict[str, Any]) -> Frame:
        saved = self._at("taran", request)
        if not saved.over:
            raise InputError("the review shows both hands, so it waits for the end of the game")
        return review_of(saved.record(), self._roster)

    def open_record(self, content: bytes, number: int, check_all: bool) -> Frame:
        """Game `number` of a record. With `check_all`, every game is checked and counted."""
        chosen = None
        count = 0
        for count, record in enumerate(parse_records(io.BytesIO(content), "the record"), start=1):
            chosen = record if count == number else chosen
            if chosen and not check_all:
                break
        check_int("the number of the game", number, 1, count)
        assert chosen is not None
        return review_of(chosen, self._roster) | {"games": count}

    def _at(self, family: str, request: dict[str, Any]) -> SavedGame:
        saved = self.saves.current(family)
        if saved is None or request.get("revision") != saved.revision:
            raise Stale("The game had moved on, perhaps in another tab. This is where it stands.")
        return saved

    def _play_agent(self, saved: SavedGame) -> None:
        if not saved.game.traits.has_decisions:
            saved.play(0)
        elif saved.mover not in self._roster.names:
            raise InputError(f"this game is against {saved.mover}: restart with that --agent, or deal a new game")
        else:
            saved.play_for(self._roster.agent(saved.mover, saved.game))

    def _reply_and_keep(self, saved: SavedGame) -> Frame | None:
        while saved.players[0] is None and saved.mover is not None and not saved.over:
            self._play_agent(saved)
        self.saves.keep(saved)
        return self.view(saved.game.family)


def _differs(saved: SavedGame, asked_for: Game | None, own_specs: list[str]) -> bool:
    family = saved.game.family
    if asked_for and asked_for.family == family and not asked_for.same_rules(saved.game):
        return True
    return family == "taran" and bool(own_specs) and own_specs[0] not in saved.players
