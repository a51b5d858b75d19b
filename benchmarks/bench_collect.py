"""The speed of `collect` beside a match, and the memory that it needs beside its arrays."""

import tracemalloc
from collections.abc import Iterator

import numpy as np
from timing import compare, side_by_side, verdict

from taran_rl.eval import collect, match

AGENTS, GAMES = ("champion", "thrifty"), 20_000


def collecting() -> int:
    return int(collect(*AGENTS, GAMES).games[-1]) + 1


def memory(games: int) -> tuple[int, int]:
    """Bytes in the arrays, and the most that were allocated besides, rows that are never written included."""
    tracemalloc.start()
    data = collect(*AGENTS, games)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    arrays = sum(value.nbytes for value in vars(data).values() if isinstance(value, np.ndarray))
    return arrays, peak - arrays


def measure() -> Iterator[bool]:
    ours, matches = side_by_side(collecting, lambda: match(*AGENTS, GAMES).games, rounds=3)
    yield compare("games collected, champion against thrifty", ours, "a match", matches, 0.5)
    arrays, besides = memory(100_000)
    figure = f"{besides / 1e6:.0f} MB beside {arrays / 1e6:.0f} MB of arrays"
    yield verdict("memory to collect 100,000 games", figure, "a quarter of the arrays", besides <= arrays / 4)
