"""What `explain` returns."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from taran_rl.eval._explaining.costliest import CostlyMove
from taran_rl.eval._stats import Interval


@dataclass(frozen=True)
class Gap:
    """In score a game, and below 0 where the agent loses. `interval` is at 95%."""

    gap: float
    interval: Interval

    @property
    def is_clear(self) -> bool:
        """Whether the interval leaves out 0."""
        return self.interval[0] > 0 or self.interval[1] < 0

    @property
    def margin(self) -> float:
        return max(self.interval[1] - self.gap, self.gap - self.interval[0])


@dataclass(frozen=True)
class Part(Gap):
    trick: int  # from 1
    role: str  # "attack" or "defence"
    moves: int  # that differed from the judge's


@dataclass(frozen=True)
class Habit(Gap):
    name: str
    text: str
    moves: int
    share: float  # of the agent's choices


@dataclass(frozen=True)
class Explanation(Gap):
    """The agent's score against the judge, less par, and where that arises. docs/explain.md describes each field."""

    agent: str
    judge: str
    game: str
    rules: dict[str, Any]
    seed: int
    games: int
    par: float
    choices: int  # the agent's moves that were not forced
    parts: tuple[Part, ...]
    habits: tuple[Habit, ...]  # costliest first
    sampling: Gap | None  # its score less that of its greedy self, if it samples
    moves: tuple[CostlyMove, ...]
    moves_judge: str  # who plays on in rating those

    @property
    def share_differing(self) -> float:
        return sum(part.moves for part in self.parts) / max(self.choices, 1)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, ready for JSON."""
        return dataclasses.asdict(self)
