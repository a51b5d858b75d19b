"""Agents that follow a script or search: the baselines, `counter` and `search`."""

from taran_rl.agents._scripted.baselines import BASELINES, HABITS, Baseline, Uniform
from taran_rl.agents._scripted.counter import Counter, CountingSpace, best_offered, counting_space, weigh_observed
from taran_rl.agents._scripted.deterministic import Deterministic
from taran_rl.agents._scripted.endgame import ending_values, last_trick, two_tricks
from taran_rl.agents._scripted.odds import set_odds, strike_chance
from taran_rl.agents._scripted.probes import probe_positions
from taran_rl.agents._scripted.rollouts import COUNTING, best_by_rollouts, rollout_space
from taran_rl.agents._scripted.search import DEFAULT_SEARCH_DEALS, MAX_DEALS, Search

__all__ = [
    "BASELINES",
    "COUNTING",
    "DEFAULT_SEARCH_DEALS",
    "HABITS",
    "MAX_DEALS",
    "Baseline",
    "Counter",
    "CountingSpace",
    "Deterministic",
    "Search",
    "Uniform",
    "best_by_rollouts",
    "best_offered",
    "counting_space",
    "ending_values",
    "last_trick",
    "probe_positions",
    "rollout_space",
    "set_odds",
    "strike_chance",
    "two_tricks",
    "weigh_observed",
]
