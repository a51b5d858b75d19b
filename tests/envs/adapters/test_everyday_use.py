"""What real programs do to an environment, beyond the libraries' own checkers."""

import gymnasium
import numpy as np
import pytest
from helpers import IDS, aec, positions

from taran_rl.agents import load, strategy
from taran_rl.envs import make_batch, read_observation


def test_no_step_follows_an_interrupted_opponent():
    def interrupted(observations, masks):
        raise KeyboardInterrupt

    env, first = gymnasium.make(IDS["taran"], opponent=interrupted), {"seat": 0, "attacker": 0}
    for _ in range(2):  # a reset mends it
        env.reset(seed=0, options=first)
        with pytest.raises(KeyboardInterrupt):
            env.step(0)
        with pytest.raises(RuntimeError, match="call reset"):
            env.step(0)


@pytest.mark.parametrize("spec", ["random", "bait", "counter", "search-2", "champion", strategy(lambda v: v.plays[0])])
def test_an_agent_can_drive_the_vector_env_past_finished_games(spec):
    env, agent, games = gymnasium.make_vec(IDS["taran"], 8, on_illegal="raise"), load(spec), 0
    observations, info = env.reset(seed=0)
    for _ in range(14):
        probabilities = agent(observations, info["action_mask"])
        assert (probabilities * env.action_masks()).sum(axis=1) == pytest.approx(np.ones(8), abs=1e-5)
        observations, _, done, _, info = env.step(probabilities.argmax(axis=1))
        games += done.sum()
    assert games >= 16


def test_envs_share_no_metadata():
    gymnasium.make(IDS["taran"]).unwrapped.metadata["render_fps"] = 4
    assert aec("war").metadata["render_fps"] == gymnasium.make(IDS["taran"]).metadata["render_fps"] == 1


def test_a_wrapper_may_truncate_a_game():
    env = aec("war")
    env.reset(seed=0)
    env.truncations.update(dict.fromkeys(env.agents, True))
    env.step(None), env.step(None)
    assert env.agents == []


def test_gymnasiums_own_seed_is_accepted():
    env = gymnasium.make(IDS["taran"])
    seed = env.unwrapped.np_random_seed
    assert np.array_equal(env.reset(seed=seed)[0], env.reset(seed=seed)[0])


@pytest.mark.parametrize("container", [np.array, iter])
def test_deals_may_come_in_any_container(container):
    batch = make_batch(size=4)
    batch.reset(deals=container([{"attacker": seat} for seat in (0, 1, 1, 0)]))
    assert batch.observe()[2].tolist() == [0, 1, 1, 0]


def test_reading_under_the_wrong_tie_rule_is_noticed():
    observations, _ = positions("mini", tie="defender")
    with pytest.raises(ValueError, match="give its rules"):
        [read_observation(observation, "mini") for observation in observations]
