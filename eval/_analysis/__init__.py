"""Estimates the value of each play, and gives advice on a typed position."""

from taran_rl.eval._analysis.action_values import deals_for_budget, rate_plays
from taran_rl.eval._analysis.advice import JUDGE_MOVES, Advice, RatedPlay, advice_on, advise
from taran_rl.eval._analysis.judges import as_opponent_model, as_ratable, load_judge
