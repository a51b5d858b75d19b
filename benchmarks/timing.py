"""How every figure here is timed."""

import statistics
import time
from collections.abc import Callable, Mapping

# Does some work, and returns how many units that was.
Work = Callable[[], float]


def rate(work: Work, seconds: float) -> float:
    units, start = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        units += work()
    return units / elapsed


def side_by_side(*contenders: Work, seconds: float = 1.0, rounds: int = 5) -> list[float]:
    """The median rate of each. They take turns, so that a busy spell on the machine hits them alike."""
    for work in contenders:
        work()
    turns = [[rate(work, seconds) for work in contenders] for _ in range(rounds)]
    return [statistics.median(rates) for rates in zip(*turns, strict=True)]


def fastest(variants: Mapping[str, Work]) -> tuple[str, Work]:
    rates = side_by_side(*variants.values(), seconds=0.4, rounds=3)
    return list(variants.items())[rates.index(max(rates))]


def verdict(name: str, figure: str, target: str, met: bool) -> bool:
    print(f"{'ok  ' if met else 'MISS'} {name}: {figure} (target: {target})", flush=True)
    return met


def compare(name: str, ours: float, peer: str, theirs: float, target: float) -> bool:
    figure = f"{ours:,.0f}/s, {ours / theirs:.3g}× {peer} at {theirs:,.0f}/s"
    return verdict(name, figure, f"{target:g}×", ours >= target * theirs)
