"""Short names for the players, which still tell them apart."""

import re
from collections.abc import Iterable, Sequence

_LONGEST = 20
_BEFORE_A_DIFFERENCE = 6  # characters


def short_names(specs: Iterable[str]) -> dict[str, str]:
    """Of a path, the last part, and the parts in which others that end alike differ from it."""
    parts = {spec: [part for part in re.split(r"[/\\]", spec) if part][::-1] or [spec] for spec in specs}
    labels = {spec: _telling_parts(own, parts.values()) for spec, own in parts.items()}
    return {spec: _cut(label, labels.values()) for spec, label in labels.items()}


def seat_names(players: Sequence[str], others: Iterable[str] = ()) -> list[str]:
    """Told apart from the `others` too. Players of one name are numbered by seat."""
    short = short_names([*players, *others])
    names = [short[player] for player in players]
    return [f"{name} ({seat + 1})" if names.count(name) > 1 else name for seat, name in enumerate(names)]


def _telling_parts(own: list[str], everyone: Iterable[list[str]]) -> str:
    """Paths are lists of parts, the last part first."""
    needed = {0} | {_shared(own, other) for other in everyone}
    return "/".join(own[depth] for depth in sorted(needed, reverse=True) if depth < len(own))


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    """The length of their common start."""
    pairs = list(zip(one, other, strict=False))
    return next((index for index, (left, right) in enumerate(pairs) if left != right), len(pairs))


def _cut(label: str, everyone: Iterable[str]) -> str:
    """Keeps the stretch in which it parts from the label that is most like it."""
    if len(label) <= _LONGEST:
        return label
    shared = max((_shared(label, other) for other in everyone if other != label), default=0)
    start = max(0, min(shared - _BEFORE_A_DIFFERENCE, len(label) - _LONGEST))
    stop = start + _LONGEST
    return "…" * (start > 0) + label[start:stop] + "…" * (stop < len(label))
