"""The last two tricks, solved exactly. The stock is empty by then, so both hands are known."""

from typing import Any

from taran_rl._common.kernel import helper, inlined
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, Rules


@inlined
def last_trick(attack: Any, defence: Any, lead: Any, rules: Rules) -> Any:
    """The attacker's reward, if it leads by `lead` tricks with one to go."""
    return taran.final_reward(lead + 1 - 2 * taran.beats(defence, attack, rules), 0)


@inlined
def two_tricks(attack: Any, reserve: Any, defence: Any, other_reserve: Any, lead: Any, rules: Rules) -> float:
    """The attacker's expected reward, given the strengths of both plays and both reserves."""
    winner = 1 if taran.beats(defence, attack, rules) else 0
    lead += 1 - 2 * winner
    total = 0
    for lot in range(2):
        if taran.next_attacker(0, winner, lot, rules) == 0:
            total += last_trick(reserve, other_reserve, lead, rules)
        else:
            total -= last_trick(other_reserve, reserve, -lead, rules)
    return total / 2


@helper
def attack_value(attack: Any, reserve: Any, defences: Any, lead: Any, floor: float, rules: Rules) -> float:
    """An attack's reward against the best of `defences`, the strengths of the other hand's 20 plays.

    The search stops once the reward is down to `floor`.
    """
    worst = 1.0
    for action in range(ACTIONS):
        worst = min(worst, two_tricks(attack, reserve, defences[action], defences[ACTIONS - 1 - action], lead, rules))
        if worst <= floor:
            break
    return worst


@helper
def ending_values(hand: Any, other: Any, attack: Any, lead: Any, rules: Rules, scratch: Any, values: Any) -> None:
    """Write the exact value of each action, with two tricks to go.

    `hand` and `other` are kinds; `attack` is 0 for the attacker; `scratch` has room for 20 strengths.
    """
    taran.all_strengths(other, scratch)
    for action in range(ACTIONS):
        play, reserve = taran.action_strength(hand, action), taran.action_strength(hand, ACTIONS - 1 - action)
        if attack:
            values[action] = -two_tricks(attack, scratch[0], play, reserve, -lead, rules)
        else:
            values[action] = attack_value(play, reserve, scratch, lead, -1.0, rules)
