"""Evaluation: how good an agent is, and how sure that is."""

from taran_rl.eval._benchmark import benchmark
from taran_rl.eval._exploit import Exploitability, exploit
from taran_rl.eval._match import match
from taran_rl.eval._records import Record, read_records
from taran_rl.eval._results import MatchResult, Score
from taran_rl.eval._solving import Solution, solve
from taran_rl.eval._standings import Standing, TournamentResult
from taran_rl.eval._tournament import tournament

__all__ = [
    "Exploitability",
    "MatchResult",
    "Record",
    "Score",
    "Solution",
    "Standing",
    "TournamentResult",
    "benchmark",
    "exploit",
    "match",
    "read_records",
    "solve",
    "tournament",
]
