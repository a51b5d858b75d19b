"""How long `advise` takes once loaded; and `taran explain`, for a default training run, from start to finish."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from timing import verdict

TARAN = [sys.executable, "-m", "taran_rl.cli"]


def explaining(folder: str) -> tuple[dict, float, float]:
    """The result, the seconds of processor time, and the peak memory in GB."""
    command = [*TARAN, "explain", f"{folder}/run", "--out", f"{folder}/explained", "--json", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        result = json.load(process.stdout)
        _, _, usage = os.wait4(process.pid, 0)
    return result, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def advising(**rules: object) -> float:
    """Seconds for six different cards in the first trick, which is the most work."""
    from taran_rl.eval import advise

    times = []
    for seed in range(6):
        start = time.perf_counter()
        advise("1* 2 3 4 6 9", seed=seed, **rules)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def measure() -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*TARAN, "train", "--out", f"{folder}/run", "--quiet"], check=True, capture_output=True)
        subprocess.run([*TARAN, "explain", "thrifty", "--games", "20"], check=True, capture_output=True)  # compiles
        result, seconds, memory = explaining(folder)
    margin = result["interval"][1] - result["gap"]
    figure = f"{seconds:.0f} s for ±{margin:.4f}, in {result['games']:,} games"
    yield verdict("explain a network", figure, "60 s for ±0.002", seconds <= 60 and margin <= 0.002)
    yield verdict("memory to explain it", f"{memory:.2f} GB", "under 1 GB", memory < 1)
    tables = [
        {"game": "taran"},
        {"game": "blind"},
        {"game": "group"},
        {"game": "group", "players": 4, "partners": True},
    ]
    slowest = max(advising(**rules) for rules in [*tables, {"game": "group", "players": 6}])
    yield verdict("advise, in the slowest game", f"{slowest:.2f} s", "0.3 s", slowest <= 0.3)
