"""A file of recorded games. Only the game that is opened is played through, so that a long file opens at once."""

import io
import json
from typing import Any

from taran_rl._common.errors import InputError, check_int
from taran_rl.eval._matches import Record, parse_record, record_lines
from taran_rl.table._games.frames import Frame, outcome
from taran_rl.table._games.names import seat_names, short_names

Result = tuple[tuple[str, ...], tuple[float, ...]]  # players and rewards
_MOST_TOLD_APART = 200  # names; the work grows with their square


def game_in(content: bytes, name: str, number: int) -> Record:
    lines = _lines(content, name)
    where, line = lines[check_int("the number of the game", number, 1, len(lines)) - 1]
    if _document(line) is None:
        raise InputError(_damage(where, is_last=number == len(lines)))
    return parse_record(line, where)


def list_games(content: bytes, name: str) -> Frame:
    """`games` has each game's place in `results`, since most games share theirs, or None if it is damaged."""
    lines = _lines(content, name)
    places: dict[Result, int] = {}
    games: list[int | None] = []
    fault = None
    for where, line in lines:
        result = _stated_result(line)
        games.append(None if result is None else places.setdefault(result, len(places)))
        if result is None and fault is None:
            fault = _damage(where, is_last=len(games) == len(lines))
    agents = list(dict.fromkeys(player for players, _ in places for player in players))[:_MOST_TOLD_APART]
    short = short_names(agents)
    results = [_listed(result, short) for result in places]
    return {"games": games, "results": results, "agents": list(short.items()), "fault": fault}


def _listed(result: Result, short: dict[str, str]) -> Frame:
    """An agent has lost if it lost in every seat that it held."""
    players, rewards = result
    names = [short.get(player, player) for player in players]
    unbeaten = {player for player, reward in zip(players, rewards, strict=True) if reward >= 0}
    return {
        "players": ", ".join(names),
        "outcome": outcome(rewards, seat_names(players, short)),
        "losers": sorted(set(players) - unbeaten),
    }


def _lines(content: bytes, name: str) -> list[tuple[str, str]]:
    start = content[:64].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # whichever the encoding
    if start and not start.startswith(b"{"):
        raise InputError(f"{name} is not a record of games. “taran match --record FILE” writes one.")
    return list(record_lines(io.BytesIO(content), name))


def _document(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _stated_result(line: str) -> Result | None:
    document = _document(line)
    try:
        players = tuple(document["players"])
        rewards = tuple(map(float, document.get("rewards") or (document["reward"], -document["reward"])))
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    is_sound = len(players) == len(rewards) and all(isinstance(player, str) for player in players)
    return (players, rewards) if is_sound else None


def _damage(where: str, is_last: bool) -> str:
    return f"{where} is not a whole game: " + ("the file seems to be cut off." if is_last else "it is damaged.")
