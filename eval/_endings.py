"""The value of every ending: with best play by both sides, or against a given agent."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.kernel import inlined, kernel
from taran_rl.agents._ending import two_tricks
from taran_rl.agents._tree import Tree, ending_starts
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, Rules
from taran_rl.eval._walk import Endings

# (nodes, the hand of the player to move, an attack laid after the node or 0) -> probabilities
Ask = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
_HANDS_AT_ONCE = 2**14


class _Work(NamedTuple):
    leaves: np.ndarray  # one for each distinct ending
    starts: np.ndarray
    wanted: np.ndarray  # [2, positions]: which values to find against the agent
    values: np.ndarray
    attacks: np.ndarray
    questions: np.ndarray  # [3, room]: the arguments of `Ask`
    strengths: np.ndarray
    outcomes: np.ndarray  # [attack, defence]
    worst: np.ndarray  # for each attack, over the defences
    best: np.ndarray


def blank_endings(tree: Tree, by_history: bool) -> Endings:
    by_leaf, starts, _ = ending_starts(tree, by_history)
    return Endings(by_leaf, np.zeros((2, starts[-1]), np.float32))


def fill_endings(
    tree: Tree,
    by_history: bool,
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
    _, starts, leaves = ending_starts(tree, by_history)
    attacks = np.zeros(starts[-1], np.uint8)
    questions = np.zeros((3, (ACTIONS + 1) * (_HANDS_AT_ONCE + np.diff(starts).max())), np.int64)
    scratch = np.zeros((2, ACTIONS), np.int32), np.zeros((ACTIONS, ACTIONS)), np.zeros(ACTIONS), np.zeros(ACTIONS)
    work = _Work(leaves, starts, wanted, endings.values, attacks, questions, *scratch)
    first, no_answers = 0, np.empty((0, ACTIONS))
    while first < len(leaves):
        stop = min(int(np.searchsorted(starts, starts[first] + _HANDS_AT_ONCE)), len(leaves))
        count = _visit(tree, first, stop, no_answers, rules, work)
        if ask and count:
            _visit(tree, first, stop, ask(*questions[:, :count]).astype(np.float64), rules, work)
        first = stop
        report(first / len(leaves))
    return attacks


@kernel
def _visit(tree: Tree, first: int, stop: int, answers: np.ndarray, rules: Rules, work: _Work) -> int:
    """With no answers: list the questions, and set values for best play. With them: set the true values."""
    count, members = 0, tree.pool_hands
    for ending in range(first, stop):
        leaf = work.leaves[ending]
        low, high = members.start[tree.nodes.pool[leaf]], members.start[tree.nodes.pool[leaf] + 1] - 1
        lead = np.int64(tree.nodes.lead[leaf]) * (1 - 2 * tree.nodes.mover[leaf])
        for index in range(high - low + 1):
            at = work.starts[ending] + index
            if not (work.wanted[0, at] or work.wanted[1, at]):
                continue
            attacker, defender = members.member[low + index], members.member[high - index]
            _tabulate(tree, attacker, defender, lead, rules, work)
            if work.wanted[0, at]:
                count = _responder_attacks(tree, leaf, attacker, defender, at, answers, count, work)
            if work.wanted[1, at]:
                count = _agent_attacks(tree, leaf, attacker, at, answers, count, work)
    return count


@inlined
def _tabulate(tree: Tree, attacker: Any, defender: Any, lead: int, rules: Rules, work: _Work) -> None:
    own, other = work.strengths[0], work.strengths[1]
    taran.all_strengths(tree.hands[attacker], own)
    taran.all_strengths(tree.hands[defender], other)
    for attack_move in range(tree.moves.start[attacker], tree.moves.start[attacker + 1]):
        attack, worst, best = tree.moves.action[attack_move], 1.0, -1.0
        for defence_move in range(tree.moves.start[defender], tree.moves.start[defender + 1]):
            defence = tree.moves.action[defence_move]
            reserve, other_reserve = own[ACTIONS - 1 - attack], other[ACTIONS - 1 - defence]
            outcome = work.outcomes[attack, defence] = two_tricks(
                own[attack], reserve, other[defence], other_reserve, lead, rules
            )
            worst, best = min(worst, outcome), max(best, outcome)
        work.worst[attack], work.best[attack] = worst, best


@inlined
def _surest_attack(actions: np.ndarray, worst: np.ndarray) -> Any:
    surest = actions[0]
    for action in actions:
        surest = action if worst[action] > worst[surest] else surest
    return surest


@inlined
def _responder_attacks(
    tree: Tree, leaf: int, attacker: Any, defender: Any, at: int, answers: Any, count: int, work: _Work
) -> int:
    actions = tree.moves.action[tree.moves.start[attacker] : tree.moves.start[attacker + 1]]
    chosen = _surest_attack(actions, work.worst)
    value = sure = work.worst[chosen]
    for attack in actions:
        if work.best[attack] > sure:
            if len(answers):
                expected = 0.0
                for defence in range(ACTIONS):  # a masked one has no weight
                    expected += answers[count, defence] * work.outcomes[attack, defence]
                chosen, value = (attack, expected) if expected > value else (chosen, value)
            work.questions[0, count], work.questions[1, count] = leaf, tree.hands[defender]
            work.questions[2, count] = taran.pick(tree.hands[attacker], attack)
            count += 1
    work.values[0, at], work.attacks[at] = value, chosen
    return count


@inlined
def _agent_attacks(tree: Tree, leaf: int, attacker: Any, at: int, answers: Any, count: int, work: _Work) -> int:
    actions = tree.moves.action[tree.moves.start[attacker] : tree.moves.start[attacker + 1]]
    value, matters = work.worst[_surest_attack(actions, work.worst)], False
    for attack in actions:
        matters |= work.worst[attack] < value
    if matters:
        if len(answers):
            value = 0.0
            for attack in actions:
                value += answers[count, attack] * work.worst[attack]
        work.questions[0, count], work.questions[1, count], work.questions[2, count] = leaf, tree.hands[attacker], 0
    work.values[1, at] = value
    return count + matters
