"""How experiments scale: with workers, and with cells."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from timing import verdict

from taran_rl.train import experiment

TRAINING = """seeds = 8
settings = {steps = 1_000_000, eval_every = 0}
evaluation = {opponents = ["thrifty"], games = 2000}
"""
TRIVIAL = 'trainer = "bench_experiments:nothing"\nseeds = {}\n[evaluation]\nopponents = ["random"]\ngames = 2\n'


def nothing(settings: dict, seed: int, out: Path) -> str:
    return "bait"


def run(text: str, workers: int) -> tuple[float, float]:
    """Seconds in all, and the driver's own processor time."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "grid.toml").write_text(text)
        start, used = time.perf_counter(), time.process_time()
        if failed := experiment(Path(folder, "grid.toml"), Path(folder, "out"), workers=workers)["failed"]:
            raise RuntimeError(failed[0]["error"])
        return time.perf_counter() - start, time.process_time() - used


def measure() -> Iterator[bool]:
    run(TRIVIAL.format(2), 2)  # warms the imports
    few, many = (1000 * run(TRIVIAL.format(cells), 2)[1] / cells for cells in (100, 1000))
    yield verdict(
        "the driver's time a cell", f"{few:.1f} ms for 100, {many:.1f} ms for 1,000", "flat", many < 1.3 * few
    )
    one, two = (run(TRAINING, workers)[0] for workers in (1, 2))
    figure = f"{one / two:.2f}× one ({two:.0f} s against {one:.0f} s)"
    yield verdict("two workers, eight cells of 1,000,000 steps", figure, "1.6×", one >= 1.6 * two)
