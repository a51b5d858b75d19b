"""The last two tricks, solved exactly. The stock is empty by then, so both hands are known."""

from typing import Any

from taran_rl._common import lanes
from taran_rl._common.kernel import helper, inlined
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran_rules import ACTIONS, OFFERS, Rules


@inlined
def last_trick(attack: Any, defence: Any, lead: Any, rules: Rules) -> Any:
    """The attacker's reward, if it leads by `lead` tricks with one to go."""
    return taran.final_reward(lead + 1 - 2 * taran.beats(defence, attack, rules), 0)


@inlined
def two_tricks(attack: Any, reserve: Any, defence: Any, other_reserve: Any, lead: Any, rules: Rules) -> Any:
    """The attacker's expected reward, given the strengths of both plays and both reserves: numbers, or lanes."""
    winner = taran.beats(defence, attack, rules)
    after = lead + 1 - 2 * winner
    swaps = taran.next_attacker(0, winner, 0, rules) + taran.next_attacker(0, winner, 1, rules)  # of the two lots
    attacking, defending = (
        last_trick(reserve, other_reserve, after, rules),
        last_trick(other_reserve, reserve, 0 - after, rules),
    )
    return (2 * attacking - swaps * (attacking + defending)) * 0.5


@helper
def ending_values(hand: Any, other: Any, attack: Any, lead: Any, rules: Rules, scratch: Any, values: Any) -> None:
    """Write the exact value of each action, with two tricks to go.

    `hand` and `other` are kinds; `attack` is 0 for the attacker; `scratch` has room for 20 strengths.
    """
    plays, reserves = taran.strengths_of(hand), lanes.reverse(taran.strengths_of(hand))
    if attack:
        worst = 0 - two_tricks(attack, taran.play_strength(other), plays, reserves, -lead, rules)
    else:
        taran.all_strengths(other, scratch)
        worst, offer = plays * 0.0 + 1, taran.offer_of(other)
        for action in range(ACTIONS):
            if OFFERS[offer, action]:
                defence, kept = scratch[action], scratch[ACTIONS - 1 - action]
                worst = min(worst, two_tricks(plays, reserves, defence, kept, lead, rules))
    lanes.store(values, 0, worst)


@inlined
def ending_value(hand: Any, other: Any, lead: Any, rules: Rules, scratch: Any) -> float:
    """The attacker's best value alone. Most attacks are refuted early, so this is quicker than `ending_values`."""
    taran.all_strengths(other, scratch)
    best, ceiling, offer = -1.0, taran.final_reward(lead + 2, 0), taran.offer_of(hand)
    for action in range(ACTIONS):
        if OFFERS[offer, action] and best < ceiling:
            attack, reserve = taran.action_strength(hand, action), taran.action_strength(hand, ACTIONS - 1 - action)
            worst = 1.0
            for reply in range(ACTIONS):
                worst = min(
                    worst, two_tricks(attack, reserve, scratch[reply], scratch[ACTIONS - 1 - reply], lead, rules)
                )
                if worst <= best:
                    break
            best = max(best, worst)
    return best
