"""The values of plays, held to an exact calculation on the plain rules."""

import copy
import functools
import random

import numpy as np
import pytest
from helpers import label, random_deal
from plain_posterior import after, posterior
from plain_taran import PLAYS, PlainTaran, draws
from scipy.optimize import linprog

from taran_rl.agents import load
from taran_rl.agents._specs.loading import load_for
from taran_rl.envs._core.catalogue import make_game
from taran_rl.eval._analysis import as_opponent_model, rate_plays

MINI = {"ranks": 3, "suits": 8}


def matrix_value(payoffs):
    """What the row player can make sure of."""
    rows, columns = np.shape(payoffs)
    constraints = np.c_[-np.transpose(payoffs), np.ones(columns)]
    bounds = [(0, 1)] * rows + [(None, None)]
    return -linprog([0] * rows + [-1], constraints, [0] * columns, [[1] * rows + [0]], [1], bounds).fun


class Exact:
    """Seat 0's score, if `thrifty` plays until the last two tricks, and those are played perfectly."""

    def __init__(self):
        self.endings = {}

    def score(self, game):
        if game.over:
            return (game.reward(0) + 1) / 2
        if game.total - sum(game.tricks) > 2:
            return self.score(after(game, game.baseline("thrifty")))
        key = str(([game.kinds(hand) for hand in game.hands], game.kinds(game.attack), game.tricks, game.player))
        if key not in self.endings:
            self.endings[key] = self.ending(game)
        return self.endings[key]

    def ending(self, game):
        attacked = [after(game, action) for action in game.legal()]
        if game.rules["face"] == "up" or len(game.hands[game.player]) == 3:
            return (min if game.player else max)(map(self.score, attacked))
        scores = np.array([[self.score(after(each, reply)) for reply in each.legal()] for each in attacked])
        return 1 - matrix_value(1 - scores) if game.player else matrix_value(scores)

    def value(self, game, action, hands):
        """Over the other's `hands`, by their chances, and every order of the stock. At most one draw is left."""
        total = 0
        for kinds, chance in hands.items():
            hand, stock = [], game.unseen(0)
            for kind in kinds:
                hand.append(stock.pop(game.kinds(stock).index(kind)))
            for share, top, rest in draws(stock, min(3, len(stock))):
                world = copy.copy(game)
                world.hands, world.stock = [game.hands[0], hand], top + rest
                if game.rules["face"] == "down" and game.table:
                    world.table, world.leader, world.player = {}, None, 1
                    world = after(world, world.baseline("thrifty"))
                total += chance * share * self.score(after(world, action))
        return total


def inferred_hands(games):
    """The other's hand, with any face-down attack, if it has played as `thrifty` does but for 2% of its moves."""
    rules = games[0].rules
    thrifty = load("thrifty", ranks=rules["ranks"], suits=rules["suits"], face=rules["face"])

    def judge(observations, masks):
        plays = [tuple(observations[0, list(slots)]) for slots in PLAYS]
        return 0.98 * thrifty(observations, masks) + 0.02 * masks * [plays.count(play) / 20 for play in plays]

    games = games[:-1] if rules["face"] == "down" and games[-1].table else games
    return {cards[: len(games[-1].hands[1])]: chance for (cards,), chance in posterior(games, judge).items()}


def moves_to(seed, trick, defending, **rules):
    """The game after each move of random play, until seat 0 is to move."""
    rng = random.Random(seed)
    while True:
        games = [PlainTaran(**random_deal(rng.random(), **rules) | {"trump": 0}, **rules)]
        while len(games) <= 2 * (trick - 1) + defending and not games[-1].over:
            games.append(after(games[-1], rng.choice(games[-1].legal())))
        if games[-1].player == 0 and not games[-1].over:
            return games


def position(seed, trick, defending, **rules):
    return moves_to(seed, trick, defending, **rules)[-1]


def rated(plain, deals, seed=0, judge="thrifty", **rules):
    game = make_game("taran", rules)
    mask = np.isin(np.arange(20), plain.legal()).astype(np.int8)
    observation = np.float32(plain.flat(0))
    values = rate_plays(
        game, observation[None], mask[None], as_opponent_model(load_for(judge, game), game), deals=deals, seed=seed
    )
    return type(values)(*(column[0, plain.legal()] for column in values))


@functools.cache
def exact_values(seed, defending, face):
    games = moves_to(seed, 2, defending, **MINI, face=face)
    plain, exact, hands = games[-1], Exact(), inferred_hands(games)
    return plain, np.array([exact.value(plain, action, hands) for action in plain.legal()])


@pytest.mark.parametrize("face", ["up", pytest.param("down", marks=pytest.mark.slow)])
@pytest.mark.parametrize("defending", [False, True])
def test_the_values_agree_with_an_exact_calculation(defending, face):
    plain, truth = exact_values(1, defending, face)
    values = rated(plain, 20_000, **MINI, face=face)
    assert np.ptp(truth) > 0.05
    assert np.all(np.abs(values.scores - truth) < 4 * values.errors)
    assert np.all(np.abs(values.costs - (truth[values.scores.argmax()] - truth)) <= 4 * values.cost_errors)
    assert values.errors.max() < 0.004


@pytest.mark.slow
@pytest.mark.parametrize("deals", [64, 500])
def test_intervals_cover_at_their_rate(deals):
    covered, widths = [], []
    for number in range(12):
        plain, truth = exact_values(number, number % 2, "up")
        repeats = [rated(plain, deals, 1000 * number + seed, **MINI) for seed in range(200)]
        covered += [np.mean((each.lows <= truth + 1e-9) & (truth - 1e-9 <= each.highs)) for each in repeats]
        widths.append(np.mean([each.errors for each in repeats]) / np.std([each.scores for each in repeats], 0).mean())
    assert np.mean(covered) >= 0.94
    assert np.median(widths) < (1.5 if deals < 100 else 1.1)  # and not by being wide


@pytest.mark.parametrize("rules", [{}, {"tie": "defender", "next_attacker": "alternate"}, MINI], ids=label)
def test_the_last_two_tricks_are_exact_whoever_judges(rules):
    last = 4 if rules == MINI else 6
    for seed in range(12):
        plain = position(seed, last - (seed < 10), seed % 2, **rules)
        values = rated(plain, 5, judge="random", **rules)
        assert values.scores.tolist() == [Exact().score(after(plain, action)) for action in plain.legal()]
        assert (values.errors.any(), values.cost_errors.any()) == (False, False)


@pytest.mark.slow
def test_face_down_the_best_ending_plays_are_worth_the_matrix_games_value():
    mixed = 0
    for seed in range(30):
        plain = position(seed, 5, False, face="down")
        value = Exact().score(plain)
        mixed += value not in (0, 0.5, 1)
        assert rated(plain, 5, judge="random", face="down").scores.max() == pytest.approx(value, abs=1e-6)
        defender = copy.copy(plain)
        defender.hands, defender.tricks, defender.attacker, defender.player = (
            plain.hands[::-1],
            plain.tricks[::-1],
            1,
            1,
        )
        defender.history = [(1 - a, 1 - w, {1 - s: p for s, p in plays.items()}) for a, w, plays in plain.history]
        values = rated(after(defender, 0), 5, judge="random", face="down")
        assert values.scores.max() == pytest.approx(1 - value, abs=1e-6)
    assert mixed > 2
