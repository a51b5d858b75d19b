"""Evaluation: how good an agent is, and how sure that is."""

from taran_rl.eval._match import match
from taran_rl.eval._records import Record, read_records
from taran_rl.eval._results import MatchResult, Score

__all__ = ["MatchResult", "Record", "Score", "match", "read_records"]
