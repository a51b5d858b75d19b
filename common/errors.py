"""The error for a user's mistake, and the checks that raise it."""

import difflib
import math
import numbers
from collections.abc import Iterable
from typing import Any

MAX_SEED = 2**63 - 1


class InputError(ValueError):
    """A mistake in what the user gave. The command shows it as one line, without a traceback."""


def shown(value: object) -> str:
    """A user's value, short enough for a one-line message."""
    text = repr(value)
    return text if len(text) <= 200 else text[:197] + "..."


def unknown(what: str, given: object, choices: Iterable[object]) -> InputError:
    names = [str(choice) for choice in choices]
    close = difflib.get_close_matches(str(given)[:100], names, n=1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return InputError(f"unknown {what} {shown(given)}{hint}; choose from: {', '.join(names)}")


def check_choice(what: str, given: Any, choices: Iterable[str]) -> str:
    names = list(choices)
    if not isinstance(given, str) or given not in names:
        raise unknown(what, given, names)
    return given


def check_keys(what: str, given: Iterable[Any], known: Iterable[str]) -> None:
    names = list(known)
    for key in given:
        check_choice(what, key, names)


def check_int(what: str, given: Any, low: int, high: int) -> int:
    if isinstance(given, bool) or not isinstance(given, numbers.Integral) or not low <= int(given) <= high:
        raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {shown(given)}")
    return int(given)


def check_number(what: str, given: Any, low: float, high: float) -> float:
    is_real = isinstance(given, numbers.Real) and not isinstance(given, bool)
    if not (is_real and low <= given <= high and math.isfinite(given)):
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, not {shown(given)}")
    return float(given)


def check_seed(seed: Any) -> int:
    return check_int("seed", seed, 0, MAX_SEED)
