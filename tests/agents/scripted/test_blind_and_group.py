"""The strong agents in the blind games and in a group."""

import hashlib
import math

import numpy as np
import pytest
from helpers import TINY_RUN, positions

from taran_rl.agents import load
from taran_rl.agents._scripted.odds import held_strike_chance
from taran_rl.envs import observation_slices
from taran_rl.eval import match
from taran_rl.train import train

GAMES = {name: {"game": name} for name in ("blind", "blind_mini", "group")}
GAMES["partners"] = {"game": "group", "players": 4, "partners": True}
BASELINES = ("random", "highest", "thrifty", "bait")
FROZEN = {
    "counter": {
        "blind": "563876d4cdd8",
        "blind_mini": "7d9db7354537",
        "group": "95211fa55b7b",
        "partners": "1cd0a0deabcb",
    },
    "search": {
        "blind": "5784a23f02f5",
        "blind_mini": "14533e14530f",
        "group": "4e47f1b959a6",
        "partners": "de9106b1c2df",
    },
    "champion-v1": {
        "blind": "b92d043c0bf7",
        "blind_mini": "b2673d06274c",
        "group": "20fd3d64ea45",
        "partners": "f680567a3f93",
    },
}
every_game = pytest.mark.parametrize("name", GAMES)


def beats(first, second, games, name):
    result = match(first, second, games, **GAMES[name])
    return result.interval[0] > result.par


@every_game
def test_counter_beats_each_baseline(name):
    assert [baseline for baseline in BASELINES if not beats("counter", baseline, 6000, name)] == []


@pytest.mark.slow
@every_game
def test_the_champion_beats_counter_and_the_baselines(name):
    assert [other for other in (*BASELINES, "counter") if not beats("champion", other, 20_000, name)] == []


@pytest.mark.slow
@every_game
def test_search_beats_thrifty(name):
    assert beats("search-32", "thrifty", 2400, name)


@pytest.mark.slow
@every_game
def test_default_training_beats_thrifty(name, tmp_path):
    rules = dict(GAMES[name])
    train(tmp_path, game=rules.pop("game"), rules=rules, eval_every=0)
    assert beats(tmp_path, "thrifty", 20_000, name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "name"), [(agent, name) for agent in ("counter", "search", "champion-v1") for name in GAMES]
)
def test_they_are_frozen(agent, name):
    probabilities = load(agent, **GAMES[name])(*positions(count=60, **GAMES[name]))
    likeliest = (probabilities >= probabilities.max(axis=1, keepdims=True) - 1e-4).argmax(axis=1)
    assert hashlib.sha256(bytes(likeliest.tolist())).hexdigest()[:12] == FROZEN[agent][name]


@pytest.mark.parametrize("agent", ["counter", "champion"])
def test_face_down_they_play_the_ending_by_one_mix_whatever_the_history(agent):
    observations, masks = positions("blind_mini")
    slices = observation_slices("blind_mini")
    ending = observations[:, slices["tricks"]].sum(axis=1) == 0.5
    scrambled = observations[ending]
    scrambled[:, slices["attacked"].start :] = scrambled[::-1, slices["attacked"].start :]
    exact = load("counter", "blind_mini")(observations[ending], masks[ending])
    assert (exact.max(axis=1) < 0.9).sum() > 5
    assert np.allclose(load(agent, "blind_mini")(scrambled, masks[ending]), exact, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "rules",
    [
        {"game": "group", "players": 6, "partners": True, "next_attacker": "lot"},
        {"game": "group", "players": 5, "ranks": 1, "suits": 30, "tie": "defender"},
        {"game": "group", "ranks": 117, "suits": 1, "finish": "deck"},
        {"game": "blind", "ranks": 2, "suits": 6, "next_attacker": "lot"},
    ],
)
def test_odd_tables(rules, tmp_path):
    options = {key: value for key, value in rules.items() if key != "game"}
    train(tmp_path, **TINY_RUN | {"eval_every": 0}, game=rules["game"], rules=options, opponent="self")
    for spec in ("counter", "search-4", tmp_path):
        policy = load(spec, **rules)  # through a lambda, every answer is checked against the mask
        assert match(lambda *both, policy=policy: policy(*both), "random", 30, **rules).games == 30


def test_exact_endings_are_for_the_blind_plays_network(tmp_path):
    for settings in ({}, {"game": "blind", "network": "mlp"}):
        with pytest.raises(ValueError, match="exact_endings is for"):
            train(tmp_path, exact_endings=True, **settings)


@pytest.mark.parametrize(("outs", "unseen"), [(2, 20), (3, 6), (4, 30), (8, 12), (12, 12), (7, 9)])
def test_the_chance_of_a_strike_in_an_unknown_hand(outs, unseen):
    ways = sum(math.comb(outs, held) * math.comb(unseen - outs, 6 - held) for held in range(3, 7))
    assert held_strike_chance(outs, unseen) == pytest.approx(ways / math.comb(unseen, 6))
