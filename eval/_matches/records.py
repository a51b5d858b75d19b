"""Reads and writes recorded games as JSON Lines. Each line is one whole game, and names its own format."""

import io
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from taran_rl._common.errors import InputError, check_number, shown
from taran_rl._common.files import NOT_TEXT, StrPath, encoding_of, parse_document, reading, stamp, user_path
from taran_rl.envs._core import Game, make_game, stored_game

VERSION = 1
MAX_LINE = 2**20
_REWARD_TOLERANCE = 1e-4
_ROW = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Record:
    """One game. `players` and `rewards` are by seat, `deal` is as `reset` takes it, and `reward` is player_0's."""

    game: str
    rules: dict[str, Any]
    players: tuple[str, ...]
    deal: dict[str, Any]
    actions: list[int]
    reward: float
    rewards: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if not self.rewards:
            object.__setattr__(self, "rewards", (self.reward, -self.reward))


def make_record(game: Game, players: Sequence[str], deal: dict[str, Any], actions: list[int], state: Any) -> Record:
    """Return the record of a game whose final state is `state`."""
    rewards = tuple(int(each) if each.is_integer() else round(each, 6) for each in game.rewards(state).tolist())
    return Record(game.name, dict(game.stored_rules), tuple(players), deal, actions, rewards[0], rewards)


def record_line(record: Record) -> str:
    document = stamp("record", VERSION) | vars(record)
    if len(record.players) == 2:  # the other player's is the negative of `reward`
        del document["rewards"]
    return json.dumps(document, separators=(",", ":")) + "\n"


def read_records(path: StrPath) -> Iterator[Record]:
    """Yield each game of a file, once it has been played through by the rules and found to end as recorded."""
    try:
        with open(user_path(path), "rb") as file:
            yield from parse_records(file, str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def parse_records(file: IO[bytes], name: str) -> Iterator[Record]:
    for where, line in record_lines(file, name):
        yield parse_record(line, where)


def record_lines(file: IO[bytes], name: str) -> Iterator[tuple[str, str]]:
    """Yield each game's place, as in "NAME, line 3", and its text, which is still unchecked."""
    found = False
    for number, line in enumerate(_decoded_lines(file, name), start=1):
        where = f"{name}, line {number}"
        if len(line) > MAX_LINE:
            raise InputError(f"{where} is longer than the limit of {MAX_LINE:,} characters")
        # Files joined end to end may have a byte-order mark on any line.
        if line := line.lstrip("\ufeff").strip():
            found = True
            yield where, line
    if not found:
        raise InputError(f"{name} holds no games")


def _decoded_lines(file: IO[bytes], name: str) -> Iterator[str]:
    """Yield the lines of a UTF-8 or UTF-16 file, each cut off just beyond `MAX_LINE` characters."""
    buffered = io.BufferedReader(file)  # type: ignore[type-var]  # a pipe cannot seek, but this can peek
    text = io.TextIOWrapper(buffered, encoding_of(buffered.peek(2)), errors="surrogateescape")
    try:
        yield from iter(lambda: text.readline(MAX_LINE + 1), "")
    except UnicodeError:  # bad UTF-8 is escaped instead, and reported with its line
        raise InputError(f"{name}: {NOT_TEXT}") from None


def parse_record(line: str, where: str) -> Record:
    """Return the game on a line, after replaying it to check its moves and rewards. Errors name `where`."""
    try:
        line.encode()
    except UnicodeEncodeError:
        raise InputError(f"{where}: {NOT_TEXT}") from None
    document = parse_document(line, "record", VERSION, where)
    with reading(where):
        game = stored_game(document)
        players = document["players"]
        actions = document["actions"]
        seats = game.traits.seats
        if not isinstance(players, list) or len(players) != seats or not all(isinstance(name, str) for name in players):
            raise InputError(f"players must be {seats} names, not {shown(players)}")
        stated = [document["reward"], *document.get("rewards", ())]
        stated = [check_number("a reward", reward, -1, 1) for reward in stated]
        *_, states = replay_states(game, document["deal"], actions)
        if not states["end"][0]:
            raise InputError(f"the game is not over after its {len(actions)} moves")
        record = make_record(game, players, document["deal"], actions, states[0])
        for reward, earned in zip(stated, (record.reward, *record.rewards), strict=False):
            if abs(reward - earned) > _REWARD_TOLERANCE:
                raise InputError(f"a reward is recorded as {reward:g}, but the moves give {earned}")
        return record


def replay_states(game: Game, deal: dict[str, Any], actions: Sequence[int]) -> Iterator[np.ndarray]:
    """Replay a game, and yield its state before each move and after the last. That is one array, changed in place."""
    if not isinstance(actions, list):
        raise InputError(f"actions must be a list, not {shown(actions)}")
    states = game.start(np.zeros(1, np.uint64))
    complete_deal = game.read_deal(states[0])
    game.fix_deal(states, 0, deal)
    if missing := [key for key in complete_deal if key not in deal]:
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
