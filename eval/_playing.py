"""Plays a stretch of a match. Every game begun is finished, so short games are not over-counted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taran_rl._common.kernel import kernel
from taran_rl.envs._game import Game
from taran_rl.envs._policy import Policy, choose
from taran_rl.envs._random import SEAT_DRAW, Stream, game_keys, uniforms

# Told of each move before it is made: (0 or 1 for the agent, states, rows, actions).
Watcher = Callable[[int, np.ndarray, np.ndarray, np.ndarray], None]


@dataclass(frozen=True)
class Fixture:
    """Two agents and an endless, numbered series of games. Paired, games 2k and 2k + 1 share a deal."""

    game: Game
    agents: tuple[Policy, Policy]
    seed: int
    paired: bool = True
    stream: Stream = Stream.MATCH

    def deal(self, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The games' states, and the first agent's seat in each."""
        if self.paired:
            states = self.game.start(game_keys(self.seed, count // 2, self.stream, start // 2))
            as_bytes = states.view(np.uint8).reshape(len(states), -1)  # NumPy copies records field by field
            return as_bytes.repeat(2, axis=0).view(states.dtype)[:, 0], (np.arange(count) % 2).astype(np.int8)
        keys = game_keys(self.seed, count, self.stream, start)
        return self.game.start(keys), (uniforms(keys, SEAT_DRAW) < 0.5).astype(np.int8)

    def play(self, start: int, count: int, watcher: Watcher | None = None) -> "Played":
        states, seats = self.deal(start, count)
        live, turns = np.arange(count), np.empty((2, count), np.int64)
        while True:
            first, second = _sort_turns(states, seats, live, turns)
            if not first + second:
                return Played(states, seats)
            live = live[: first + second]
            for side, rows in enumerate((turns[0, :first], turns[1, :second])):
                if len(rows):
                    actions = choose(self.agents[side], self.game, states, rows)
                    if watcher:
                        watcher(side, states, rows, actions)
                    self.game.step(states, rows, actions, "forfeit")


class Played(NamedTuple):
    states: np.ndarray
    seats: np.ndarray  # the first agent's

    def results(self) -> np.ndarray:
        """For the first agent: 0 for a loss, 1 for a draw, 2 for a win."""
        return 1 + self.states["reward"].astype(np.int64) * (1 - 2 * self.seats)


@kernel
def _sort_turns(games: np.ndarray, seats: np.ndarray, live: np.ndarray, turns: np.ndarray) -> tuple[int, int]:
    """Drop finished games from `live`, and list the others in `turns` under the agent to move."""
    first = second = 0
    for index in range(len(live)):
        row = live[index]
        goes_on, side = games[row].end == 0, games[row].player ^ seats[row]
        live[first + second] = turns[0, first] = turns[1, second] = row
        first += goes_on & (side == 0)
        second += goes_on & (side == 1)
    return first, second
