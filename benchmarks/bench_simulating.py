"""What a planner's tools cost, in decisions of the batch."""

from collections.abc import Iterator

import numpy as np
from bench_batch import ours
from timing import side_by_side, verdict

from taran_rl.envs import make_batch, sample_games

SIZE = 1024


def measure() -> Iterator[bool]:
    batch, rng = make_batch("taran", SIZE, seed=0), np.random.default_rng(0)
    for _ in range(100):  # until the games are at every stage
        batch.step((rng.random((SIZE, 20)) * batch.observe()[1]).argmax(axis=1))
    observations, rows = batch.observe()[0], rng.integers(SIZE, size=SIZE)
    costs = {
        "a sampled game, 64 an observation": (lambda: sample_games(observations[:16], 64, seed=0).size, 15),
        "a sampled game, one an observation": (lambda: sample_games(observations, 1, seed=0).size, 15),
        "a taken game": (lambda: batch.take(rows).size, 2),
        "a game's state()": (lambda: len(batch.state()), 4),
    }
    decisions, *rates = side_by_side(ours(SIZE), *(work for work, _ in costs.values()), seconds=0.3, rounds=9)
    for (name, (_, target)), rate in zip(costs.items(), rates, strict=True):
        yield verdict(name, f"{decisions / rate:.1f} decisions", str(target), decisions / rate <= target)
