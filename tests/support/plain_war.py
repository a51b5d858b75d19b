"""War in plain Python, written from the rule book alone."""


class PlainWar:
    def __init__(self, deck, pickup="winner"):
        ranks = [rank for rank, _ in deck]
        self.decks, self.piles, self.table = [ranks[:26], ranks[26:]], [[], []], [[], []]
        self.pickup, self.pair = pickup, [0, 0]
        self.round = self.wars = self.ties = self.end = 0

    def cards(self, seat):
        return len(self.decks[seat]) + len(self.piles[seat])

    def _turn_piles(self):
        for seat in (0, 1):
            if not self.decks[seat]:
                self.decks[seat], self.piles[seat] = self.piles[seat], []

    def flip(self):
        at_war = bool(self.table[0])
        self.round += not at_war
        for _ in range(4 if at_war else 1):
            for seat in (0, 1):
                self.table[seat].append(self.decks[seat].pop(0))
            self._turn_piles()
        self.pair = [self.table[0][-1], self.table[1][-1]]
        if self.pair[0] == self.pair[1]:
            self.ties += 1
            self.wars += not at_war
            self.end = {0: 0, 1: 2, 2: 3}[sum(self.cards(seat) < 4 for seat in (0, 1))]
            return
        winner = int(self.pair[1] > self.pair[0])
        first = winner if self.pickup == "winner" else 0
        self.piles[winner] += self.table[first] + self.table[1 - first]
        self.table = [[], []]
        self._turn_piles()
        self.end = 1 if self.cards(winner) == 52 else 4 if self.round == 2000 else 0

    def reward(self, seat):
        lead = self.cards(seat) - self.cards(1 - seat)
        return (lead > 0) - (lead < 0) if self.end else 0

    def info(self, seat):
        return {"round": self.round, "wars": self.wars, "ties": self.ties, "cards": self.cards(seat), "end": self.end}

    def flat(self, seat):
        sides = (seat, 1 - seat)
        counts = [len(heap[side]) / 52 for heap in (self.decks, self.piles) for side in sides]
        return [*counts, *(self.pair[side] / 14 for side in sides), len(self.table[0]) / 26, self.round / 2000]
