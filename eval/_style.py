"""How an agent plays: what it leads, what it keeps, and what it gives away."""

import numpy as np

from taran_rl._common.kernel import inlined, kernel
from taran_rl.envs import _taran_reading as reading
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._taran import Taran
from taran_rl.envs._taran_rules import ACTIONS, SLOTS, STRIKE, Rules

# Each is a mean over the moves in which it could happen. The forced last trick is left out.
TRAITS = {
    "lead_sum": "sum of its attack",
    "leads_strongest": "attacks with its strongest play",
    "leads_weakest": "attacks with its weakest play",
    "kept_sum": "sum of its reserve",
    "kept_trumps": "trumps in its reserve",
    "holds_pair": "keeps a pair or a strike",
    "gives_away": "gives away a trick that it could take",
    "strikes": "plays a strike",
}
NOT_SHARES = ("lead_sum", "kept_sum", "kept_trumps")


class StyleWatcher:
    """Counts the moves of both agents in a match."""

    def __init__(self, game: Taran) -> None:
        self._game = game
        self.counts = np.zeros((2, len(TRAITS), 2), np.int64)  # [agent, trait, total / occasions]

    def __call__(self, side: int, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
        observations, _ = self._game.observe(states, rows, width=self._game.glance)
        _count_rows(observations, actions, self._game.rules, np.empty(ACTIONS, np.int32), self.counts[side])


def style_of(counts: np.ndarray) -> dict[str, float | None]:
    pairs = zip(TRAITS, counts.tolist(), strict=True)
    return {trait: total / occasions if occasions else None for trait, (total, occasions) in pairs}


@kernel
def _count_rows(
    observations: np.ndarray, actions: np.ndarray, rules: Rules, strengths: np.ndarray, counts: np.ndarray
) -> None:
    for row, action in enumerate(actions):
        hand, attack = reading.hand(observations[row], rules), reading.attack(observations[row], rules)
        if not taran.is_full(hand):
            continue
        taran.all_strengths(hand, strengths)
        play, reserve, strongest, weakest = strengths[action], strengths[ACTIONS - 1 - action], 0, 2 * STRIKE
        for strength in strengths:
            strongest, weakest = max(strongest, strength), min(weakest, strength)
        slots = SLOTS[ACTIONS - 1 - action]
        low, middle, high = taran.kind_in(hand, slots[0]), taran.kind_in(hand, slots[1]), taran.kind_in(hand, slots[2])
        if not attack:
            _count(counts[0], taran.parts_of(play)[1])
            _count(counts[1], play == strongest)
            _count(counts[2], play == weakest)
        elif taran.beats(strongest, attack, rules):
            _count(counts[6], not taran.beats(play, attack, rules))
        _count(counts[3], taran.parts_of(reserve)[1])
        _count(counts[4], (low & 1) + (middle & 1) + (high & 1))
        _count(counts[5], low >> 1 == middle >> 1 or middle >> 1 == high >> 1)
        _count(counts[7], play >= STRIKE)


@inlined
def _count(trait: np.ndarray, value: int) -> None:
    trait[0] += value
    trait[1] += 1
