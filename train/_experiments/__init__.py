"""Grids of runs over seeds, and the benchmark's tracks."""

from taran_rl.train._experiments.driver import experiment
from taran_rl.train._experiments.tables import table_rows

__all__ = ["experiment", "table_rows"]
