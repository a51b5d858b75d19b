import collections

import numpy as np
import pytest
from helpers import aec, any_legal, positions, seeds
from hypothesis import given
from scipy.stats import chisquare

from taran_rl.envs import make_batch, observation_slices, read_observation, sample_games

SETTINGS = [
    {"game": "taran"},
    {"game": "mini", "next_attacker": "lot", "tie": "defender", "finish": "deck"},
    {"game": "taran", "ranks": 2, "suits": 6},
    {"game": "blind", "next_attacker": "alternate"},
    {"game": "blind_mini", "next_attacker": "lot"},
    {"game": "group", "next_attacker": "lot"},
    {"game": "group", "players": 6, "partners": True},
]


def seats_of(setting):
    return setting.get("players", 3) if setting["game"] == "group" else 2


def play_on(batch, moves):
    """Returns all that was seen."""
    seen = []
    for _ in range(moves):
        seen += [*batch.observe(), batch.state(), *batch.step(np.zeros(batch.size, int))]
    return seen


@pytest.mark.parametrize("setting", [*SETTINGS, {"game": "war"}], ids=str)
def test_states_and_seats_are_those_of_the_aec_view(setting):
    batch, env, rng = make_batch(size=3, seed=5, autoreset=False, **setting), aec(**setting), np.random.default_rng(0)
    env.reset(seed=5)
    for _ in range(60):
        assert np.array_equal(batch.state()[0], env.state())
        for seat, agent in enumerate(env.possible_agents):
            observations, masks, players = batch.observe(seat=seat)
            assert all(map(np.array_equal, (observations[0], masks[0]), env.observe(agent).values()))
            assert env.possible_agents[players[0]] == env.agent_selection
        if any(env.terminations.values()):
            break
        actions = any_legal(batch.observe()[1], rng)
        batch.step(actions), env.step(actions[0])


@pytest.mark.parametrize("game", ["taran", "group", "war"])
@pytest.mark.parametrize("autoreset", [True, False])
def test_a_taken_batch_goes_on_as_its_source_and_shares_nothing(game, autoreset):
    source, rows = make_batch(game, 6, seed=0, autoreset=autoreset), [4, 0, 4, 5]
    play_on(source, 5)
    before, taken = source.state(), source.take(rows)
    branched = play_on(taken, 25)
    assert (taken.size, np.array_equal(source.state(), before)) == (4, True)
    assert all(np.array_equal(part, whole[rows]) for part, whole in zip(branched, play_on(source, 25), strict=True))
    assert np.array_equal(source.take(np.arange(6) > 3).state(), source.state()[4:])


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_every_sampled_game_gives_back_its_observation_and_plays_to_the_end(setting):
    batch, rng, finished = make_batch(size=20, seed=1, autoreset=False, **setting), np.random.default_rng(0), False
    stages = []
    while True:
        stages += [batch.observe(seat=seat)[:2] for seat in range(seats_of(setting))]
        if np.all(finished):
            break
        _, finished = batch.step(any_legal(batch.observe()[1], rng))
    observations, masks = map(np.concatenate, zip(*stages, strict=True))
    worlds = sample_games(observations, 2, seed=0, **setting)
    assert np.array_equal(worlds.observe(seat=0)[0], observations.repeat(2, axis=0))
    assert np.array_equal(worlds.observe(seat=0)[1], masks.repeat(2, axis=0))
    for _ in range(len(stages) // seats_of(setting) + 6 * seats_of(setting)):
        _, finished = worlds.step(any_legal(worlds.observe()[1], rng))
    assert finished.all()
    sample_games(worlds.observe(seat=1)[0], 1, **setting)  # which only a game of a whole deck passes


@pytest.mark.parametrize(("game", "moves"), [("taran", 4), ("taran", 5), ("blind", 5), ("group", 7)])
def test_the_hidden_cards_are_uniform(game, moves):
    batch = make_batch(game, 1, seed=2, finish="deck")
    for _ in range(moves):
        batch.step([0])
    observation = batch.observe()[0]
    unseen = collections.Counter(2 * rank + trump for rank, trump in read_observation(observation[0], game).unseen)
    worlds = sample_games(observation, 20_000, game, seed=0, finish="deck")
    slices, size = observation_slices(game), observation.shape[1]
    others = [worlds.observe(seat=seat)[0] for seat in range(1, seats_of({"game": game}))]
    places = [other[:, slices["hand"]] for other in others] + list(
        worlds.state()[:, size * (len(others) + 1) :].T[:, :, None]
    )
    if game == "blind":
        places.append(others[0][:, slices["attack"]])
    kinds = [np.rint(19 * place).astype(int) for place in places]
    assert (np.sort(np.hstack(kinds))[:, -unseen.total() :] == sorted(unseen.elements())).all()
    for drawn in (place[place > 0] for place in kinds if place.any()):
        expected = np.array(list(unseen.values())) * len(drawn) / unseen.total()
        assert chisquare(np.bincount(drawn, minlength=20)[list(unseen)], expected).pvalue > 1e-4


def test_the_lots_to_come_and_the_seed():
    observation = make_batch("taran", 1, seed=0, next_attacker="lot").observe()[0]
    one, again, other = (sample_games(observation, 2000, seed=seed, next_attacker="lot") for seed in (0, 0, 1))
    assert (np.array_equal(one.state(), again.state()), np.array_equal(one.state(), other.state())) == (True, False)
    play_on(one, 2)
    assert one.observe()[2].mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("setting", [SETTINGS[0], SETTINGS[3], SETTINGS[5]], ids=str)
@given(seeds)
def test_an_observation_with_any_number_changed_is_refused_or_given_back(setting, seed):
    rng, refused = np.random.default_rng(seed), 0
    for observation in positions(count=12, **setting)[0]:
        changed = observation.copy()
        columns = rng.integers(len(changed), size=rng.choice([1, 3, 200]))
        changed[columns] = rng.choice([*np.unique(observation), 1], len(columns))
        try:
            assert np.allclose(sample_games([changed], 2, **setting).observe(seat=0)[0], changed, atol=2e-3)
        except ValueError as error:
            refused += "gives observation 0" in str(error)
    assert refused


def test_bad_input_is_named():
    batch = make_batch("taran", 3, seed=0)
    observations = batch.observe()[0]
    five_nines = observations.copy()
    five_nines[1, :6] = np.array([2, 18, 18, 18, 18, 18]) / 19
    calls = {
        "row 3 is out of range": lambda: batch.take([0, 3]),
        "row -1 is out of range": lambda: batch.take([-1]),
        "rows must list": lambda: batch.take([0.5]),
        "number of rows must be": lambda: batch.take([]),
        "seat must be a whole number from 0 to 1": lambda: batch.observe(seat=2),
        "gives observation 1: its hand_pairs": lambda: sample_games(five_nines, 1),
        "takes observations": lambda: sample_games(observations, 1, "mini"),
        "sample_games cannot handle the game war": lambda: sample_games(np.zeros((1, 8)), 1, "war"),
        "observations × count must be": lambda: sample_games(observations, 2**24),
    }
    for message, call in calls.items():
        with pytest.raises(ValueError, match=message):
            call()


def test_the_states_of_a_large_batch_are_those_of_its_games():
    batch, rows = make_batch("taran", 600, seed=0), [0, 255, 256, 599]
    assert np.array_equal(batch.state()[rows], batch.take(rows).state())
