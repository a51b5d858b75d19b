"""Seeding as in CartPole, and the native vector env held to the sync one."""

import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from helpers import IDS, any_legal

ID = IDS["taran"]
both_views = pytest.mark.parametrize("make", [gymnasium.make, lambda name: gymnasium.make_vec(name, 3)])


def three_deals(env, seed=None):
    return [env.reset(seed=seed)[0].tolist(), env.reset()[0].tolist(), env.reset()[0].tolist()]


@both_views
@pytest.mark.parametrize("name", ["CartPole-v1", ID])
def test_np_random_seed_replays_unseeded_games(make, name):
    env = make(name)
    played = three_deals(env)
    assert played == three_deals(env, env.np_random_seed) != three_deals(make(name))


@both_views
@pytest.mark.parametrize("name", ["CartPole-v1", ID])
def test_a_generator_that_is_set_decides_the_games(make, name):
    env, other = make(name), make(name)
    other.reset(seed=1)
    env.np_random, other.np_random = np.random.default_rng(5), np.random.default_rng(5)
    assert three_deals(env) == three_deals(other)
    saved, played = copy.deepcopy(env.np_random), three_deals(env)
    assert played != three_deals(env)
    env.np_random = saved
    assert (three_deals(env), env.np_random_seed) == (played, -1)
    assert three_deals(env, 2) == three_deals(make(name), 2)


def test_each_game_of_a_vector_has_a_seed_that_replays_it():
    env = gymnasium.make_vec(ID, 3)
    first, seeds = env.reset()[0], env.get_attr("np_random_seed")
    assert np.array_equal(gymnasium.make(ID).reset(seed=seeds[2])[0], first[2])
    assert np.array_equal(env.reset(seed=seeds)[0], first)
    mixed = gymnasium.make_vec(ID, 3)
    first = mixed.reset(seed=[None, 7, None])[0]
    assert mixed.np_random_seed[1] == 7
    assert np.array_equal(env.reset(seed=mixed.np_random_seed)[0], first)


def assert_same(native, sync):
    *arrays, infos = native
    *sync_arrays, sync_infos = sync
    assert all(map(np.array_equal, arrays, sync_arrays))
    for key in ("tricks", "end", "seat"):
        assert np.array_equal(present := infos[f"_{key}"], sync_infos[f"_{key}"])
        assert np.array_equal(infos[key][present], sync_infos[key][present])


@pytest.mark.parametrize("mode", AutoresetMode)
def test_one_program_gives_the_same_games_on_the_sync_env(mode):
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode)
    sync = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode})
    envs, rng = (native, sync), np.random.default_rng(0)
    assert_same(*(env.reset(seed=[3, 1, 3, 9]) for env in envs))
    for step in range(40):
        actions = any_legal(np.stack(native.call("action_masks")), rng)
        assert_same(*(outcomes := [env.step(actions) for env in envs]))
        if mode is AutoresetMode.DISABLED and (done := outcomes[0][2]).any():
            assert_same(*(env.reset(options={"reset_mask": done}) for env in envs))
        if step == 9:
            mask = np.array([True, False, True, False])
            assert_same(*(env.reset(seed=[None, 5, 6, 7], options={"reset_mask": mask, "seat": 1}) for env in envs))
        if step == 15:
            for env in envs:
                env.set_attr("opponent", ["bait", "thrifty", {"highest": 1, "random": 2}, "bait"])
    assert native.np_random_seed == sync.np_random_seed == (3, 1, 6, 9)
    assert native.autoreset_mode is sync.autoreset_mode


def test_attributes_and_methods_are_those_of_the_sync_env():
    envs = [gymnasium.make_vec(ID, 2, mode, render_mode="ansi") for mode in ("vector_entry_point", "sync")]
    for env in envs:
        env.reset(seed=[1, 2])
        env.set_attr("mine", [1, 2])
        env.set_attr("ours", 3)
        env.call("set_wrapper_attr", "reveal", True)
        with pytest.raises(AttributeError):
            env.get_attr("absent")
        with pytest.raises(ValueError, match="3"):
            env.set_attr("mine", [1, 2, 3])
    for name in ("mine", "ours", "render", "render_mode", "action_space", "observation_space", "opponent", "tie"):
        assert envs[0].get_attr(name) == envs[1].get_attr(name), name


def test_without_autoreset_a_finished_game_must_be_reset():
    env = gymnasium.make_vec(ID, 2, autoreset_mode="Disabled", finish="deck")
    with pytest.raises(RuntimeError, match="reset"):
        env.reset(options={"reset_mask": np.array([True, False])})
    env.reset(seed=0)
    for _ in range(6):
        env.step([0, 0])
    with pytest.raises(RuntimeError, match="reset_mask"):
        env.step([0, 0])


def test_a_masked_reset_with_one_seed_deals_what_a_whole_one_would():
    env = gymnasium.make_vec(ID, 3)
    whole, before = env.reset(seed=1)[0], env.reset(seed=2)[0]
    after = env.reset(seed=1, options={"reset_mask": np.array([False, False, True])})[0]
    assert np.array_equal(after, [*before[:2], whole[2]])


@pytest.mark.slow
def test_the_long_id_needs_no_import_in_a_new_process():
    program = f"import gymnasium; print(gymnasium.make('taran_rl.envs:{ID}').action_space)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "Discrete(20)"
