"""The counts that a match keeps, and the result that they give."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from taran_rl.envs._scene import AGENTS
from taran_rl.eval._intervals import Interval, anytime_interval, fixed_interval, mean_score, variance
from taran_rl.eval._playing import Played


@dataclass
class Tally:
    """All from the first agent's side. Its size does not grow with the games counted."""

    paired: bool
    # [seat, whether it defended first, loss / draw / win]
    games: np.ndarray = field(default_factory=lambda: np.zeros((2, 2, 3), np.int64))
    pairs: np.ndarray = field(default_factory=lambda: np.zeros(5, np.int64))
    tricks: np.ndarray = field(default_factory=lambda: np.zeros(2, np.int64))

    @classmethod
    def of(cls, played: Played, paired: bool) -> "Tally":
        (states, seats), results, tally = played, played.results(), cls(paired)
        defended = 0
        if "tricks" in (states.dtype.names or ()):
            defended = states["attackers"][:, 0] != seats
            tricks, rows = states["tricks"], np.arange(len(seats))
            tally.tricks[:] = tricks[rows, seats].sum(), tricks[rows, 1 - seats].sum()
        tally.games = np.bincount(6 * seats + 3 * defended + results, minlength=12).reshape(2, 2, 3)
        if paired:
            tally.pairs = np.bincount(results[::2] + results[1::2], minlength=5)
        return tally

    def add(self, other: "Tally") -> None:
        self.games += other.games
        self.pairs += other.pairs
        self.tricks += other.tricks

    @property
    def count(self) -> int:
        return int(self.games.sum())

    @property
    def units(self) -> np.ndarray:
        """Counts by score of what is independent: pairs, or else games."""
        return self.pairs if self.paired else self.games.sum(axis=(0, 1))


@dataclass(frozen=True)
class Score:
    """A win counts 1 and a draw ½. `interval` is at 95%."""

    score: float
    interval: Interval
    games: int
    wins: int
    draws: int
    losses: int


@dataclass(frozen=True)
class MatchResult(Score):
    """The first agent's result. docs/evaluation.md describes each field."""

    agents: tuple[str, str]
    game: str
    rules: dict[str, Any]
    seed: int
    paired: bool
    stopped: str
    by_seat: dict[str, Score]
    by_role: dict[str, Score]
    tricks: tuple[float, float] | None
    games_saved: int | None

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def summarise(tally: Tally, anytime: bool = False, **setting: Any) -> MatchResult:
    """With `anytime`, the intervals hold wherever the match was stopped."""
    interval_of = anytime_interval if anytime else fixed_interval

    def score_of(counts: np.ndarray, units: np.ndarray) -> Score:
        losses, draws, wins = counts.tolist()
        return Score(mean_score(units), interval_of(units), losses + draws + wins, wins, draws, losses)

    def split(names: tuple[str, str], counts: np.ndarray) -> dict[str, Score]:
        return {name: score_of(part, part) for name, part in zip(names, counts, strict=True) if part.sum()}

    has_tricks = bool(tally.tricks.any())
    return MatchResult(
        **vars(score_of(tally.games.sum(axis=(0, 1)), tally.units)),
        paired=tally.paired,
        by_seat=split(AGENTS, tally.games.sum(axis=1)),
        by_role=split(("attacker", "defender"), tally.games.sum(axis=0)) if has_tricks else {},
        tricks=tuple((tally.tricks / tally.count).tolist()) if has_tricks else None,
        games_saved=_games_saved(tally),
        **setting,
    )


def _games_saved(tally: Tally) -> int | None:
    """How many more unpaired games the same precision would take. None if the pairs have no noise."""
    if not tally.paired:
        return 0
    if not (pair_variance := variance(tally.pairs)):
        return None
    return round(variance(tally.games.sum(axis=(0, 1))) / pair_variance * tally.count / 2) - tally.count
