"""Exact methods on small decks, and responses to a known agent."""

from taran_rl.agents._solver.best_response import respond_to
from taran_rl.agents._solver.cfr import Solver
from taran_rl.agents._solver.late_response import LateResponse
from taran_rl.agents._solver.local_response import DEFAULT_RESPONSE_DEALS, LocalResponse
from taran_rl.agents._solver.tabular import TabularAgent
from taran_rl.agents._solver.tree_size import as_solvable, fits, require_fit

__all__ = [
    "DEFAULT_RESPONSE_DEALS",
    "LateResponse",
    "LocalResponse",
    "Solver",
    "TabularAgent",
    "as_solvable",
    "fits",
    "require_fit",
    "respond_to",
]
