"""A league: the learner itself, the baselines and its past snapshots, weighted toward those that beat it."""

from collections.abc import Callable, Mapping

import numpy as np

from taran_rl.agents._baselines import BASELINES
from taran_rl.agents._loading import load_for
from taran_rl.envs._one_seat import OneSeat
from taran_rl.envs._policy import Policy

Weights = dict[str, np.ndarray]
_SELF_SHARE = 0.5
_MEMORY = 0.9  # of the results so far, kept at each update: the learner is changing
_FIRST_SNAPSHOT = 1 + len(BASELINES)


class League:
    """Sets the opponents of a table, whose one opponent so far is the learner."""

    def __init__(self, table: OneSeat, size: int, build: Callable[[Weights], Policy]) -> None:
        self._table, self._size, self._build = table, size, build
        table.opponents += [load_for(name, table.game) for name in BASELINES]
        self._snapshots: dict[int, Weights] = {}
        self._taken = 0
        self._results = np.zeros((_FIRST_SNAPSHOT + size, 2))  # the learner's points, and games
        self.reweigh()

    def count(self, opponents: np.ndarray, rewards: np.ndarray) -> None:
        np.add.at(self._results, opponents, np.column_stack([(rewards + 1) / 2, np.ones(len(rewards))]))

    def add_snapshot(self, weights: Weights) -> None:
        """Once the league is full, a snapshot takes the place of the oldest."""
        slot = self._taken % self._size
        self._seat(slot, weights)
        self._results[_FIRST_SNAPSHOT + slot] = 0
        self._taken += 1

    def reweigh(self) -> None:
        self._results *= _MEMORY
        points, games = self._results[1 : len(self._table.opponents)].T
        trouble = (1 - (points + 1) / (games + 2)) ** 2
        self._table.weights = np.concatenate([[_SELF_SHARE], (1 - _SELF_SHARE) * trouble / trouble.sum()])

    def state(self) -> Weights:
        snapshots = {f"{slot}/{name}": array for slot, held in self._snapshots.items() for name, array in held.items()}
        return {"taken": np.array(self._taken), "results": self._results, "weights": self._table.weights, **snapshots}

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        self._taken, self._results[:] = int(state["taken"]), state["results"]
        for slot in range(min(self._taken, self._size)):
            self._seat(slot, under(str(slot), state))
        self._table.weights = state["weights"].reshape(len(self._table.opponents))

    def _seat(self, slot: int, weights: Weights) -> None:
        self._snapshots[slot] = weights
        place = _FIRST_SNAPSHOT + slot
        self._table.opponents[place : place + 1] = [self._build(weights)]


def under(prefix: str, arrays: Mapping[str, np.ndarray]) -> Weights:
    """The arrays named `prefix/name`, by name."""
    return {key.removeprefix(f"{prefix}/"): array for key, array in arrays.items() if key.startswith(f"{prefix}/")}
