"""The gap, its parts and their intervals."""

import numpy as np
import pytest
from helpers import label
from historian import Historian

from taran_rl.agents import load
from taran_rl.envs import observation_slices
from taran_rl.eval import explain, match

SETTINGS = [
    {"game": "taran"},
    {"game": "mini", "finish": "deck", "next_attacker": "lot", "tie": "defender"},
    {"game": "blind"},
    {"game": "blind_mini"},
    {"game": "group"},
    {"game": "group", "players": 4, "partners": True},
    {"game": "group", "players": 6, "partners": True, "next_attacker": "alternate"},
    {"game": "taran", "ranks": 1, "suits": 12},
]


@pytest.fixture(autouse=True)
def _no_costliest_moves(monkeypatch):
    monkeypatch.setattr("taran_rl.eval._explaining.explaining.costliest_moves", lambda *_: ())


def with_fault(agent, trick, role, **setting):
    """It plays its lowest cards in one trick and role."""
    slices = observation_slices(**setting)
    tricks = slices["attacked"].stop - slices["attacked"].start

    def faulty(observations, masks):
        probabilities = agent(observations, masks)
        done = np.rint(observations[:, slices["tricks"]].sum(axis=1) * tricks)
        defending = observations[:, slices["turn"]][:, 1] == 1
        probabilities[(done == trick - 1) & (defending == (role == "defence"))] = np.eye(20)[0]
        return probabilities

    return faulty


@pytest.mark.parametrize("setting", SETTINGS, ids=label)
def test_the_parts_add_up_to_the_gap_which_is_that_of_the_match(setting):
    result = explain("random", "thrifty", 100, seed=3, **setting)
    played = match("random", "thrifty", 100, seed=3, **setting)
    assert (result.games, result.par) == (played.games, played.par)
    assert result.gap == pytest.approx(played.score - played.par, abs=1e-12)
    assert sum(part.gap for part in result.parts) == pytest.approx(result.gap, abs=1e-12)
    assert all(part.interval[0] <= part.gap <= part.interval[1] for part in (result, *result.parts, *result.habits))


@pytest.mark.parametrize("setting", SETTINGS[::2], ids=label)
def test_an_agent_that_samples_gets_nothing_against_itself(setting):
    result = explain("random", "random", 60, **setting)
    assert {(part.gap, part.interval) for part in (result, *result.parts)} == {(0, (0, 0))}
    assert result.habits == ()


def test_a_copy_gets_nothing_too_but_few_games_do_not_make_that_certain():
    result = explain(lambda _, masks: masks / masks.sum(axis=1, keepdims=True), "random", 60)
    assert {part.gap for part in result.parts} == {0}
    assert result.interval[0] < -0.01


def test_each_tricks_part_is_what_leaving_it_to_the_agent_changes():
    """Worked out by matches alone: the agent hands over to the judge after ever more of its moves."""
    agent, judge, slices = load("highest"), load("thrifty"), observation_slices()

    def handing_over_at(trick):
        def mixed(observations, masks):
            done = np.rint(observations[:, slices["tricks"]].sum(axis=1) * 6)
            return np.where(done[:, None] < trick, agent(observations, masks), judge(observations, masks))

        return match(mixed, "thrifty", 200).score

    by_trick = np.reshape([part.gap for part in explain("highest", "thrifty", 200).parts], (6, 2)).sum(axis=1)
    assert by_trick == pytest.approx(np.diff([handing_over_at(trick) for trick in range(7)]), abs=1e-12)
    assert np.count_nonzero(by_trick) >= 4


@pytest.mark.parametrize(
    ("good", "trick", "role", "setting"),
    [
        ("counter", 3, "defence", SETTINGS[0]),
        ("counter", 5, "attack", SETTINGS[0]),
        pytest.param("champion", 3, "defence", SETTINGS[4], marks=pytest.mark.slow),
        pytest.param("champion", 4, "attack", SETTINGS[0], marks=pytest.mark.slow),
        pytest.param("champion", 2, "defence", SETTINGS[3], marks=pytest.mark.slow),
        pytest.param("champion", 3, "defence", SETTINGS[5], marks=pytest.mark.slow),
    ],
)
def test_a_planted_fault_is_found_there_and_nowhere_else(good, trick, role, setting):
    result = explain(with_fault(load(good, **setting), trick, role, **setting), good, 2000, **setting)
    (found,) = (part for part in result.parts if part.gap or part.moves)
    assert (found.trick, found.role, found.gap) == (trick, role, result.gap)
    assert found.interval[1] < 0


def test_the_cost_of_sampling_is_the_difference_from_greedy_play():
    result = explain("random", "thrifty", 200)
    sampled, greedy = (match(agent, "thrifty", 200).score for agent in ("random", "random@greedy"))
    assert result.sampling.gap == pytest.approx(sampled - greedy, abs=1e-12)
    assert sampled != greedy
    assert explain("bait", "thrifty", 20).sampling is None


def test_an_agent_with_memory_is_explained_and_cannot_judge():
    assert explain(Historian(), "thrifty", 60).gap == pytest.approx(match(Historian(), "thrifty", 60).score - 0.5)
    with pytest.raises(ValueError, match="the judge Historian has memory"):
        explain("thrifty", Historian(), 60)


@pytest.mark.slow
def test_the_default_reaches_its_precision_and_agrees_with_a_long_match_of_other_deals():
    result, played = explain("bait", "thrifty"), match("bait", "thrifty", 4_000_000, seed=1)
    assert 0.0019 < result.margin <= 0.002
    assert result.gap == pytest.approx(played.score - 0.5, abs=0.003)


@pytest.mark.slow
def test_intervals_cover_at_their_stated_rate():
    def figures(result):
        return [result, result.sampling, *result.parts[:-2]]

    truths = [figure.gap for figure in figures(explain("random", "bait", 200_000, seed=1000))]
    tries = [figures(explain("random", "bait", 600, seed=seed)) for seed in range(200)]
    lows, highs = np.moveaxis([[figure.interval for figure in each] for each in tries], -1, 0)
    covered = ((lows <= truths) & (truths <= highs)).mean(axis=0)
    assert covered.min() >= 0.91
    assert 0.94 <= covered.mean() <= 0.985


@pytest.mark.slow
def test_workers_change_nothing():
    assert explain("random", "thrifty", 500, workers=2) == explain("random", "thrifty", 500)
