"""Recorded games: JSON Lines, in which each line is one whole game and names its own format."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from taran_rl._common.errors import InputError, check_int, shown
from taran_rl._common.files import StrPath, parse_document, reading, stamp, user_path
from taran_rl.envs._catalogue import make_game, stored_game
from taran_rl.envs._game import Game
from taran_rl.envs._policy import name_of
from taran_rl.eval._playing import Fixture, Played

VERSION = 1
MAX_LINE = 2**20
_ROW = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Record:
    """One game. `players` are in seat order, `deal` is as `reset` takes it, and `reward` is player_0's."""

    game: str
    rules: dict[str, Any]
    players: tuple[str, str]
    deal: dict[str, Any]
    actions: list[int]
    reward: int


def record_line(record: Record) -> str:
    return json.dumps({**stamp("record", VERSION), **vars(record)}, separators=(",", ":")) + "\n"


def play_recorded(fixture: Fixture, start: int, count: int) -> tuple[Played, bytes]:
    game, names = fixture.game, [name_of(agent) for agent in fixture.agents]
    moves: list[list[int]] = [[] for _ in range(count)]

    def note(side: int, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            moves[row].append(action)

    dealt, played = fixture.deal(start, count)[0], fixture.play(start, count, note)
    records = (
        Record(game.name, game.options, (names[seat], names[1 - seat]), game.read_deal(state), actions, reward)
        for state, seat, actions, reward in zip(
            dealt, played.seats.tolist(), moves, played.states["reward"].tolist(), strict=True
        )
    )
    return played, "".join(map(record_line, records)).encode()


def read_records(path: StrPath) -> Iterator[Record]:
    """Each game of a file, once it has been played through by the rules and found to end as recorded."""
    try:
        with open(user_path(path), "rb") as file:
            yield from parse_records(file, str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def parse_records(file: IO[bytes], name: str) -> Iterator[Record]:
    text = io.TextIOWrapper(file, "utf-8", errors="surrogateescape")
    found = False
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), start=1):
        where = f"{name}, line {number}"
        if len(line) > MAX_LINE:
            raise InputError(f"{where} is longer than the limit of {MAX_LINE:,} characters")
        # Files joined end to end may have a byte-order mark on any line.
        if line := line.lstrip("\ufeff").strip():
            found = True
            yield _parse_line(line, where)
    if not found:
        raise InputError(f"{name} holds no games")


def _parse_line(line: str, where: str) -> Record:
    try:
        line.encode()
    except UnicodeEncodeError:
        raise InputError(f"{where}: not UTF-8 text; save the file as UTF-8") from None
    document = parse_document(line, "record", VERSION, where)
    with reading(where):
        game, players, actions = stored_game(document), document["players"], document["actions"]
        if not isinstance(players, list) or len(players) != 2 or not all(isinstance(name, str) for name in players):
            raise InputError(f"players must be two names, not {shown(players)}")
        reward = check_int("reward", document["reward"], -1, 1)
        *_, states = walk(game, document["deal"], actions)
        if not states["end"][0]:
            raise InputError(f"the game is not over after its {len(actions)} moves")
        if reward != states["reward"][0]:
            raise InputError(f"the reward is recorded as {reward}, but the moves give {states['reward'][0]}")
        return Record(game.name, game.options, (players[0], players[1]), document["deal"], actions, reward)


def walk(game: Game, deal: dict[str, Any], actions: Sequence[int]) -> Iterator[np.ndarray]:
    """One state, before each move and after the last. It changes in place: copy it to keep it."""
    if not isinstance(actions, list):
        raise InputError(f"actions must be a list, not {shown(actions)}")
    states = game.start(np.zeros(1, np.uint64))
    whole = game.read_deal(states[0])
    game.fix_deal(states, 0, deal)
    if missing := [key for key in whole if key not in deal]:
        raise InputError(f"the deal lacks {missing[0]!r}")
    for number, action in enumerate(actions, start=1):
        yield states
        if states["end"][0]:
            raise InputError(f"move {number} comes after the end of the game")
        try:
            game.step(states, _ROW, np.array([game.check_action(action)]))
        except InputError as error:
            raise InputError(f"move {number}: {error}") from None
    yield states


def game_of(record: Record) -> Game:
    return make_game(record.game, record.rules)
