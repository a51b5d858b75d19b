"""Ranks the plays of a position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from taran_rl._common.errors import check_count, check_seed
from taran_rl.agents._specs import Spec
from taran_rl.envs._core import make_game, name_of
from taran_rl.envs._simulating import OpponentModel, observe_typed
from taran_rl.envs._taran import SLOTS, Taran, format_cards, view_of
from taran_rl.eval._analysis.action_values import deals_for_budget, rate_plays
from taran_rl.eval._analysis.judges import as_opponent_model, as_ratable, load_judge

MAX_DEALS = 1_000_000
JUDGE_MOVES = 50_000  # the default budget of the judge's moves, which takes a network about a fifth of a second
# A cost is significant beyond this many standard errors. The best of 20 plays is partly lucky, so 1.96 is too few.
_SIGNIFICANT_ERRORS = 3


@dataclass(frozen=True)
class RatedPlay:
    """One play and the score to expect from it. `cost` is the best play's score less this one's."""

    cards: str  # as they are typed
    kept: str
    action: int
    score: float
    interval: tuple[float, float]
    cost: float
    is_worse: bool  # whether the cost lies beyond its error
    sum: int
    is_strike: bool
    beats_attack: bool | None  # None if there is no attack to see


@dataclass(frozen=True)
class Advice:
    """What `advise` returns. `plays` are best first. If `exact`, no deals were sampled, and the judge had no part.

    The deals allow for what the others' plays say of their cards, unless `is_uniform`: the deck has too many ranks.
    """

    plays: tuple[RatedPlay, ...]
    trick: int  # from 1
    role: str  # "attack" or "defence"
    exact: bool
    judge: str
    deals: int
    game: str
    rules: dict[str, Any]
    is_uniform: bool = False


def advise(
    hand: str,
    attack: str | Sequence[str] = (),
    tricks: str | Sequence[str] = (),
    *,
    judge: Spec | None = None,
    deals: int | None = None,
    game: str = "taran",
    seed: int = 0,
    **rules: Any,
) -> Advice:
    """Rate each play of `hand`, such as "4 4 1* 2 9 6", by the score to expect from it.

    `attack` lists the plays on the table, and `tricks` the finished tricks, as in "me 2 9 6 / 1* 7 9". Both are in the
    order laid. Each play is tried on `deals` deals: by default, as many as a network plays out in a fifth of a second.
    """
    played = as_ratable(make_game(game, rules), "advise")
    seed = check_seed(seed)
    deals = None if deals is None else check_count("deals", deals, 1, MAX_DEALS)
    observations, masks = observe_typed(played, hand, attack, tricks)
    model = as_opponent_model(load_judge(judge, played, quick=True), played)
    return advice_on(played, observations[0], masks[0], model, deals, seed)


def advice_on(
    game: Taran,
    observation: np.ndarray,
    mask: np.ndarray,
    judge: OpponentModel,
    deals: int | None = None,
    seed: int = 0,
) -> Advice:
    """Rate the plays of the player to move, from its observation and mask. These must come from the game itself."""
    view = view_of(game, observation)
    actions = np.flatnonzero(mask).tolist()
    deals = deals or deals_for_budget(JUDGE_MOVES, game, observation, len(actions))
    rated = rate_plays(game, observation[None], mask[None], judge, deals=deals, seed=seed)
    plays = []
    for action in actions:
        cards = [view.hand[slot] for slot in SLOTS[action]]
        cost = float(rated.costs[0, action])
        play = RatedPlay(
            cards=format_cards(cards),
            kept=format_cards(view.kept(cards)),
            action=action,
            score=float(rated.scores[0, action]),
            interval=(float(rated.lows[0, action]), float(rated.highs[0, action])),
            cost=cost,
            is_worse=bool(cost > _SIGNIFICANT_ERRORS * rated.cost_errors[0, action]),
            sum=sum(card.rank for card in cards),
            is_strike=len({card.rank for card in cards}) == 1,
            beats_attack=view.wins(cards) if view.attack else None,
        )
        plays.append(play)
    exact = not rated.errors[0, actions].any()
    return Advice(
        plays=tuple(sorted(plays, key=lambda play: -play.score)),
        trick=len(view.history) + 1,
        role="defence" if view.defending else "attack",
        exact=exact,
        judge=name_of(judge.policy),
        deals=0 if exact else deals,
        **game.describe(),
        is_uniform=not exact and judge.beliefs is None,
    )
