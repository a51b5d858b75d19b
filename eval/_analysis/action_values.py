"""Estimates the action value of each play: the score to expect, given only what the player knows.

The hidden cards are drawn from the posterior, given that a judge made the others' moves so far, and that judge plays on
in every seat. Two players know both hands once the stock is empty, so their last two tricks are played perfectly.
"""

from typing import NamedTuple

import numpy as np

from taran_rl.agents._endings import ending_action_rewards, ending_rewards
from taran_rl.envs._core import Stream, choose, copies_of, game_keys
from taran_rl.envs._simulating import OpponentModel, sample_states
from taran_rl.envs._taran import Taran
from taran_rl.eval._stats import Z

_DEALS_PER_BATCH = 512
_FEWEST_DEALS, _MOST_DEALS = 64, 4096  # the limits of `deals_for_budget`


class ActionValues(NamedTuple):
    """Arrays [position, action], with NaN where an action was not rated. Errors are standard errors, 0 if exact."""

    scores: np.ndarray
    errors: np.ndarray
    lows: np.ndarray  # the 95% interval
    highs: np.ndarray
    costs: np.ndarray  # the best play's score, less this one's
    cost_errors: np.ndarray  # far smaller than the scores' own, since all plays meet the same deals


def rate_plays(
    game: Taran, observations: np.ndarray, masks: np.ndarray, judge: OpponentModel, *, deals: int, seed: int
) -> ActionValues:
    """Rate the actions that `masks` offer, which may be fewer than the game does, each on `deals` sampled deals.

    The observations must come from the game itself, for players who are to move. Each one's result is the same in any
    batch.
    """
    rated = ActionValues(*np.full((len(ActionValues._fields), *masks.shape), np.nan))
    for row, (observation, mask) in enumerate(zip(observations, masks, strict=True)):
        actions = np.flatnonzero(mask)
        is_exact = game.traits.seats == 2 and _tricks_left(game, observation) <= 2
        if is_exact and _tricks_left(game, observation) == 2:
            rewards = ending_action_rewards(game, observation)[None, actions].round(9)  # equal plays must tie
        else:
            keys = game_keys(seed, 1 if is_exact else deals, Stream.SAMPLING)
            batches = (keys[start : start + _DEALS_PER_BATCH] for start in range(0, len(keys), _DEALS_PER_BATCH))
            rewards = np.concatenate([_play_out(game, observation, actions, judge, batch) for batch in batches])
        for column, values in zip(rated, _summarise(game.traits.scores(rewards), is_exact), strict=True):
            column[row, actions] = values
    return rated


def deals_for_budget(moves: int, game: Taran, observation: np.ndarray, plays: int) -> int:
    """Return the number of deals on which rating `plays` plays takes the judge about `moves` moves."""
    unplayed = 2 if game.traits.seats == 2 else 1  # the tricks that are solved, or forced
    moves_per_game = max(1, game.traits.seats * (_tricks_left(game, observation) - unplayed))
    return min(max(moves // (plays * moves_per_game), _FEWEST_DEALS), _MOST_DEALS)


def _tricks_left(game: Taran, observation: np.ndarray) -> int:
    """Count the tricks that are left, including the one under way."""
    return game.rules.tricks - round(float(observation[game.slices["tricks"]].sum()) * game.rules.tricks)


def _play_out(
    game: Taran, observation: np.ndarray, actions: np.ndarray, judge: OpponentModel, keys: np.ndarray
) -> np.ndarray:
    """Return the player's rewards [deal, action], with a deal for each key. All actions meet the same luck."""
    seats, tricks = game.traits.seats, game.rules.tricks
    dealt = sample_states(game, observation[None], keys[None], judge)
    states = copies_of(dealt, len(actions))
    live = np.arange(len(states))
    game.step(states, live, np.tile(actions, len(dealt)))
    while len(live := live[states["end"][live] == 0]):
        moves = int(states["moves"][live[0]])  # the same in every game
        if seats == 2 and moves == seats * (tricks - 2):
            break
        is_forced = moves >= seats * (tricks - 1)
        game.step(states, live, np.zeros_like(live) if is_forced else choose(judge.policy, game, states, live))
    rewards = game.rewards(states)[:, 0].copy()
    if len(live):
        rewards[live] = ending_rewards(game, states, live)
    return rewards.reshape(len(dealt), len(actions))


def _summarise(scores: np.ndarray, is_exact: bool) -> ActionValues:
    """Return the means, errors and costs of one position's actions, from their scores [deal, action]."""
    means = scores.mean(axis=0)
    shortfalls = scores[:, [means.argmax()]] - scores
    if is_exact:
        zeros = np.zeros_like(means)
        return ActionValues(means, errors=zeros, lows=means, highs=means, costs=shortfalls[0], cost_errors=zeros)
    centres, errors = _padded_mean(scores, lowest=0)
    lows, highs = (centres - Z * errors).clip(0, means), (centres + Z * errors).clip(means, 1)
    _, cost_errors = _padded_mean(shortfalls, lowest=-1)
    cost_errors[means.argmax()] = 0
    return ActionValues(means, errors, lows, highs, shortfalls.mean(axis=0), cost_errors)


def _padded_mean(samples: np.ndarray, lowest: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard error, after adding z²/2 samples of `lowest` and as many of 1.

    As in Agresti and Coull's interval, that keeps the error from vanishing where nearly all the samples agree.
    """
    padding = Z**2 / 2
    count = len(samples) + 2 * padding
    means = (samples.sum(axis=0) + padding * (lowest + 1)) / count
    squares = (np.square(samples).sum(axis=0) + padding * (lowest**2 + 1)) / count
    return means, np.sqrt((squares - means**2) / count)
