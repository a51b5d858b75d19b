"""An agent's decisions as arrays, and their file."""

import json

import numpy as np
import pytest
from helpers import DATA

from taran_rl.agents import load
from taran_rl.envs import action_for, read_observation
from taran_rl.eval import collect, read_decisions

ARRAYS = ("observations", "masks", "probabilities", "actions", "rewards", "games", "seats")
PARTNERS = {"game": "group", "players": 4, "partners": True}


def assert_same(one, other):
    assert repr(one) == repr(other)
    assert all(np.array_equal(getattr(one, name), getattr(other, name)) for name in ARRAYS)


@pytest.mark.parametrize("rules", [{"game": "taran"}, {"game": "blind"}, {"game": "group"}, PARTNERS])
def test_rows_are_the_first_agents_moves_in_order(rules):
    data = collect("thrifty", "random", 41, **rules)
    assert np.array_equal(np.unique(data.games), np.arange(41))
    assert (np.diff(data.games) >= 0).all()
    assert np.allclose(load("thrifty", **rules)(data.observations, data.masks), data.probabilities)
    assert (data.probabilities[np.arange(len(data)), data.actions] > 0).all()
    openings = set()
    for number in range(41):
        rows = np.flatnonzero(data.games == number)
        assert len(set(data.seats[rows])) == 1 + ("partners" in rules)
        assert len(set(data.rewards[rows])) == 1
        rows = rows[data.seats[rows] == data.seats[rows[0]]]
        views = [read_observation(data.observations[row], **rules) for row in rows]
        plays = [action_for(view.hand, trick.mine) for view, trick in zip(views, views[-1].history, strict=False)]
        assert plays == data.actions[rows[:-1]].tolist()
        openings.add((views[0].hand, views[1].hand))
    assert len(openings) == 41


def test_rewards_are_those_of_the_game():
    data = collect("random", "random", 70, finish="deck")
    for row in range(5, len(data), 6):
        view = read_observation(data.observations[row], finish="deck")
        if view.defending:
            assert data.rewards[row] == np.sign(view.tricks + view.wins(view.hand) - 3)
    assert set(data.rewards) == {-1, 0, 1}


def test_a_partners_moves_are_left_out():
    data = collect("bait", "random", 9, partner="highest", finish="deck", **PARTNERS)
    assert (len(data), set(data.seats), data.partner) == (54, {0, 1}, "highest")


@pytest.mark.slow
def test_workers_change_nothing():
    assert_same(collect("random", "bait", 300, workers=2), collect("random", "bait", 300))


def test_what_cannot_be_collected_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="no decisions"):
        collect("random", "random", game="war")
    monkeypatch.setattr("os.sysconf", lambda _: 2**15, raising=False)  # a machine of 1 GB
    with pytest.raises(ValueError, match="more memory than there is"):
        collect("random", "random", 10**6)


def test_a_file_is_read_back_and_never_overwritten(tmp_path):
    data, path = collect("random", "bait", 5, game="group", seed=4), tmp_path / "new" / "data.npz"
    data.save(path)
    with pytest.raises(ValueError, match="already exists"):
        collect("bait", "bait", 1).save(path)
    assert_same(read_decisions(path), data)
    assert list(path.parent.iterdir()) == [path]


def test_the_stored_file_still_opens():
    """Never write it again."""
    assert_same(read_decisions(DATA / "stored" / "v2" / "decisions.npz"), collect("thrifty", "random", 3))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"about": json.dumps({"format": "taran-decisions", "version": 2})}, "format version 2"),
        ({"rewards": np.zeros(1, np.float32)}, "rewards must be float32 with shape"),
        ({"actions": np.array([{}])}, "damaged"),
        (None, "not an .npz file"),
    ],
)
def test_damage_is_named(tmp_path, change, words):
    stored, path = DATA / "stored" / "v2" / "decisions.npz", tmp_path / "data.npz"
    if change:
        with np.load(stored) as arrays:
            np.savez(path, **dict(arrays) | change)
    else:
        path.write_bytes(stored.read_bytes()[:-30])
    with pytest.raises(ValueError, match=words):
        read_decisions(path)
