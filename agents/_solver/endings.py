"""The value of every ending: with best play by both sides, or against a given agent."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.compiling import as_int, inlined, kernel, lanes
from taran_rl.agents._scripted import two_tricks
from taran_rl.agents._solver.tree import EndingLayout, Tree
from taran_rl.agents._solver.walk import WALKER_ATTACKS, WALKER_DEFENDS, Endings
from taran_rl.envs import _taran as taran
from taran_rl.envs._taran import ACTIONS, Kinds, Rules

# (nodes, the hand of the player to move, an attack laid after the node or 0) -> float32 probabilities
Ask = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_HANDS_AT_ONCE = 2**14


class _Outcomes(NamedTuple):
    """For each hand that the attacker may hold in one ending. Most of the work, and the same for every history."""

    by_plays: np.ndarray  # [hand, attack, defence]
    worst: np.ndarray  # [hand, attack], over the defences
    best: np.ndarray
    surest: np.ndarray  # [hand]: the attack whose worst is best


class _Work(NamedTuple):
    leaves: np.ndarray  # one for each distinct ending, and those of one position together
    starts: np.ndarray
    positions: np.ndarray
    wanted: np.ndarray  # [2, values]: which to find against the agent
    values: np.ndarray
    attacks: np.ndarray
    questions: np.ndarray  # [3, room]: the arguments of `Ask`
    strengths: np.ndarray
    outcomes: _Outcomes


def blank_endings(layout: EndingLayout) -> Endings:
    return Endings(layout.by_leaf, np.zeros((2, layout.starts[-1]), np.float32))


def fill_endings(
    tree: Tree,
    layout: EndingLayout,
    endings: Endings,
    wanted: np.ndarray,
    rules: Rules,
    ask: Ask | None = None,
    report: Callable[[float], None] = lambda share: None,
) -> np.ndarray:
    """Set the `wanted` values, against the agent that `ask` asks, or else against best play.

    Returns the responder's best attack in each position. The agent is asked only where its answer
    can change a value.
    """
    order = np.argsort(layout.positions, kind="stable")
    sizes = np.diff(layout.starts)[order]
    attacks = np.zeros(layout.starts[-1], np.uint8)
    most = sizes.max()
    ends = np.cumsum(sizes)
    questions = np.zeros((3, (ACTIONS + 1) * (_HANDS_AT_ONCE + most)), np.int64)
    worst, best = np.zeros((2, most, ACTIONS), np.float32)
    outcomes = _Outcomes(np.zeros((most, ACTIONS, ACTIONS), np.float32), worst, best, np.zeros(most, np.int64))
    in_order = layout.leaves[order], layout.starts[order], layout.positions[order]
    work = _Work(*in_order, wanted, endings.values, attacks, questions, np.zeros((2, ACTIONS), np.int32), outcomes)
    first = 0
    no_answers = np.empty((0, ACTIONS), np.float32)
    while first < len(order):
        stop = int(np.searchsorted(ends, ends[first] + _HANDS_AT_ONCE))
        count = _visit(tree, first, stop, no_answers, rules, work)
        if ask and count:
            _visit(tree, first, stop, ask(*questions[:, :count]), rules, work)
        first = stop
        report(first / len(order))
    return attacks


@kernel
def _visit(tree: Tree, first: int, stop: int, answers: np.ndarray, rules: Rules, work: _Work) -> int:
    """With no answers: list the questions, and set values for best play. With them: set the true values."""
    count = 0
    members = tree.pool_hands
    for ending in range(first, stop):
        leaf = work.leaves[ending]
        low = members.start[tree.nodes.pool[leaf]]
        high = members.start[tree.nodes.pool[leaf] + 1] - 1
        lead = as_int(tree.nodes.lead[leaf]) * (1 - 2 * tree.nodes.mover[leaf])
        is_new = ending == first or work.positions[ending] != work.positions[ending - 1]
        for index in range(high - low + 1):
            at = work.starts[ending] + index
            attacker = members.member[low + index]
            defender = members.member[high - index]
            if is_new:
                _tabulate(tree, index, attacker, defender, lead, rules, work)
            if work.wanted[WALKER_ATTACKS, at]:
                count = _responder_attacks(tree, leaf, index, attacker, defender, at, answers, count, work)
            if work.wanted[WALKER_DEFENDS, at]:
                count = _agent_attacks(tree, leaf, index, attacker, at, answers, count, work)
    return count


@inlined
def _moves_of(tree: Tree, hand: int) -> slice:
    return slice(tree.moves.start[hand], tree.moves.start[hand + 1])


@inlined
def _tabulate(tree: Tree, index: int, attacker: int, defender: int, lead: int, rules: Rules, work: _Work) -> None:
    own = work.strengths[0]
    other = work.strengths[1]
    by_plays, worst, best, surest = work.outcomes
    taran.all_strengths(tree.hands[attacker], own)
    taran.all_strengths(tree.hands[defender], other)
    surest[index] = 0
    for attack in tree.moves.action[_moves_of(tree, attacker)]:
        low = 1.0
        high = -1.0
        for defence in tree.moves.action[_moves_of(tree, defender)]:
            reserve = own[taran.opposite(attack)]
            other_reserve = other[taran.opposite(defence)]
            outcome = two_tricks(own[attack], reserve, other[defence], other_reserve, lead, rules)
            by_plays[index, attack, defence] = outcome
            low = min(low, outcome)
            high = max(high, outcome)
        worst[index, attack], best[index, attack] = low, high
        if low > worst[index, surest[index]]:
            surest[index] = attack


@inlined
def _expected(answer: np.ndarray, outcomes: np.ndarray) -> Any:
    """A masked action has no weight, so what is left in its place does not matter."""
    weights = lanes.load(answer, 0, ACTIONS)
    return lanes.total(weights * lanes.load(outcomes, 0, ACTIONS)) / lanes.total(weights)


@inlined
def _responder_attacks(
    tree: Tree,
    leaf: int,
    index: int,
    attacker: int,
    defender: int,
    at: int,
    answers: np.ndarray,
    count: int,
    work: _Work,
) -> int:
    by_plays, worst, best, surest = work.outcomes
    chosen = surest[index]
    value = sure = worst[index, chosen]
    for attack in tree.moves.action[_moves_of(tree, attacker)]:
        if best[index, attack] <= sure:
            continue
        if len(answers):
            expected = _expected(answers[count], by_plays[index, attack])
            chosen = attack if expected > value else chosen
            value = max(value, expected)
        else:
            _note_question(work, count, leaf, tree.hands[defender], taran.laid_by(tree.hands[attacker], attack))
        count += 1
    work.values[WALKER_ATTACKS, at], work.attacks[at] = value, chosen
    return count


@inlined
def _agent_attacks(
    tree: Tree, leaf: int, index: int, attacker: int, at: int, answers: np.ndarray, count: int, work: _Work
) -> int:
    worst = work.outcomes.worst[index]
    value = worst[work.outcomes.surest[index]]
    matters = False
    for attack in tree.moves.action[_moves_of(tree, attacker)]:
        matters |= worst[attack] < value
    if matters and len(answers):
        value = _expected(answers[count], worst)
    elif matters:
        _note_question(work, count, leaf, tree.hands[attacker], 0)
    work.values[WALKER_DEFENDS, at] = value
    return count + matters


@inlined
def _note_question(work: _Work, index: int, node: int, hand: Kinds, attack: Kinds) -> None:
    for row, value in enumerate((as_int(node), as_int(hand), as_int(attack))):
        work.questions[row, index] = value
