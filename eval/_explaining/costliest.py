"""Finds an agent's costliest moves, and rates them by what it knew when it made them."""

import collections
from dataclasses import dataclass

import numpy as np

from taran_rl._common.progress import progress_bar
from taran_rl.agents._specs import Agent
from taran_rl.envs._simulating import OpponentModel
from taran_rl.envs._taran import Taran, TrickPlays, format_cards, view_of
from taran_rl.eval._analysis import RatedPlay, advice_on, as_opponent_model, rate_plays
from taran_rl.eval._explaining.differences import Differences

_MOST_MOVES = 6
_MOVES_PER_PART = 2  # one trick and role gives more than these only if the others have run out
_FEWEST_CANDIDATES, _GAMES_PER_CANDIDATE = 12, 200
_FEWEST_DEALS, _MOST_DEALS, _GAMES_PER_DEAL = 64, 2000, 40
_SCREENING_DEALS = 64
_SCREENING_SEED = 2**64  # this is added to the user's seed, which is lower, so the two stages share no deals


@dataclass(frozen=True)
class CostlyMove:
    """A move, its position and its cost. `advise` takes `hand`, `attack` and `tricks`, and gives `plays`."""

    game_number: int
    trick: int
    role: str
    hand: str
    attack: tuple[str, ...]
    tricks: tuple[str, ...]
    tricks_won: tuple[int, int]  # by its side, and by the best other
    played: str
    probability: float  # that the agent gave that play
    judge_played: str
    cost: float  # the best play's score, less that of the one played
    exact: bool
    deals: int
    plays: tuple[RatedPlay, ...]


def costliest_moves(
    game: Taran, candidates: Differences, judge: Agent, games: int, seed: int, progress: bool
) -> tuple[CostlyMove, ...]:
    """Return the costliest of the candidates, worst first. The effort grows with the number of `games`.

    A candidate lost points in one deal, which may be luck. So each is screened on other deals, and the worst are
    picked. Being picked as the worst biases an estimate, so those are rated once more, on fresh deals.
    """
    count = min(max(games // _GAMES_PER_CANDIDATE, _FEWEST_CANDIDATES), len(candidates.games))
    deals = min(max(games // _GAMES_PER_DEAL, _FEWEST_DEALS), _MOST_DEALS)
    model, shortfalls, moves = as_opponent_model(judge, game), [], []
    with progress_bar("screening moves", count, progress) as report:
        for row in range(count):
            shortfalls.append(_shortfall(game, candidates, row, model, seed + _SCREENING_SEED))
            report(row + 1, "")
    worst = _worst_rows(candidates, np.array(shortfalls))
    with progress_bar("rating moves", len(worst), progress) as report:
        for row in worst:
            moves.append(_rate_move(game, candidates, row, model, deals, seed))
            report(len(moves), "")
    return tuple(sorted(moves, key=lambda move: -move.cost))


def _shortfall(game: Taran, candidates: Differences, row: int, judge: OpponentModel, seed: int) -> float:
    """Return a rough estimate of the score of the judge's play, less that of the agent's, in one candidate."""
    both = [candidates.actions[row], candidates.judges_actions[row]]
    masks = np.zeros((1, game.actions), np.int8)
    masks[0, both] = 1
    rated = rate_plays(game, candidates.observations[[row]], masks, judge, deals=_SCREENING_DEALS, seed=seed)
    own, judges = rated.scores[0, both]
    return float(judges - own)


def _worst_rows(candidates: Differences, shortfalls: np.ndarray) -> list[int]:
    """Return the rows with the largest shortfalls, spread over tricks and roles, or endings would fill the list."""
    taken: collections.Counter[tuple[int, bool]] = collections.Counter()
    priorities = {}
    for row in np.argsort(-shortfalls, kind="stable")[: np.count_nonzero(shortfalls > 0)].tolist():
        part = candidates.tricks[row], candidates.defending[row]
        priorities[row] = taken[part] // _MOVES_PER_PART
        taken[part] += 1
    return sorted(priorities, key=priorities.__getitem__)[:_MOST_MOVES]


def _rate_move(
    game: Taran, candidates: Differences, row: int, judge: OpponentModel, deals: int, seed: int
) -> CostlyMove:
    """Rate every play in the position of one candidate, on `deals` deals."""
    view = view_of(game, candidates.observations[row])
    advice = advice_on(game, candidates.observations[row], candidates.masks[row], judge, deals, seed)
    by_action = {play.action: play for play in advice.plays}
    played = by_action[candidates.actions[row]]
    *finished, under_way = map(_format_trick, view.plays_by_trick)
    return CostlyMove(
        game_number=int(candidates.games[row]),
        trick=advice.trick,
        role=advice.role,
        hand=format_cards(view.hand),
        attack=tuple(under_way[: under_way.index("me ?")]),
        tricks=tuple(" / ".join(plays) for plays in finished),
        tricks_won=(view.tricks, view.opponent_tricks),
        played=played.cards,
        probability=float(candidates.probabilities[row]),
        judge_played=by_action[candidates.judges_actions[row]].cards,
        cost=played.cost,
        exact=advice.exact,
        deals=advice.deals,
        plays=advice.plays,
    )


def _format_trick(trick: TrickPlays) -> list[str]:
    """Return the plays in the order laid, as `advise` takes them, with "?" for those that cannot be seen."""
    plays = [format_cards(play) or "?" for play in trick.plays]
    plays[0] = f"me {plays[0]}"
    return plays[trick.attacker :] + plays[: trick.attacker]
