"""An agent that keeps its own plays in its memory, and fails if the observation tells another story."""

import itertools

import numpy as np

from taran_rl.envs import observation_slices

SLOTS = np.array(list(itertools.combinations(range(6), 3)))


class Historian:
    def __init__(self, game="taran", **rules):
        self.slices = observation_slices(game, **rules)
        self.tricks = (self.slices["own_plays"].stop - self.slices["own_plays"].start) // 3
        self.last_tricks = 0

    def initial_state(self, n):
        return np.full((n, self.tricks, 3), -1, np.float32)

    def __call__(self, observations, masks, state):
        told = observations[:, self.slices["own_plays"]].reshape(state.shape)
        assert np.array_equal(state.clip(0), np.sort(told)), "its memory is not this seat's history"
        rows, trick = np.arange(len(masks)), (state[:, :, 0] >= 0).sum(axis=1)
        # It chooses by what it remembers, so a wrong state would also change the results.
        choice = np.rint(state * 19).astype(int).sum(axis=(1, 2)) % masks.sum(axis=1)
        actions = (masks.cumsum(axis=1) > choice[:, None]).argmax(axis=1)
        state[rows, trick] = observations[:, self.slices["hand"]][rows[:, None], SLOTS[actions]]
        self.last_tricks += (trick == self.tricks - 1).sum()
        return np.eye(20)[actions], state


agent = Historian()
mini = Historian("mini")
