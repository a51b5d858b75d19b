"""A league: the learner itself, the baselines and its past snapshots, weighted toward those that beat it."""

from collections.abc import Callable, Mapping

import numpy as np

from taran_rl.agents._specs import baselines_for, load_for
from taran_rl.envs._adapters import OneSeat
from taran_rl.envs._core import Policy

Weights = dict[str, np.ndarray]
_SELF_SHARE = 0.5
_MEMORY = 0.9  # of the results so far, kept at each update: the learner is changing


class League:
    """Sets the opponents of some games, whose one opponent so far is the learner."""

    def __init__(self, games: OneSeat, size: int, build: Callable[[Weights], Policy]) -> None:
        self._opponents = games.opponents
        self._par = games.game.traits.par
        self._size = size
        self._build = build
        self._opponents.policies += [load_for(name, games.game) for name in baselines_for(games.game)]
        self._first_snapshot = len(self._opponents)
        self._snapshots: dict[int, Weights] = {}
        self._taken = 0
        self._results = np.zeros((self._first_snapshot + size, 2))  # the learner's points, and games
        self.reweigh()

    def count(self, facing: np.ndarray, scores: np.ndarray) -> None:
        """The learner's score in each finished game counts against every opponent that sat in it, and no partner."""
        for opponents in facing.T[self._opponents.places]:
            np.add.at(self._results, opponents, np.column_stack([scores, np.ones(len(scores))]))

    def add_snapshot(self, weights: Weights) -> None:
        """Once the league is full, a snapshot takes the place of the oldest."""
        slot = self._taken % self._size
        self._seat(slot, weights)
        self._results[self._first_snapshot + slot] = 0
        self._taken += 1

    def reweigh(self) -> None:
        self._results *= _MEMORY
        points, games = self._results[1 : len(self._opponents)].T
        trouble = (1 - (points + 2 * self._par) / (games + 2)) ** 2
        self._opponents.weights = np.concatenate([[_SELF_SHARE], (1 - _SELF_SHARE) * trouble / trouble.sum()])

    def state(self) -> Weights:
        snapshots = {f"{slot}/{name}": array for slot, held in self._snapshots.items() for name, array in held.items()}
        return {
            "taken": np.array(self._taken),
            "results": self._results,
            "weights": self._opponents.weights,
            **snapshots,
        }

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._taken = int(state["taken"])
        self._results[:] = state["results"]
        for slot in range(min(self._taken, self._size)):
            self._seat(slot, under(str(slot), state))
        self._opponents.weights = state["weights"].reshape(len(self._opponents))

    def _seat(self, slot: int, weights: Weights) -> None:
        self._snapshots[slot] = weights
        place = self._first_snapshot + slot
        self._opponents.policies[place : place + 1] = [self._build(weights)]


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Weights:
    """The arrays named `prefix/name`, by name."""
    return {key.removeprefix(f"{prefix}/"): array for key, array in arrays.items() if key.startswith(f"{prefix}/")}
