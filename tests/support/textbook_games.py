"""Two games whose answers are known, behind the batch view's methods: to check algorithms where they must work."""

import itertools

import numpy as np


class Nim:
    """Take one to three from a heap of up to 12; whoever takes the last wins. Leave a multiple of four."""

    observation_size, action_count = 13, 3

    def __init__(self, size, seed):
        self.size, self.rng = size, np.random.default_rng(seed)

    def reset(self):
        self.heaps, self.seats = self.rng.integers(1, 13, self.size), np.zeros(self.size, np.int8)

    def observe(self):
        return *self.seen(self.heaps), self.seats.copy()

    @staticmethod
    def seen(heaps):
        return np.eye(13, dtype=np.float32)[heaps], (np.arange(3) < heaps[:, None]).astype(np.int8)

    def step(self, actions):
        is_live = self.heaps > 0
        self.heaps = self.heaps - is_live * (actions + 1)
        first_reward = (is_live & (self.heaps == 0)) * (1 - 2 * self.seats)
        self.seats = 1 - self.seats
        return np.float32([first_reward, -first_reward]).T, self.heaps == 0

    @classmethod
    def least_chance_of_the_winning_move(cls, agent):
        heaps = np.array([heap for heap in range(1, 13) if heap % 4])
        return agent(*cls.seen(heaps))[np.arange(len(heaps)), heaps % 4 - 1].min()


class Kuhn:
    """Kuhn poker. Action 0 passes and 1 bets. The turns are: the first, after a pass, after a bet, and after both."""

    observation_size, action_count = 12, 2
    DEALS = np.array(list(itertools.permutations(range(3), 2)))
    SEATS = np.int8([0, 1, 1, 0, 0])
    OVER = 4
    # [turn, action]: the next turn; what the first seat wins by a fold; and the stake of a showdown
    NEXT = np.array([[1, 2], [OVER, 3], [OVER, OVER], [OVER, OVER], [OVER, OVER]])
    FOLDS = np.array([[0, 0], [0, 0], [1, 0], [-1, 0], [0, 0]])
    STAKES = np.array([[0, 0], [1, 0], [0, 2], [0, 2], [0, 0]])

    def __init__(self, size, seed):
        self.size, self.rng = size, np.random.default_rng(seed)

    def reset(self):
        self.cards, self.turns = self.DEALS[self.rng.integers(6, size=self.size)], np.zeros(self.size, int)

    def observe(self):
        seats = self.SEATS[self.turns]
        sets = 3 * (self.turns % self.OVER) + self.cards[np.arange(self.size), seats]
        return np.eye(12, dtype=np.float32)[sets], np.int8([self.turns != self.OVER] * 2).T, seats

    def step(self, actions):
        at = self.turns, actions
        first_reward = self.FOLDS[at] + self.STAKES[at] * np.sign(self.cards[:, 0] - self.cards[:, 1])
        self.turns = self.NEXT[at]
        return np.float32([first_reward, -first_reward]).T, self.turns == self.OVER

    @classmethod
    def exploitability(cls, agent):
        """By trying all 64 pure responses in each seat. Uniform play has 0.458, and no pure policy less than 1/6."""
        policy = agent(np.eye(12, dtype=np.float32), np.ones((12, 2), np.int8)).reshape(4, 3, 2)

        def value(policy, cards, turn):
            if turn == cls.OVER:
                return 0
            paid = cls.FOLDS[turn] + cls.STAKES[turn] * np.sign(cards[0] - cards[1])
            return policy[turn, cards[cls.SEATS[turn]]] @ (paid + [value(policy, cards, t) for t in cls.NEXT[turn]])

        def values(seat):
            for choices in itertools.product(range(2), repeat=6):
                both = policy.copy()
                both[cls.SEATS[:4] == seat] = np.eye(2)[list(choices)].reshape(2, 3, 2)
                yield np.mean([value(both, cards, 0) for cards in cls.DEALS])

        return (max(values(0)) - min(values(1))) / 2
