"""The running sums from which the gap and its parts follow. Their size does not grow with the games."""

import math
from dataclasses import dataclass

import numpy as np

from taran_rl.agents._specs import Greedy
from taran_rl.envs._taran import Taran
from taran_rl.eval._explaining.differences import Differences, compare
from taran_rl.eval._explaining.habits import HABITS, habits_of
from taran_rl.eval._matches import Fixture
from taran_rl.eval._stats import Interval, Z

ROLES = ("attack", "defence")
MOST_SUSPECTS = 256


@dataclass(frozen=True)
class Sums:
    """Of one quantity or several, over rounds: a round's games share a deal, so it is rounds that are independent."""

    rounds: int
    unit: int  # a round's points, if the agent wins all its games
    totals: np.ndarray
    squares: np.ndarray

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.rounds + other.rounds, self.unit, self.totals + other.totals, self.squares + other.squares)

    def mean(self, index: int = 0) -> float:
        """In score a game."""
        return int(self.totals[index]) / (self.rounds * self.unit)

    def half_width(self, index: int = 0) -> float:
        """The normal interval's, padded as in `fixed_interval`, so that it holds for what is seldom seen."""
        spread = self.squares[index] / self.unit**2 - self.rounds * self.mean(index) ** 2
        return (Z * math.sqrt(spread + Z**2 / 4) + 0.5) / self.rounds

    def interval(self, index: int = 0) -> Interval:
        mean, half = self.mean(index), self.half_width(index)
        return max(mean - half, min(mean, -1.0)), min(mean + half, max(mean, 1.0))


@dataclass(frozen=True)
class Ledger:
    games: int
    choices: int
    gap: Sums
    parts: Sums  # by trick, and then by role
    part_moves: np.ndarray
    habits: Sums
    habit_moves: np.ndarray
    samples: bool
    sampling: Sums  # the agent's points, less those of its greedy self
    suspects: Differences  # the earliest moves that lost points

    def __add__(self, other: "Ledger") -> "Ledger":
        room = MOST_SUSPECTS - len(self.suspects.games)
        return Ledger(
            self.games + other.games,
            self.choices + other.choices,
            self.gap + other.gap,
            self.parts + other.parts,
            self.part_moves + other.part_moves,
            self.habits + other.habits,
            self.habit_moves + other.habit_moves,
            self.samples or other.samples,
            self.sampling + other.sampling,
            self.suspects.joined(other.suspects.part(np.arange(min(room, len(other.suspects.games))))),
        )


def ledger_of(fixture: Fixture, greedy: Greedy, game: Taran, stretch: tuple[int, int]) -> Ledger:
    """Play a stretch of whole rounds, given as (start, count)."""
    start, count = stretch
    sides = game.traits.sides
    points, moves, choices, samples = compare(fixture, game, start, count)
    greedy_points = points
    if samples:
        greedy_points = Fixture(game, (greedy, fixture.agents[1]), fixture.seed).play(start, count).results()

    def sums_of(by_game: np.ndarray) -> Sums:
        by_round = by_game.reshape(count // sides, sides, -1).sum(axis=1)
        return Sums(len(by_round), sides * game.traits.points_a_win, by_round.sum(axis=0), (by_round**2).sum(axis=0))

    def changes_in(flagged: np.ndarray, columns: np.ndarray, width: int) -> Sums:
        by_game = np.zeros((count, width), np.int64)
        np.add.at(by_game, (moves.games[flagged] - start, columns), moves.changes[flagged])
        return sums_of(by_game)

    every_move = np.arange(len(moves.games))
    parts, part_count = len(ROLES) * moves.tricks + moves.defending, len(ROLES) * game.rules.tricks
    with_habit, habits = habits_of(moves, game.rules).nonzero()
    return Ledger(
        games=count,
        choices=choices,
        gap=changes_in(every_move, np.zeros_like(every_move), 1),
        parts=changes_in(every_move, parts, part_count),
        part_moves=np.bincount(parts, minlength=part_count),
        habits=changes_in(with_habit, habits, len(HABITS)),
        habit_moves=np.bincount(habits, minlength=len(HABITS)),
        samples=samples,
        sampling=sums_of(points - greedy_points),
        suspects=moves.part(np.flatnonzero(moves.changes < 0)[:MOST_SUSPECTS]),
    )
