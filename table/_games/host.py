"""What can be done at the table, apart from HTTP."""

import contextlib
import itertools
from pathlib import Path
from typing import Any

from taran_rl._common.errors import InputError, check_int, shown
from taran_rl.envs._core import Game, game_keys, make_game
from taran_rl.envs._taran import as_taran
from taran_rl.eval._matches import game_of, walk
from taran_rl.table._games.frames import Frame, card_counts, choices, taran_frame, war_frame
from taran_rl.table._games.names import seat_names, short_names
from taran_rl.table._games.ratings import Rater
from taran_rl.table._games.record_files import game_in
from taran_rl.table._games.review import review_of
from taran_rl.table._games.roster import Roster
from taran_rl.table._games.saved_game import SavedGame
from taran_rl.table._games.saves import Saves
from taran_rl.table._games.variants import FAMILIES, OPTION_WORDS, family_of, rules_shown

Request = dict[str, Any]
_GOES_ON = "Your saved game of {} is still here. “New game” deals the one that you asked for."
_MOVED_ON = "The game had moved on, perhaps in another tab. This is where it stands."
_WARMING_DEALS = 2


class Stale(InputError):
    """The request was about a position that has passed."""


class Host:
    """Keeps one game of Taran and one of War. Whatever may be slow is done without the lock on their saves."""

    def __init__(self, asked_for: Game | None, own_specs: list[str], folder: Path, seed: int | None) -> None:
        first = asked_for or make_game("taran")
        self._first = family_of(first)
        self._defaults = {family: make_game(family) for family in FAMILIES} | {self._first: first}
        self._roster = Roster(own_specs)
        self._rater = Rater()
        self._own_specs = own_specs
        self._warm: set[str] = set()
        self._seed = seed
        self._dealt = 0
        game_keys(seed, 1)  # refuses a bad seed now
        for spec in own_specs:
            self._roster.agent(spec, self._defaults["taran"])
        self.prepare({})
        self.saves = Saves(folder)
        self._owed: set[str] = set()  # where a saved game is not what the command asked for, the next deal will be
        with self.saves.locked():
            found = {family: saved for family in FAMILIES if (saved := self.saves.current(family))}
        for family, saved in found.items():
            if self._differs(saved, asked_for):
                self._owed.add(family)
                self.saves.notices.append(_GOES_ON.format(family.title()))
        if "taran" in found:
            with contextlib.suppress(InputError):  # the page will say which agent is missing
                self.prepare(self._deal_like(found["taran"]))

    def overview(self) -> Frame:
        with self.saves.locked():
            games = {family: self._view(family) for family in FAMILIES}
            notices = self.saves.take_notices()
        usual = self._usual_deal("taran")
        return {"choices": OPTION_WORDS, "usual": usual, "first": self._first, "games": games, "notices": notices}

    def agents_for(self, request: Request) -> Frame:
        """Those on offer for a game of Taran, each with its short name."""
        short = short_names(self._roster.names)
        return {"agents": [(name, short[name]) for name in self._roster.names_for(self._game("taran", request))]}

    def prepare(self, request: Request) -> Frame:
        """Load and compile what a deal of Taran needs, hints too. It changes no game, so one may still cancel."""
        game = as_taran(self._game("taran", request), "the table")
        self._players("taran", game, request)
        if str(game) not in self._warm:
            saved = SavedGame.dealt(game, [None] * game.traits.seats, 0)
            while not saved.over:
                taran_frame(game, saved.state, saved.names, reveal=True)
                self._rater.hint(game, saved.history[-1], _WARMING_DEALS)
                saved.play(0)
            self._warm.add(str(game))
        return {}

    def start(self, family: str, request: Request) -> Frame | None:
        """Only a page that shows a game under way, as it stands, can give it up."""
        game = self._game(family, request)
        players = self._players(family, game, request)
        with self.saves.locked():
            if (current := self.saves.current(family)) and not current.over:
                self._at(family, request)
            saved = SavedGame.dealt(game, players, int(game_keys(self._seed, 1, start=self._dealt)[0]))
            self._reply_and_keep(saved)
            self._dealt += 1
            self._owed.discard(family)
            return self._view(family)

    def move(self, family: str, request: Request) -> Frame | None:
        """The person's move; or, between agents, the next one."""
        with self.saves.locked():
            saved = self._at(family, request)
            if saved.over:
                raise InputError("the game is over")
            if saved.mover is None:
                saved.play(saved.game.check_action(request.get("action", 0 if family == "war" else None)))
            else:
                self._play_agent(saved)
            self._reply_and_keep(saved)
            return self._view(family)

    def hint(self, request: Request) -> Frame:
        with self.saves.locked():
            saved = self._at("taran", request)
            if saved.over or saved.mover is not None:
                raise InputError("a hint is for your own move")
            states = saved.history[-1]
        return self._rater.hint(as_taran(saved.game, "a hint"), states)

    def review(self, request: Request) -> Frame:
        with self.saves.locked():
            saved = self._at("taran", request)
            if not saved.over:
                raise InputError("the review shows every hand, so it waits for the end of the game")
        return review_of(saved.record(), self._own_specs)

    def open_record(self, content: bytes, name: str, number: int) -> Frame:
        return review_of(game_in(content, name, number), self._own_specs)

    def rate(self, content: bytes, name: str, move: int) -> Frame:
        """A move, counted from 1, of a record's first game."""
        record = game_in(content, name, 1)
        game = as_taran(game_of(record), "a review")
        index = check_int("the number of the move", move, 1, len(record.actions)) - 1
        states = next(itertools.islice(walk(game, record.deal, record.actions), index, None))
        return self._rater.move(game, states, record.actions[index])

    def finished_games(self) -> bytes:
        with self.saves.locked():
            if not (games := self.saves.finished_games()):
                raise InputError(" ".join(self.saves.take_notices()) or "You have not finished a game yet.")
            return games

    def _view(self, family: str) -> Frame | None:
        if (saved := self.saves.current(family)) is None:
            return None
        game = saved.game
        history = saved.history
        watching = saved.players[0] is not None
        names = seat_names(saved.names, self._own_specs)
        missing = self._missing_agent(saved)
        view = {
            "revision": saved.revision,
            "names": names,
            "watching": watching,
            "isBegun": saved.is_begun,
            "warning": None if saved.over else missing,
            "next": self._usual_deal(family) if family in self._owed or missing else self._deal_like(saved),
            **rules_shown(game),
        }
        if family == "war":
            before = history[-3][0] if len(history) > 2 else None
            return view | {"frame": war_frame(before, saved.state, names), "counts": card_counts(history)}
        game = as_taran(game, "the table")
        view["frame"] = taran_frame(game, saved.state, names, reveal=watching)
        return view | {"choices": [] if saved.over or saved.mover is not None else choices(game, history[-1])}

    def _game(self, family: str, request: Request) -> Game:
        usual = self._defaults[family]
        rules = request.get("rules", {} if "game" in request else usual.options)
        game = make_game(request.get("game", usual.name), rules)
        if family_of(game) != family:
            raise InputError(f"{game.name} is no game of {family.title()}")
        return game

    def _players(self, family: str, game: Game, request: Request) -> list[str | None]:
        """Checked, and loaded."""
        if family == "war":
            return self._usual_players(game)
        players = request.get("players", self._usual_players(game))
        if not isinstance(players, list) or len(players) != game.traits.seats:
            seats = game.traits.seats
            raise InputError(f"players must be {seats} agents, or null and {seats - 1}, not {shown(players)}")
        for name in players[players[0] is None :]:
            self._roster.agent(name, game)
        return players

    def _usual_players(self, game: Game) -> list[str | None]:
        opponent = "Emma" if family_of(game) == "war" else self._roster.names_for(game)[0]
        return [None, *[opponent] * (game.traits.seats - 1)]

    def _usual_deal(self, family: str) -> Request:
        game = self._defaults[family]
        return {"game": game.name, "rules": dict(game.options), "players": self._usual_players(game)}

    def _deal_like(self, saved: SavedGame) -> Request:
        players = [player and (self._roster.find(player) or player) for player in saved.players]
        return {"game": saved.game.name, "rules": dict(saved.game.options), "players": players}

    def _differs(self, saved: SavedGame, asked_for: Game | None) -> bool:
        family = family_of(saved.game)
        if asked_for and family == self._first and not asked_for.same_rules(saved.game):
            return True
        wanted = self._own_specs[:1] if family == "taran" else []
        return any(spec not in self._deal_like(saved)["players"] for spec in wanted)

    def _missing_agent(self, saved: SavedGame) -> str | None:
        for player in saved.players if saved.game.traits.has_decisions else ():
            if player is not None and not self._roster.find(player):
                return f"This game is against {player}: restart with that --agent, or deal a new game."
        return None

    def _at(self, family: str, request: Request) -> SavedGame:
        saved = self.saves.current(family)
        if saved is None or request.get("revision") != saved.revision:
            raise Stale(_MOVED_ON)
        return saved

    def _play_agent(self, saved: SavedGame) -> None:
        if not saved.game.traits.has_decisions:
            saved.play(0)
        elif missing := self._missing_agent(saved):
            raise InputError(missing)
        else:
            saved.play_for(self._roster.agent(self._roster.find(saved.mover or ""), saved.game))

    def _reply_and_keep(self, saved: SavedGame) -> None:
        while saved.players[0] is None and saved.mover is not None and not saved.over:
            self._play_agent(saved)
        self.saves.keep(saved)
