"""Estimates each play's expected score and each move's cost, from only what the player to move could see."""

import threading

import numpy as np

from taran_rl.envs._simulating import OpponentModel
from taran_rl.envs._taran import Taran
from taran_rl.eval._analysis import JUDGE_MOVES, advice_on, as_opponent_model, deals_for_budget, load_judge, rate_plays
from taran_rl.table._games.frames import Frame, choices
from taran_rl.table._games.saved_game import ROW

_JUDGE_MOVES_PER_REVIEW = 285_000  # a network makes them in under two seconds
_CLEAR_COST = 2.5  # standard errors: of moves that are as good as the best, 1 in 160 lies beyond them
_PICKING_SEED, _MEASURING_SEED = 0, 1
_MAX_LOADED = 4  # each remembers up to 32 MB of beliefs


class Rater:
    """Rates plays with judges that are separate from the agents in the game. One thread at a time uses them."""

    def __init__(self) -> None:
        self._judges: dict[str, OpponentModel] = {}
        self._lock = threading.Lock()

    def hint(self, game: Taran, states: np.ndarray, deals: int | None = None) -> Frame:
        """Return every distinct play with its expected score, best first."""
        observations, masks = game.observe(states, ROW)
        with self._lock:
            advice = advice_on(game, observations[0], masks[0], self._judge(game), deals, _PICKING_SEED)
        legal = choices(game, states)
        plays = [legal[play.action] | _score(play.score, *play.interval) for play in advice.plays]
        return {"judge": advice.judge, "exact": advice.exact, "uniform": advice.is_uniform, "plays": plays}

    def move(self, game: Taran, states: np.ndarray, action: int) -> Frame:
        """Return the hint for a position, with the cost of `action` and the better play if that cost is clear.

        The highest of many noisy estimates is biased upwards. So one sample of deals picks the best play, and a fresh
        one measures the cost.
        """
        observations, masks = game.observe(states, ROW)
        budget = _JUDGE_MOVES_PER_REVIEW // (
            2 * game.rules.seats * (game.rules.tricks - 1)
        )  # for each of the two steps
        hint = self.hint(game, states, deals_for_budget(budget, game, observations[0], int(masks.sum())))
        best = hint["plays"][0]
        laid = choices(game, states)[action]
        played = next(play for play in hint["plays"] if _kinds(play) == _kinds(laid))  # one of several equal plays

        pair = [best["action"], played["action"]]
        masks[:] = 0
        masks[0, pair] = 1
        deals = deals_for_budget(budget, game, observations[0], 2)
        with self._lock:
            fresh = rate_plays(game, observations, masks, self._judge(game), deals=deals, seed=_MEASURING_SEED)
        best_score, played_score = (_score(fresh.scores[0, a], fresh.lows[0, a], fresh.highs[0, a]) for a in pair)
        cost = float(fresh.costs[0, played["action"]])
        is_marked = cost > _CLEAR_COST * fresh.cost_errors[0, played["action"]]
        if is_marked and not hint["exact"]:
            is_marked = self._hint_prefers(game, states, *pair)
        # Face down, an exact score is against one mixed strategy of the opponent's, and so guarantees nothing.
        was_sure = hint["exact"] and not game.traits.is_blind and best_score["score"] == 1
        return hint | {
            "played": laid | played_score,
            "better": best | best_score if is_marked else None,
            "rival": None if best is played else best | best_score,  # what the move was measured against
            "cost": cost if is_marked else 0,
            "threwWin": bool(is_marked and was_sure),
            "plays": [play for play in hint["plays"] if play is not played and not (is_marked and play is best)],
        }

    def _hint_prefers(self, game: Taran, states: np.ndarray, better: int, played: int) -> bool:
        """Return whether `better` also wins on the deals that Hint uses, so that Hint's first play is never marked."""
        observations, masks = game.observe(states, ROW)
        deals = deals_for_budget(JUDGE_MOVES, game, observations[0], int(masks.sum()))
        masks[:] = 0
        masks[0, [better, played]] = 1
        with self._lock:
            rated = rate_plays(game, observations, masks, self._judge(game), deals=deals, seed=_PICKING_SEED)
        return bool(rated.costs[0, played] > 0)

    def _judge(self, game: Taran) -> OpponentModel:
        if str(game) not in self._judges:
            if len(self._judges) >= _MAX_LOADED:
                self._judges.clear()
            self._judges[str(game)] = as_opponent_model(load_judge(None, game, quick=True), game)
        return self._judges[str(game)]


def _score(score: float, low: float, high: float) -> Frame:
    """Return an expected score with the half-width of its interval."""
    return {"score": float(score), "margin": float(max(high - score, score - low))}


def _kinds(play: Frame) -> list[tuple[str, bool]]:
    """Return each card's rank and whether it is a trump, which is all that matters to the rules."""
    return [(card["rank"], card["trump"]) for card in play["cards"]]
