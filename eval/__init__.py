"""Evaluation: how good an agent is, and how sure that is."""

from taran_rl.eval._match import match
from taran_rl.eval._records import Record, read_records
from taran_rl.eval._results import MatchResult, Score
from taran_rl.eval._standings import Standing, TournamentResult
from taran_rl.eval._tournament import tournament

__all__ = ["MatchResult", "Record", "Score", "Standing", "TournamentResult", "match", "read_records", "tournament"]
