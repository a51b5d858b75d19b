"""Games with one learner, in which the other seat plays itself: the core of every single-agent view."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from taran_rl._common.errors import check_int
from taran_rl.envs._batch import MAX_SIZE, fresh_states
from taran_rl.envs._game import Deal, Game, check_on_illegal
from taran_rl.envs._policy import Policy, choose
from taran_rl.envs._random import OPPONENT_DRAW, SEAT_DRAW, uniforms
from taran_rl.envs._scene import Scene


class Outcome(NamedTuple):
    rewards: np.ndarray  # [N] float32, the learner's
    finished: np.ndarray  # [N] bool
    # Of the finished games only, as they ended:
    final_observations: np.ndarray
    final_infos: np.ndarray


class OneSeat:
    """Between calls, every unfinished game waits for the learner.

    Each game draws the learner's seat, and one of `opponents` by `weights`.
    """

    def __init__(
        self,
        game: Game,
        size: int,
        opponents: Sequence[Policy],
        weights: Sequence[float] | None = None,
        on_illegal: str = "forfeit",
    ) -> None:
        self.game, self.on_illegal = game, check_on_illegal(on_illegal)
        self.size = check_int("the number of envs", size, 1, MAX_SIZE)
        self.opponents = list(opponents)
        self.weights = np.ones(len(opponents)) if weights is None else np.array(weights, float)
        self.info_keys = (*game.info_keys, "seat")
        self.rows = np.arange(self.size)
        self.seats = np.zeros(self.size, np.int8)
        self.facing = np.zeros(self.size, np.int64)
        self._states: np.ndarray | None = None
        self._mid_reply = False

    @property
    def states(self) -> np.ndarray:
        if self._states is None:
            raise RuntimeError("no game has been dealt: call reset() first")
        return self._states

    def reset(self, seed: int | None, deals: Sequence[Deal] = (), seats: Sequence[Any] = (None,)) -> None:
        """`deals` are for the first games. `seats` has one for all games, or one each; None is drawn."""
        fixed = np.array([-1 if seat is None else check_int("seat", seat, 0, 1) for seat in seats])
        self._states = fresh_states(self.game, self._states, self.size, seed, deals)
        self._take_seats(self.rows)
        self.seats[:] = np.where(fixed < 0, self.seats, fixed)
        self._mid_reply = False
        self._reply()

    def restore(self, states: np.ndarray, seats: np.ndarray, facing: np.ndarray) -> None:
        self._states, self.seats[:], self.facing[:] = states, seats, facing

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        return self.game.observe(self.states, self.rows, self.seats)

    def scene(self, row: int, reveal: bool) -> Scene:
        return self.game.scene(self.states[row], int(self.seats[row]), reveal)

    def infos(self, rows: np.ndarray) -> np.ndarray:
        """[len(rows), len(info_keys)]"""
        return np.column_stack([self.game.infos(self.states, rows, self.seats[rows]), self.seats[rows]])

    def step(self, actions: np.ndarray, autoreset: bool) -> Outcome:
        """Play the learner's checked `actions`, and the replies.

        A finished game is dealt anew at once with `autoreset`, and else in place of its next step.
        """
        states = self.states
        if self._mid_reply:  # the learner's action would be played from the opponent's hand
            raise RuntimeError("the opponent's last move failed or was interrupted: call reset() before step()")
        held = states["end"] != 0
        self.game.step(states, self.rows, actions, self.on_illegal)
        # The first reply ends every game that will end: a second one is an attack, or the first of
        # a pair in War. It can thus wait, and share one call with the openings of the new deals.
        self._reply_once()
        finished = (states["end"] != 0) & ~held
        ended = finished.nonzero()[0]
        rewards = np.zeros(self.size, np.float32)
        rewards[ended] = states["reward"][ended] * (1 - 2 * self.seats[ended])
        final_observations = self.game.observe(states, ended, self.seats[ended])[0]
        outcome = Outcome(rewards, finished, final_observations, self.infos(ended))
        self.deal((finished if autoreset else held).nonzero()[0])
        return outcome

    def deal(self, rows: np.ndarray) -> None:
        """Begin new games in `rows`, and bring every game to the learner's turn."""
        if len(rows):
            self.game.deal(self.states, rows)
            self._take_seats(rows)
        self._reply()

    def _take_seats(self, rows: np.ndarray) -> None:
        keys = self.states["key"][rows]
        self.seats[rows] = uniforms(keys, SEAT_DRAW) < 0.5
        bounds = np.cumsum(self.weights)
        self.facing[rows] = np.searchsorted(bounds[:-1], uniforms(keys, OPPONENT_DRAW) * bounds[-1], side="right")

    def _reply(self) -> None:
        while self._reply_once():
            pass

    def _reply_once(self) -> bool:
        """One move, from one call to each opponent, wherever it is the opponent's turn."""
        states = self.states
        waiting = ((states["player"] != self.seats) & (states["end"] == 0)).nonzero()[0]
        if not len(waiting):
            return False
        facing, self._mid_reply = self.facing[waiting], True
        for index, opponent in enumerate(self.opponents):
            if len(rows := waiting[facing == index]):
                self.game.step(states, rows, choose(opponent, self.game, states, rows), "forfeit")
        self._mid_reply = False
        return True
