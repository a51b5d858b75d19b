"""Taran for people: cards with their suits, the table as a player sees it, and a game in words."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

from taran_rl.envs._core import Face, Row, Scene, result_line, seat_name, spelt_faces, suit_sign
from taran_rl.envs._taran.cards import CardCode, Hand, parts_of
from taran_rl.envs._taran.rules import laid_strength, trick_winner
from taran_rl.envs._taran.state import FORFEIT, HAND, Rules, stock_after


def named_cards(state: Any, cards: Iterable[CardCode], rules: Rules) -> list[tuple[int, int]]:
    """Cards of a game as (rank, suit), without the empty slots."""
    trump = int(state["trump"])
    places = 1 << rules.suit_bits
    pairs = (divmod(int(card), places) for card in cards if card)
    return [(rank, trump if place == places - 1 else place + (place >= trump)) for rank, place in pairs]


def faces_of(state: Any, hand: Hand, rules: Rules) -> list[Face]:
    """The cards of a hand or a play, as they are shown."""
    cards = named_cards(state, int(hand).to_bytes(HAND, "little"), rules)
    return [Face(str(rank), suit, suit == int(state["trump"])) for rank, suit in cards]


def faces_out(state: Any, rules: Rules) -> list[Face]:
    """The cards of the finished tricks, sorted."""
    plays = state["plays"][:, : int(state["moves"]) // rules.seats]
    faces = [face for play in plays.flat for face in faces_of(state, play, rules)]
    return sorted(faces, key=lambda face: (int(face.rank), face.trump, face.suit))


def taran_scene(state: Any, seat: int, reveal: bool, rules: Rules) -> Scene:
    done, defending = divmod(int(state["moves"]), 2)
    names = [seat_name(each) for each in range(rules.seats)]
    mover = int(state["player"])
    status = f"{names[mover]} to {'defend' if defending else 'attack'}"
    if state["end"]:
        status = result_line(state["rewards"], names) + (" by forfeit" if state["end"] == FORFEIT else "")
    tricks = ", ".join(f"{name} {taken}" for name, taken in zip(names, state["tricks"], strict=False))
    lines = [
        f"Taran | trump {suit_sign(int(state['trump']))} (marked) | stock {stock_after(done, rules)} | {status}",
        f"Tricks: {tricks}, of {rules.tricks}",
    ]
    last_attack = last_defence = []
    if done:
        attacker = int(state["attackers"][done - 1])
        last_attack = faces_of(state, state["plays"][attacker, done - 1], rules)
        last_defence = faces_of(state, state["plays"][1 - attacker, done - 1], rules)
        lines[1] += f" | last: {names[attacker]} attacked, {names[trick_winner(state, done - 1, rules)]} won"
    other_hand = faces_of(state, state["hands"][1 - seat], rules)
    rows = [
        Row(f"{names[1 - seat]}'s hand", other_hand if reveal else [None] * len(other_hand)),
        Row("attack", faces_of(state, state["plays"][1 - mover, done], rules) if defending else []),
        Row(f"{names[seat]}'s hand", faces_of(state, state["hands"][seat], rules)),
        Row("last attack", last_attack, small=True),
        Row("last defence", last_defence, small=True),
        Row("cards out", faces_out(state, rules), small=True, room=rules.ranks * rules.suits),
    ]
    return Scene(lines, rows)


def narrate_taran(history: Sequence[Any], names: Sequence[str], rules: Rules) -> list[str]:
    last = history[-1]
    lines = [f"Trump is {suit_sign(int(last['trump']))}, marked *."]
    for before, after in itertools.pairwise(history):
        seat = int(before["player"])
        trick, turn = divmod(int(before["moves"]), rules.seats)
        hand = spelt_faces(faces_of(before, before["hands"][seat], rules))
        play = spelt_faces(faces_of(after, after["plays"][seat, trick], rules))
        if turn == 0:
            lines.append(f"Trick {trick + 1}")
        lines.append(f"  {names[seat]} holds {hand} and {'defends' if turn else 'attacks'} with {play}")
        if turn == rules.seats - 1:
            lines.append(f"  {names[trick_winner(after, trick, rules)]} takes it: {why_won(after, trick, rules)}")
    tricks = "–".join(map(str, sorted(last["tricks"].tolist(), reverse=True)))
    return [*lines, f"{result_line(last['rewards'], names)}: {tricks}."]


def why_won(state: Any, trick: int, rules: Rules) -> str:
    """What decided a finished trick, between its two strongest plays."""
    *_, lost, won = sorted(laid_strength(state, seat, trick, rules) for seat in range(rules.seats))
    won_strike, won_sum, won_trump = parts_of(won)
    lost_strike, lost_sum, lost_trump = parts_of(lost)
    if won_strike != lost_strike:
        return "a strike beats any sum"
    if won_sum != lost_sum:
        return "the higher strike" if won_strike else f"{won_sum} beats {lost_sum}"
    if won_trump != lost_trump:
        return f"equal at {won_sum}, and trump {won_trump} beats {f'trump {lost_trump}' if lost_trump else 'no trump'}"
    favoured = "defender" if rules.later_play_takes_ties else "attacker"
    return f"equal at {won_sum} with no trump, and a tie goes to the {favoured}"
