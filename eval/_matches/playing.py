"""Plays a stretch of a match. Every game begun is finished, so short games are not over-counted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.compiling import as_int, kernel
from taran_rl.envs._core import Game, Memories, Note, Policy, Stream, choose, copies_of, drawn_seats, game_keys

# Told of each move before it is made: (which of the agents, states, rows, actions).
Watcher = Callable[[int, np.ndarray, np.ndarray, np.ndarray], None]

FIRST, SECOND, PARTNER = range(3)  # places in `Fixture.agents`


@dataclass(frozen=True)
class Fixture:
    """Agents, and an endless, numbered series of games. The first agent takes one side, and the second all others.

    A third agent is the first one's partner: it leaves that the lowest seat of its side, and fills the rest.

    If `paired`, each deal is played in a *round* of games, in which the first agent takes each side in turn.
    """

    game: Game
    agents: tuple[Policy, ...]
    seed: int
    paired: bool = True
    stream: Stream = Stream.MATCH

    def deal(self, start: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The games' states, and the first agent's side in each, which is also the lowest of its seats."""
        sides = self.game.traits.sides
        if self.paired:
            states = self.game.start(game_keys(self.seed, count // sides, self.stream, start // sides))
            return copies_of(states, sides), (np.arange(count) % sides).astype(np.int8)
        keys = game_keys(self.seed, count, self.stream, start)
        return self.game.start(keys), drawn_seats(keys, sides)

    def line_ups(self) -> np.ndarray:
        """[the first agent's side, seat]: which of the agents sits there."""
        traits = self.game.traits
        is_own = np.arange(traits.seats) % traits.sides == np.arange(traits.sides)[:, None]
        line_ups = np.where(is_own, FIRST, SECOND).astype(np.uint8)
        if len(self.agents) > PARTNER:
            line_ups[is_own & (np.arange(traits.seats) >= traits.sides)] = PARTNER
        return line_ups

    def play(self, start: int, count: int, watcher: Watcher | None = None, note: Note | None = None) -> "Played":
        """`note` is told of the first agent's decisions. Its rows count from `start`, and last only for the call."""
        states, seats = self.deal(start, count)
        line_ups = self.line_ups()
        memories = Memories(self.game, count)
        live = np.arange(count)
        movers = np.empty(count, np.uint8)
        turns = np.empty(count, np.int64)
        while left := _drop_finished(states, seats, line_ups, live, movers):
            live = live[:left]
            for index, agent in enumerate(self.agents):
                if len(rows := turns[: _turns_of(index, live, movers, turns)]):
                    policy = memories.recalling(agent, states, rows)
                    actions = choose(policy, self.game, states, rows, note if index == FIRST else None)
                    if watcher:
                        watcher(index, states, rows, actions)
                    self.game.step(states, rows, actions, "forfeit")
        return Played(self.game, states, seats)


class Played(NamedTuple):
    game: Game
    states: np.ndarray
    seats: np.ndarray  # the first agent's

    def results(self) -> np.ndarray:
        """The first agent's points: with two sides, 0 for a loss, 1 for a draw and 2 for a win."""
        traits = self.game.traits
        rewards = self.states["rewards"][np.arange(len(self.seats)), self.seats]
        points = np.rint(traits.scores(rewards) * traits.points_a_win).astype(np.int64)
        return points.clip(0, traits.points_a_win)  # they index the counts

    def part(self, rows: Any) -> "Played":
        return Played(self.game, self.states[rows], self.seats[rows])


@kernel
def _drop_finished(
    games: np.ndarray, seats: np.ndarray, line_ups: np.ndarray, live: np.ndarray, movers: np.ndarray
) -> int:
    """Close up the rows in `live`, and return how many are left. `movers` gets the agent to move in each."""
    left = np.uint64(0)
    for index in range(len(live)):
        row = np.uint64(live[index])
        live[left] = row
        movers[left] = line_ups[np.uint8(seats[row]), np.uint8(games[row].player)]
        left += np.uint64(games[row].end == 0)
    return as_int(left)


@kernel
def _turns_of(agent: int, live: np.ndarray, movers: np.ndarray, turns: np.ndarray) -> int:
    """`live[movers == agent]`, into `turns`, without NumPy's mispredicted branches. Returns its length."""
    count = np.uint64(0)
    for index in range(len(live)):
        turns[count] = live[index]
        count += np.uint64(movers[index] == agent)
    return as_int(count)
