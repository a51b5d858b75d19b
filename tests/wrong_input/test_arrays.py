"""Whatever arrays an agent is given, it answers with a distribution over the mask or raises ValueError.

`make test-bounds` runs this folder with every index checked, the lanes' too.
"""

import contextlib
import functools

import numpy as np
import pytest
from helpers import DATA, decks, positions, seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from taran_rl.agents import load, strategy
from taran_rl.envs import Card, View, action_for, read_observation, strength

STORED = DATA / "stored" / "v1"
SMALL = {"ranks": 2, "suits": 9}
AGENTS = {name: (name, {}) for name in ("random", "highest", "thrifty", "bait", "counter", "search-8", "champion")}
AGENTS |= {name: (STORED / name, {}) for name in ("plays", "mlp", "local-response")}
AGENTS |= {name: (STORED / name, SMALL) for name in ("solution", "response")}
AGENTS |= {
    **{
        f"{name} {game}": (name, {"game": game})
        for name in ("counter", "search-2", "champion")
        for game in ("blind", "group")
    },
    "greedy": ("champion@greedy", {"game": "mini"}),
    "strategy": (strategy(lambda view: max(view.plays, key=lambda play: strength(view.kept(play)))), {}),
}
every_agent = pytest.mark.parametrize("name", AGENTS)


@functools.cache
def set_up(name):
    spec, setting = AGENTS[name]
    return load(spec, **setting), *positions(count=24, **setting)


def assert_distribution(probabilities, masks):
    assert (probabilities >= 0).all()
    assert not probabilities[masks == 0].any()
    assert probabilities.sum(axis=1) == pytest.approx(1.0 * masks.any(axis=1), abs=1e-4)


def damaged(observations, rng):
    """Within [0, 1], and so past the checks, but from no game."""
    share = rng.choice([0.02, 0.2, 1.0], (len(observations), 1))
    fills = rng.choice([0.0, 1.0, np.nan], observations.shape, p=rng.dirichlet([0.3, 0.3, 0.3]))
    junk = np.where(np.isnan(fills), rng.random(observations.shape), fills)
    return np.where(rng.random(observations.shape) < share, junk, observations)


@every_agent
@pytest.mark.parametrize("clipped", [True, False])
def test_noise_changes_no_move(name, clipped):
    agent, observations, masks = set_up(name)
    noisy = observations + np.random.default_rng(0).uniform(-1e-6, 1e-6, observations.shape)
    assert np.allclose(agent(noisy.clip(0, 1) if clipped else noisy, masks), agent(observations, masks), atol=1e-3)


@every_agent
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda o, m: (o * 255, m), "run from 0 to 255"),
        (lambda o, m: (o - 0.5, m), "run from -0.5"),
        (lambda o, m: (np.where(o == 1, np.nan, o), m), "hold NaN"),
        (lambda o, m: (np.where(o == 1, np.inf, o), m), "to inf"),
        (lambda o, m: (o[:, :64], m), "takes observations"),
        (lambda o, m: (o[0], m[0]), "takes observations"),
        (lambda o, m: (o, m[:, :5]), "takes masks"),
        (lambda o, m: (o, m[1:]), "takes masks"),
        (lambda o, m: (o, m * 256.0), "other values"),
        (lambda o, m: (o, m - 1), "other values"),
        (lambda o, m: ({"observation": o}, m), "array of numbers"),
        (lambda o, m: (o, None), "array of numbers"),
    ],
)
def test_arrays_that_would_be_misread_are_refused(name, change, message):
    agent, *seen = set_up(name)
    with pytest.raises(ValueError, match=message):
        agent(*change(*seen))


@every_agent
def test_a_masked_favourite_leaves_a_distribution_over_the_rest(name):
    agent, observations, masks = set_up(name)
    masks = masks.copy()
    for _ in range(3):
        masks[np.arange(len(masks)), agent(observations, masks).argmax(axis=1)] = 0
        assert_distribution(agent(observations, masks), masks)


@every_agent
@given(seeds)
def test_positions_from_no_game_and_any_masks(name, seed):
    (agent, observations, masks), rng = set_up(name), np.random.default_rng(seed)
    masks = rng.random(masks.shape) < rng.random((len(masks), 1))
    rows = slice(3 if name == "local-response" else None)  # it is slow
    try:
        probabilities = agent(damaged(observations, rng)[rows], masks[rows])
    except ValueError:
        assert name in ("strategy", "local-response")  # they alone notice a history that cannot be
    else:
        assert_distribution(probabilities, masks[rows])


@pytest.mark.parametrize("name", ["bait", "counter", "search-2"])
@settings(max_examples=25)
@given(decks | st.sampled_from([(120, 1), (1, 120), (3, 40), (2, 6)]), seeds)
def test_the_same_on_any_deck(name, deck, seed):
    rules = {"ranks": deck[0], "suits": deck[1], "next_attacker": "lot"}
    observations, masks = positions(count=6, **rules)
    agent = load(name, **rules)
    assert_distribution(agent(observations, masks), masks)
    assert_distribution(agent(damaged(observations, np.random.default_rng(seed)), masks), masks)


any_array = arrays.arrays(
    st.sampled_from(["f2", "f4", ">f4", "f8", "i1", "u8", "?", "c8", "U1", "M8[s]"]),
    st.sampled_from([(), (0,), (20,), (127,), (0, 127), (0, 20), (2, 20), (2, 127), (2, 127, 1), (127, 2)]),
)


@pytest.mark.parametrize("name", ["random", "counter", "champion", "strategy"])
@settings(max_examples=40)
@given(any_array | st.none(), any_array | st.none())
def test_any_shape_and_type(name, observations, masks):
    agent, *sound = set_up(name)
    seen = [fine[:2] if given is None else given for fine, given in zip(sound, (observations, masks), strict=True)]
    with contextlib.suppress(ValueError):
        assert_distribution(agent(*seen), seen[1])


@settings(max_examples=60)
@given(any_array | seeds.map(lambda seed: damaged(set_up("bait")[1], np.random.default_rng(seed))[seed % 24]))
def test_reading_any_array(observation):
    with contextlib.suppress(ValueError):
        assert isinstance(read_observation(observation), View)


@pytest.mark.parametrize(
    "card", [Card(0), Card(-1), Card(2**70), Card(1.5), Card("4"), Card(None), Card(4, 7), (4, False, 0), 4, np.ones(2)]
)
def test_what_is_no_card_is_refused(card):
    hand = [Card(rank) for rank in range(1, 7)]
    calls = (lambda: strength([card, *hand[:2]]), lambda: action_for([card, *hand[:5]], hand[:3]))
    for call in calls:
        with pytest.raises(ValueError, match="Cards"):
            call()


def test_the_empty_reserve_of_the_last_trick_is_the_weakest():
    assert strength(()) < strength([Card(1), Card(1), Card(2)])
