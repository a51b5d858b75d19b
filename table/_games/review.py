"""Hints, and a finished game move by move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from taran_rl.agents._specs import Agent
from taran_rl.envs._core import ask
from taran_rl.envs._taran import Taran, as_taran
from taran_rl.eval._matches import Record, game_of, walk
from taran_rl.table._games.frames import (
    Frame,
    card_counts,
    choices,
    require_drawable,
    taran_frame,
    told_apart,
    war_frame,
)
from taran_rl.table._games.roster import Roster
from taran_rl.table._games.saved_game import ROW

_SHOWN, _WORTH_SHOWING = 4, 0.01
_AGREES_AT = 0.15  # the adviser is often torn between equal plays, and any of those agrees with it


def advice(adviser: Agent, game: Taran, states: np.ndarray) -> list[Frame]:
    """The adviser's choices, likeliest first. It sees only what the player to move does."""
    probabilities = ask(adviser, *game.observe(states, ROW))[0]
    plays = [choice | {"probability": float(probabilities[choice["action"]])} for choice in choices(game, states)]
    return sorted((play for play in plays if play["probability"] >= _WORTH_SHOWING), key=lambda p: -p["probability"])


def hint_for(adviser: Agent, game: Taran, states: np.ndarray) -> Frame:
    return {"adviser": adviser.spec, "plays": advice(adviser, game, states)[:_SHOWN]}


def review_of(record: Record, roster: Roster) -> Frame:
    game = require_drawable(game_of(record))
    names = told_apart(record.players)
    history = [states.copy() for states in walk(game, record.deal, record.actions)]
    heading = {"family": game.family, "names": names, **game.describe()}
    if game.family == "war":
        pairs = [states[0] for states in history[::2]]
        frames = [war_frame(before, state, names) for before, state in zip([None, *pairs], pairs, strict=False)]
        return heading | {"frames": frames, "counts": card_counts(history)}
    game = as_taran(game, "the table")
    adviser = roster.adviser(game)
    frames = [taran_frame(game, states[0], names, reveal=True) for states in history]
    for frame, states, action in zip(frames, history, record.actions, strict=False):
        played = choices(game, states)[action]
        advised = advice(adviser, game, states)
        agrees = any(
            _kinds(play["cards"]) == _kinds(played["cards"])
            for play in advised
            if play["probability"] >= min(_AGREES_AT, advised[0]["probability"])
        )
        frame |= {"played": played, "advice": advised[:_SHOWN], "parted": not agrees}
        frame["byAdviser"] = record.players[frame["mover"]] == adviser.spec
    return heading | {"frames": frames, "adviser": adviser.spec}


def _kinds(cards: Sequence[Any]) -> list[tuple[str, bool]]:
    return [(card["rank"], card["trump"]) for card in cards]
