"""What the page draws. Every judgement about cards is made here, so that the page needs no rules."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from taran_rl.envs import _taran as taran
from taran_rl.envs import _war as war
from taran_rl.envs._core import Face, Game, make_game, suit_sign
from taran_rl.envs._taran import Taran
from taran_rl.envs._war import laid_faces

Frame = dict[str, Any]
FAMILIES = ("taran", "war")
# The options that the page offers as a choice of words. It shows them on the board where they are not the usual ones.
_WORDED = [option for option in Taran.option_table if option.lead]
OPTION_WORDS = {option.name: option.values for option in _WORDED}
_USUAL = make_game("taran").options
_WAR_ENDS = {
    war.ALL_CARDS: "{winner} took all 52 cards.",
    war.SHORT: "{loser} had too few cards for a war.",
    war.BOTH_SHORT: "Both had too few cards for a war, and the count decides: {0} to {1}.",
    war.ROUND_LIMIT: f"Round {war.LAST_ROUND} is over, and the count decides: {{0}} to {{1}}.",
}


def require_drawable(game: Game) -> Game:
    """Every game passes here on its way to the table, since a frame would give a face-down attack away."""
    if game.family not in FAMILIES:
        raise game.refusal("the table", "the page cannot draw it")
    if game.traits.is_blind:
        raise game.refusal("the table", "the page cannot play with face=down")
    return game


def offered_rules(game: Game) -> dict[str, Any]:
    """Those that the page's form has a field for."""
    return {key: value for key, value in game.options.items() if key != "face"}


def cards(faces: Iterable[Face | None]) -> list[Frame | None]:
    """None lies face down."""
    return [face and {**face._asdict(), "sign": suit_sign(face.suit)} for face in faces]


def told_apart(names: Sequence[str]) -> list[str]:
    return [f"{name} ({seat + 1})" if names[0] == names[1] else name for seat, name in enumerate(names)]


def _unusual_rules(game: Taran) -> list[str]:
    chosen = {key: value for key, value in game.options.items() if value != _USUAL[key]}
    deck = ["{ranks} ranks, {suits} suits".format(**game.options)] if chosen.keys() - OPTION_WORDS else []
    return deck + [f"{option.lead} {option.values[chosen[option.name]]}" for option in _WORDED if option.name in chosen]


def taran_frame(game: Taran, state: Any, names: Sequence[str], reveal: bool) -> Frame:
    """From seat 0. Without `reveal` it holds nothing that this seat may not know."""
    done, defending = divmod(int(state["moves"]), 2)
    mover = int(state["player"])
    own, other = (taran.faces_of(state, hand, game.rules) for hand in state["hands"])
    frame = {
        "hands": [cards(own), cards(other if reveal else [None] * len(other))],
        "trump": {"suit": int(state["trump"]), "sign": suit_sign(int(state["trump"]))},
        "stock": taran.stock_after(done, game.rules),
        "tricks": state["tricks"].tolist(),
        "trick": done + 1,
        "of": game.rules.tricks,
        "unusual": _unusual_rules(game),
        "mover": mover,
        "attack": _play(game, state, state["plays"][1 - mover, done]) if defending else None,
        "out": cards(taran.faces_out(state, game.rules)),
        "last": None,
        "end": _result(state, names, "Tricks: {} to {}.".format(*sorted(state["tricks"], reverse=True))),
    }
    if done:
        frame["last"] = {
            "plays": [_play(game, state, play) for play in state["plays"][:, done - 1]],
            "attacker": int(state["attackers"][done - 1]),
            "winner": int(taran.trick_winner(state, done - 1, game.rules)),
            "why": taran.why_won(state, done - 1, game.rules),
        }
    return frame


def choices(game: Taran, states: np.ndarray) -> list[Frame]:
    """Every lawful action of the player to move, twins too, with what it would do."""
    state = states[0]
    found = []
    seat = int(state["player"])
    trick = int(state["moves"]) // 2
    held = len(taran.faces_of(state, state["hands"][seat], game.rules))
    for action, slots in enumerate(taran.SLOTS.tolist()):
        if slots[-1] < held:
            tried = states.copy()
            game.step(tried, np.zeros(1, np.int64), np.array([action]))
            wins = bool(tried["tricks"][0, seat] > state["tricks"][seat]) if state["moves"] % 2 else None
            found.append(
                {"action": action, "slots": slots, "wins": wins, **_play(game, state, tried["plays"][0, seat, trick])}
            )
    return found


def _play(game: Taran, state: Any, play: int) -> Frame:
    is_strike, total, trump = taran.parts_of(taran.play_strength(taran.kinds_of(int(play), game.rules)))
    worth = f"strike of {total // taran.PLAY}s" if is_strike else f"sum {total}"
    return {
        "cards": cards(taran.faces_of(state, play, game.rules)),
        "worth": worth + (f", trump {trump}" if trump else ""),
    }


def war_frame(before: Any, state: Any, names: Sequence[str]) -> Frame:
    """The table after a pair of cards, given the state `before` it (None at the start)."""
    laid = 0 if before is None else int(before["laid"]) + 1 + war.FACE_DOWN * bool(before["laid"])
    at_war = bool(state["laid"]) and not state["end"]
    held = state["held"].tolist()
    winner = int(state["rewards"].argmax())
    reason = _WAR_ENDS.get(state["end"], "").format(max(held), min(held), winner=names[winner], loser=names[1 - winner])
    if at_war:  # the rules lay these with the next pair, but a player wants to see them now
        state = state.copy()
        laid = laid + war.FACE_DOWN
        war.lay_face_down(state)
    return {
        "decks": state["in_deck"].tolist(),
        "piles": (state["held"] - state["in_deck"]).tolist(),
        "table": [cards(laid_faces(state, seat, laid)) for seat in range(2)],
        "atWar": at_war,
        "taker": None if not laid or state["laid"] else int(held[1] > before["held"][1]),
        "taken": 2 * laid,
        "round": int(state["round"]),
        "wars": int(state["wars"]),
        "end": _result(state, names, reason),
    }


def card_counts(history: Sequence[np.ndarray]) -> list[int]:
    """Seat 0's cards at the start, and after each round that someone took."""
    return [int(states["held"][0, 0]) for states in history[::2] if not states["laid"][0]]


def _result(state: Any, names: Sequence[str], reason: str) -> str | None:
    if not state["end"]:
        return None
    return f"{names[int(state['rewards'].argmax())]} won. {reason}" if state["rewards"].any() else f"A draw. {reason}"
