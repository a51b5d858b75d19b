"""Memory, scaling and start-up, each in a process of its own."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator

from timing import verdict

TARAN = ("-m", "taran_rl.cli")
BATCH = """
import sys, time
from taran_rl.envs import make_batch
batch = make_batch("taran", int(sys.argv[1]), seed=0)
batch.step(batch.observe()[1].argmax(axis=1))
start = time.perf_counter()
for _ in range(24):
    observations, masks, players = batch.observe()
    batch.step(masks.argmax(axis=1))
print((time.perf_counter() - start) / 24 / batch.size * 1e9)
"""


def run(*arguments: object) -> tuple[float, float, str]:
    """Seconds, peak megabytes and output of a Python process."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return (time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output)


def measure() -> Iterator[bool]:
    (_, _, small), (_, megabytes, large) = run("-c", BATCH, 100_000), run("-c", BATCH, 1_000_000)
    yield verdict("a batch of a million", f"{megabytes:,.0f} MB", "2 GB", megabytes < 1900)
    figure = f"{float(small):.0f} ns at 100,000 games, {float(large):.0f} ns at a million"
    yield verdict("time a decision", figure, "within 1.5×", float(large) < 1.5 * float(small))

    play = (*TARAN, "match", "thrifty", "random", "--quiet", "--games")
    run(*play, 10)  # warms the compile cache
    short, long = run(*play, 100_000)[1], run(*play, 5_000_000)[1]
    figure = f"{short:.0f} MB for 100,000 games, {long:.0f} MB for 5 million"
    yield verdict("a match's memory", figure, "within 5%", long < 1.05 * short)

    for name, arguments, limit in (("taran --help", (*TARAN, "--help"), 0.5), ("a short match", (*play, 1000), 3)):
        seconds = statistics.median(run(*arguments)[0] for _ in range(5))
        yield verdict(name, f"{seconds:.2f} s", f"{limit} s", seconds < limit)
