"""The moves at which an agent and its judge choose differently, and what each of them changed.

A game's key fixes every sampled move, so from any position the judge, in every seat, reaches one result. Only a move
that the judge would not have made can change that result. So the changes of a game add up to the agent's score, less
what the judge would have scored in its place; and over the sides of one deal, that is par.
"""

from typing import NamedTuple

import numpy as np

from taran_rl.envs._core import Game, Policy, choose
from taran_rl.envs._taran import Taran
from taran_rl.eval._matches import FIRST, Fixture, Played


class Differences(NamedTuple):
    """A row for each such move, in order of game and then of move."""

    games: np.ndarray  # numbered in the whole series
    tricks: np.ndarray  # from 0
    defending: np.ndarray
    observations: np.ndarray
    masks: np.ndarray
    actions: np.ndarray
    probabilities: np.ndarray  # that the agent gave its action
    judges_actions: np.ndarray
    changes: np.ndarray  # in points, of which a win has `Traits.points_a_win`

    def part(self, rows: np.ndarray) -> "Differences":
        return Differences(*(column[rows] for column in self))

    def joined(self, other: "Differences") -> "Differences":
        return Differences(*map(np.concatenate, zip(self, other, strict=True)))


class Compared(NamedTuple):
    points: np.ndarray  # the agent's, in each game
    differences: Differences
    choices: int  # its moves that were not forced
    samples: bool  # whether it ever gave weight to two plays


def compare(fixture: Fixture, game: Taran, start: int, count: int) -> Compared:
    """Play a stretch of the match between an agent and its judge."""
    judge = fixture.agents[1]
    onlooker = _Onlooker(game, judge)
    played = fixture.play(start, count, onlooker.watch, onlooker.note)
    points = played.results()
    columns = [np.concatenate(column) for column in zip(*onlooker.found, strict=True)]
    order = np.argsort(columns[0], kind="stable")
    rows, records, observations, masks, actions, probabilities, judges_actions = (column[order] for column in columns)
    branches = records.view(game.dtype)[:, 0]
    tricks, laid = np.divmod(branches["moves"].astype(np.int64), game.traits.seats)

    game.step(branches, np.arange(len(rows)), judges_actions)
    _play_out(game, judge, branches)
    before = Played(game, branches, played.seats[rows]).results()
    # The agent's move needs no roll-out of its own: the game follows the judge until the next difference, or its end.
    after = points[rows]
    has_next = np.flatnonzero(rows[:-1] == rows[1:])
    after[has_next] = before[has_next + 1]

    differences = Differences(
        start + rows, tricks, laid > 0, observations, masks, actions, probabilities, judges_actions, after - before
    )
    return Compared(points, differences, onlooker.choices, onlooker.samples)


class _Onlooker:
    """Asks the judge about each of the agent's moves, with the same random number."""

    def __init__(self, game: Game, judge: Policy) -> None:
        self._game = game
        self._judge = judge
        self.found: list[tuple[np.ndarray, ...]] = []
        self.choices = 0
        self.samples = False

    def note(
        self,
        rows: np.ndarray,
        observations: np.ndarray,
        masks: np.ndarray,
        probabilities: np.ndarray,
        actions: np.ndarray,
    ) -> None:
        self._seen = observations, masks, actions, probabilities[np.arange(len(rows)), actions].astype(float)
        self.choices += int(np.count_nonzero(masks.sum(axis=1) > 1))
        self.samples |= bool(np.count_nonzero(probabilities) > len(rows))

    def watch(self, agent: int, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
        if agent != FIRST:
            return
        # With a note the judge takes no shortcut, so it rounds just as the agent did.
        judges_actions = choose(self._judge, self._game, states, rows, lambda *_: None)
        differs = judges_actions != actions
        records = states.view(np.uint8).reshape(len(states), -1)  # NumPy copies records field by field
        seen = (column[differs] for column in (*self._seen, judges_actions))
        self.found.append((rows[differs], records[rows[differs]], *seen))


def _play_out(game: Game, judge: Policy, states: np.ndarray) -> None:
    while len(rows := np.flatnonzero(states["end"] == 0)):
        game.step(states, rows, choose(judge, game, states, rows))
