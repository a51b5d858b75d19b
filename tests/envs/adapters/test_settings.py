"""A setting that is changed on a one-seat view takes effect, or is refused."""

import copy

import gymnasium
import numpy as np
import pytest
from helpers import IDS
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from taran_rl.train import make_vec_env

RULES = {"finish": "deck"}  # so that every game lasts six steps


class Counting:
    """Plays action 0, and counts its moves."""

    moves = 0

    def __call__(self, observations, masks):
        self.moves += len(masks)
        return np.eye(masks.shape[1])[np.zeros(len(masks), int)]


def single(**options):
    return gymnasium.make(IDS["taran"], **RULES, **options)


def vector(mode="vector_entry_point", **options):
    return gymnasium.make_vec(IDS["taran"], 3, mode, **RULES, **options)


def sb3(**options):
    return make_vec_env("taran", 3, **RULES, **options)


def set_attr(env, name, value):
    env.set_attr(name, value)


def through_wrappers(env, name, value):
    env.env_method("set_wrapper_attr", name, value)


WAYS = {
    "assignment": (single, setattr),
    "wrapped": (lambda **o: Monitor(single(**o)), lambda env, name, value: env.set_wrapper_attr(name, value)),
    "dummy": (lambda **o: DummyVecEnv([lambda: single(**o)]), set_attr),
    "wrapped dummy": (lambda **o: DummyVecEnv([lambda: Monitor(single(**o))]), through_wrappers),
    "sync": (lambda **o: vector("sync", **o), set_attr),
    "vector": (vector, set_attr),
    "vector assignment": (vector, setattr),
    "sb3": (sb3, set_attr),
    "sb3 assignment": (sb3, setattr),
    "sb3 method": (sb3, through_wrappers),
}
every_way = pytest.mark.parametrize(("make", "change"), WAYS.values(), ids=WAYS)


def play(env, steps, action=0):
    for _ in range(steps):
        env.step(np.full(env.num_envs, action) if hasattr(env, "num_envs") else action)


@every_way
def test_a_new_opponent_plays_from_the_next_game(make, change):
    old, new = Counting(), Counting()
    env = make(opponent=old)
    env.reset()
    change(env, "opponent", new)
    play(env, 5)
    assert (old.moves >= 5, new.moves) == (True, 0)
    play(env, 1)
    old.moves = 0
    env.reset()
    play(env, 5)
    assert (old.moves, new.moves >= 5) == (0, True)


@every_way
def test_other_settings_take_effect_or_are_refused(make, change):
    env = make()
    env.reset()
    for name, value in [
        ("tie", "defender"),
        ("game", "war"),
        ("opponent", "nobody"),
        ("on_illegal", 1),
        ("reveal", "no"),
    ]:
        with pytest.raises(ValueError, match=f"{name}|{value}"):
            change(env, name, value)
    change(env, "on_illegal", "raise")
    play(env, 5)
    with pytest.raises(ValueError, match="empty slot"):
        play(env, 1, action=7)


def test_the_hands_can_be_revealed_later():
    env = single()
    env.reset(seed=0)
    env.render_mode = "ansi"
    assert "##" in env.render()
    env.reveal = True
    assert "##" not in env.render()


def test_a_changed_mix_plays_as_if_the_env_was_made_with_it():
    mix = {"bait": 2, "random": 1, "highest": 0}
    changed, made = sb3(opponent=["thrifty", "highest"], seed=0), sb3(opponent=mix, seed=0)
    changed.opponent = mix
    assert changed.get_attr("opponent") == [mix] * 3
    changed = copy.deepcopy(changed)
    changed.reset(), made.reset()
    for _ in range(40):
        assert np.array_equal(changed.step(np.zeros(3, int))[0], made.step(np.zeros(3, int))[0])


def test_some_games_can_have_their_own_opponent_and_old_ones_are_let_go():
    rest, env = Counting(), sb3(seed=0)
    env.set_attr("opponent", rest)
    for _ in range(20):
        env.set_attr("opponent", last := Counting(), indices=-1)
        env.reset()
    rest.moves = last.moves = 0
    play(env, 60)
    assert (rest.moves, last.moves) == pytest.approx((120, 60), abs=2)
    assert env.get_attr("opponent") == [rest, rest, last]
    assert len(env._games.opponents) <= 3
    with pytest.raises(ValueError, match="all of them"):
        env.set_attr("on_illegal", "raise", indices=0)
