"""A track's budget of steps. A user's trainer is held to it by the steps that it yields."""

import warnings
from typing import Any

from taran_rl.train._experiments.tracks import TRACKS

_TOLERANCE = 1.05


def check_budget(track: str, setting: str, results: list[dict[str, Any]], is_own_trainer: bool) -> bool:
    """Whether a seed of this setting is over budget. A user's trainer is also warned of a smaller excess."""
    budget = TRACKS[track].settings["steps"]
    steps = max((point["steps"] for result in results for point in result["curve"]), default=0)
    is_over = bool(steps > _TOLERANCE * budget)
    if is_own_trainer and steps > budget:
        verdict = "it is marked over budget" if is_over else "within 5%, it is not marked over budget"
        message = f"the track {track} allows {budget:,} steps, and the setting {setting} took {steps:,}; {verdict}"
        warnings.warn(message, stacklevel=1)
    return is_over


def budget_mark(summary: dict[str, Any]) -> str:
    """What follows a setting's name in tables and figures."""
    return " (over budget)" if summary.get("over_budget") else ""
