"""A recorded game, move by move, in words."""

import itertools
from collections.abc import Sequence
from typing import Any

from taran_rl.envs import _taran_rules as taran
from taran_rl.envs import _war_rules as war
from taran_rl.envs._scene import AGENTS, Face, suit_sign
from taran_rl.envs._taran import Taran
from taran_rl.envs._war import END_REASONS, laid_faces
from taran_rl.eval._records import Record, game_of, walk


def tell(record: Record) -> list[str]:
    game, names = game_of(record), [f"{name} ({seat})" for name, seat in zip(record.players, AGENTS, strict=True)]
    states = [state.copy()[0] for state in walk(game, record.deal, record.actions)]
    if isinstance(game, Taran):
        lines = [f"Trump is {suit_sign(record.deal['trump'])}, marked *."]
        for before, after in itertools.pairwise(states):
            lines += _tell_taran_move(game, before, after, names)
        reason = "{}–{}".format(*sorted(states[-1]["tricks"].tolist(), reverse=True))
    else:
        lines = [_tell_war_pair(state) for state in states[2::2]]
        reason = END_REASONS[states[-1]["end"]]
    result = f"{names[record.reward < 0]} wins" if record.reward else "Drawn"
    return [f"{names[0]} against {names[1]}, at {game}.", *lines, f"{result}: {reason}."]


def why_won(game: Taran, state: Any, trick: int) -> str:
    """What decided a finished trick."""
    winner = taran.trick_winner(state, trick, game.rules)
    won, lost = (taran.laid_strength(state, seat, trick, game.rules) for seat in (winner, 1 - winner))
    (won_strike, won_sum, won_trump), (lost_strike, lost_sum, lost_trump) = map(taran.parts_of, (won, lost))
    if won_strike != lost_strike:
        return "a strike beats any sum"
    if won_sum != lost_sum:
        return "the higher strike" if won_strike else f"{won_sum} beats {lost_sum}"
    if won_trump != lost_trump:
        return f"equal at {won_sum}, and trump {won_trump} beats {f'trump {lost_trump}' if lost_trump else 'no trump'}"
    return f"equal at {won_sum} with no trump, and a tie goes to the {game.options['tie']}"


def _tell_taran_move(game: Taran, before: Any, after: Any, names: list[str]) -> list[str]:
    seat, (trick, defending) = int(before["player"]), divmod(int(before["moves"]), 2)
    hand = _spelt(game.faces(before, before["hands"][seat]))
    play = _spelt(game.faces(after, after["plays"][seat, trick]))
    move = f"  {names[seat]} holds {hand} and {'defends' if defending else 'attacks'} with {play}"
    if not defending:
        return [f"Trick {trick + 1}", move]
    return [move, f"  {names[taran.trick_winner(after, trick, game.rules)]} takes it: {why_won(game, after, trick)}"]


def _tell_war_pair(state: Any) -> str:
    pair = " against ".join(_spelt(laid_faces(state, seat, 0)) for seat in range(2))
    held = state["held"]
    outcome = "war" if state["laid"] else f"cards {held[0]}–{held[1]}"
    return f"Round {state['round']:>{len(str(war.LAST_ROUND))}}: {pair}, {outcome}"


def _spelt(faces: Sequence[Face | None]) -> str:
    return " ".join(map(str, faces))
