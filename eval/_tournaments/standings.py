"""A tournament's result, from the counts of its pairs."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from taran_rl.eval._stats import (
    ALPHA,
    Interval,
    cycles,
    elo_intervals,
    elo_ratings,
    fixed_interval,
    mean_score,
    nash_average,
)
from taran_rl.eval._tournaments.style import style_of

Pair = tuple[int, int]
# As stored: "games" [loss, draw, win], "pairs" [5], "blocks" (half-points in each), and "style".
PairCounts = dict[str, Any]


@dataclass(frozen=True)
class Standing:
    name: str
    elo: float
    elo_interval: Interval
    mean_score: float
    nash_weight: float
    nash_score: float
    style: dict[str, float | None]


@dataclass(frozen=True)
class TournamentResult:
    """The matrices are in the order of `agents`, row against column; `standings` are best first."""

    agents: list[str]
    game: str
    rules: dict[str, Any]
    seed: int
    games: int
    scores: list[list[float]]
    intervals: list[list[Interval]]
    wins: list[list[int]]
    standings: list[Standing]
    cycles: list[list[str]]

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def rank(
    names: Sequence[str], counts: Mapping[Pair, PairCounts], games: int, seed: int, **game: Any
) -> TournamentResult:
    size, blocks = len(names), len(counts[0, 1]["blocks"])
    block_games = 2 * ((games // 2 - np.arange(blocks) - 1) // blocks + 1)  # deal k is in block k % blocks
    scores = np.full((size, size), 0.5)
    intervals = np.full((size, size, 2), 0.5)
    wins = np.zeros((size, size), int)
    points = np.tile(block_games / 2, (size, size, 1))
    styles: list[list[Any]] = [[] for _ in names]
    for (i, j), pair in counts.items():
        units = np.array(pair["pairs"])
        scores[i, j] = mean_score(units)
        intervals[i, j] = fixed_interval(units, ALPHA / len(counts))  # Bonferroni: all hold at once
        points[i, j] = np.array(pair["blocks"]) / 2
        scores[j, i] = 1 - scores[i, j]
        intervals[j, i] = 1 - intervals[i, j, ::-1]
        points[j, i] = block_games - points[i, j]
        wins[j, i], _, wins[i, j] = pair["games"]
        for agent, style in zip((i, j), pair["style"], strict=False):
            styles[agent].append(style)
    elos = elo_ratings(scores, games)
    elo_ranges = elo_intervals(points, block_games, seed)
    nash_weights, nash_scores = nash_average(scores)
    standings = [
        Standing(
            name,
            float(elos[i]),
            tuple(elo_ranges[i].tolist()),
            float(np.delete(scores[i], i).mean()),
            float(nash_weights[i]),
            float(nash_scores[i]),
            style_of(np.sum(styles[i], axis=0)) if styles[i] else {},
        )
        for i, name in enumerate(names)
    ]
    return TournamentResult(
        agents=list(names),
        seed=seed,
        games=games,
        scores=scores.tolist(),
        intervals=[[(low, high) for low, high in row] for row in intervals.tolist()],
        wins=wins.tolist(),
        standings=sorted(standings, key=lambda standing: -standing.elo),
        cycles=[[names[i] for i in group] for group in cycles(intervals[:, :, 0] > 0.5)],
        **game,
    )
