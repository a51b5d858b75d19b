"""What a command hands back, and plain-text layout."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from taran_rl._common.text import printable


class Outcome(NamedTuple):
    document: Any  # for --json
    lines: Sequence[str]
    exit_code: int = 0


def with_interval(value: float, interval: Sequence[float], digits: int = 3) -> str:
    return f"{value:.{digits}f} [{interval[0]:.{digits}f}, {interval[1]:.{digits}f}]"


def columns(rows: Sequence[Sequence[object]]) -> list[str]:
    """Rows as aligned lines: the first column to the left, the others to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells]
