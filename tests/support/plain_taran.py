"""Taran in plain Python, written from the rule book alone. The kernels are held to it."""

import itertools
import math

PLAYS = list(itertools.combinations(range(6), 3))
DEFAULTS = {"finish": "majority", "next_attacker": "winner", "tie": "attacker", "ranks": 9, "suits": 4}


def power(play):
    """Of three (rank, is trump) cards."""
    ranks = [rank for rank, _ in play]
    return len(set(ranks)) == 1, sum(ranks), max((rank for rank, trump in play if trump), default=0)


def defence_wins(attack, defence, tie):
    return power(defence) > power(attack) or (power(defence) == power(attack) and tie == "defender")


def distinct_actions(hand):
    first = {}
    for action, slots in enumerate(PLAYS):
        if slots[-1] < len(hand):
            first.setdefault(tuple(hand[slot] for slot in slots), action)
    return sorted(first.values())


def next_attacker(rule, attacker, winner, lot):
    return {"winner": winner, "alternate": 1 - attacker, "lot": lot}[rule]


def is_over(tricks, total, finish):
    return sum(tricks) == total or (finish == "majority" and max(tricks) > total / 2)


class PlainTaran:
    def __init__(self, deck, trump, attacker, lots=(), **rules):
        self.rules = DEFAULTS | rules
        self.trump, self.lots, self.total = trump, list(lots), len(deck) // 6
        deck = [tuple(card) for card in deck]
        self.hands, self.stock = [self._sorted(deck[:6]), self._sorted(deck[6:12])], deck[12:]
        self.attacker = self.player = attacker
        self.attack, self.tricks, self.over = [], [0, 0], False
        self.history = []  # (attacker, winner, plays by seat)

    def _sorted(self, cards):
        return sorted(cards, key=lambda card: (card[0], card[1] == self.trump, card[1]))

    def kinds(self, cards):
        return [(rank, suit == self.trump) for rank, suit in cards]

    def legal(self):
        return [] if self.over else distinct_actions(self.kinds(self.hands[self.player]))

    def step(self, action):
        hand = self.hands[self.player]
        play = [hand[slot] for slot in PLAYS[action]]
        self.hands[self.player] = [card for card in hand if card not in play]
        if self.player == self.attacker:
            self.attack, self.player = play, 1 - self.player
        else:
            self._settle(play)
        return play

    def _settle(self, defence):
        attacker, defender = self.attacker, 1 - self.attacker
        winner = defender if defence_wins(self.kinds(self.attack), self.kinds(defence), self.rules["tie"]) else attacker
        self.tricks[winner] += 1
        self.history.append((attacker, winner, {attacker: self.attack, defender: defence}))
        self.attack = []
        for seat in (attacker, defender):
            self.hands[seat], self.stock = self._sorted(self.hands[seat] + self.stock[:3]), self.stock[3:]
        self.over = is_over(self.tricks, self.total, self.rules["finish"])
        if not self.over:
            lot = self.lots.pop(0) if self.rules["next_attacker"] == "lot" else None
            self.attacker = self.player = next_attacker(self.rules["next_attacker"], attacker, winner, lot)

    def reward(self, seat):
        lead = self.tricks[seat] - self.tricks[1 - seat]
        return (lead > 0) - (lead < 0) if self.over else 0

    def observation(self, seat):
        """Slice by slice, as docs/observations.md has it."""
        ranks, suits = self.rules["ranks"], self.rules["suits"]
        hand, attack = self.kinds(self.hands[seat]), self.kinds(self.attack)
        unseen = self.kinds(self.stock + self.hands[1 - seat])
        to_move = self.player == seat and not self.over
        plays = [[hand[i] for i in slots] for slots in PLAYS if to_move and slots[-1] < len(hand)]
        attackers = [attacker for attacker, _, _ in self.history] + ([] if self.over else [self.attacker])

        def padded(values, length):
            return [*values, *[0] * (length - len(values))]

        def values(cards, length):
            return padded([(rank + trump / 2) / (ranks + 0.5) for rank, trump in cards], length)

        def laid(side):
            cards = [card for _, _, by_seat in self.history for card in by_seat[side]]
            return values(self.kinds(cards + (self.attack if self.attacker == side else [])), 3 * self.total)

        def strength(play):
            strike, total, trump = power(play)
            share = (total + trump / 128) / (3 * ranks + 1)
            return 0.75 + 0.25 * share if strike else 0.75 * share

        every_rank = range(1, ranks + 1)
        return {
            "hand": values(hand, 6),
            "hand_pairs": padded([a[0] == b[0] for a, b in itertools.pairwise(hand)], 5),
            "attack": values(attack, 3),
            "turn": [to_move and not attack, to_move and bool(attack)],
            "tricks": [self.tricks[seat] / self.total, self.tricks[1 - seat] / self.total],
            "play_strength": padded([strength(play) for play in plays], 20),
            "play_wins": padded([bool(attack) and defence_wins(attack, p, self.rules["tie"]) for p in plays], 20),
            "held": [min(sum(card[0] == rank for card in hand), 3) / 3 for rank in every_rank],
            "unseen": [sum(card[0] == rank for card in unseen) / suits for rank in every_rank],
            "unseen_trumps": [(rank, True) in unseen for rank in every_rank],
            "attacked": padded([attacker == seat for attacker in attackers], self.total),
            "own_plays": laid(seat),
            "opponent_plays": laid(1 - seat),
        }

    def flat(self, seat):
        return [float(value) for part in self.observation(seat).values() for value in part]

    def baseline(self, name):
        hand, attack = self.kinds(self.hands[self.player]), self.kinds(self.attack)
        plays = {action: [hand[slot] for slot in PLAYS[action]] for action in self.legal()}
        if name == "highest" or (name == "thrifty" and not attack):
            return max(plays, key=lambda action: power(plays[action]))
        winning = [a for a in plays if attack and defence_wins(attack, plays[a], self.rules["tie"])]
        return min(winning or plays, key=lambda action: power(plays[action]))


def draws(cards, count):
    """Each distinct draw by kind, with trumps in suit 0: its chance, its cards, and the rest."""
    kinds = {}
    for card in cards:
        kinds.setdefault((card[0], card[1] == 0), []).append(card)
    found = []
    for taken in itertools.product(*(range(min(len(group), count) + 1) for group in kinds.values())):
        if sum(taken) == count:
            pairs = list(zip(kinds.values(), taken, strict=True))
            chance = math.prod(math.comb(len(group), n) for group, n in pairs) / math.comb(len(cards), count)
            found.append(
                (chance, [c for group, n in pairs for c in group[:n]], [c for group, n in pairs for c in group[n:]])
            )
    return found
