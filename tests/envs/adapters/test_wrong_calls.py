"""Each method of each view, with each argument wrong in many ways."""

import os

import gymnasium
import numpy as np
import pettingzoo
import pytest
import torch
from helpers import IDS, aec

from taran_rl.envs import make_batch
from taran_rl.train import make_vec_env

ID = IDS["taran"]
WRONG = [
    *(None, True, -1, 2**200, 1.5, float("nan"), "x", b"x", object(), {1}, {"x": 1}, {"seat": "x"}, {"deck": 3}),
    *([], [None], [[0], [0, 1]], ["x", "y"], [-1, -1], [{}, 3], {"reset_mask": [1, 0]}, {"trump": np.zeros(2)}),
    *(np.array(1), np.zeros(2), np.zeros((2, 2), int), np.zeros(0, int), torch.zeros(2, requires_grad=True)),
]
TURNS = ["reset seed", "reset options", "observation_space agent", "action_space agent"]
VIEWS = {
    "aec": (aec, [*TURNS, "step action", "observe agent"]),
    "parallel": (lambda **o: pettingzoo.make("parallel", ID, **o), [*TURNS, "step actions"]),
    "batch": (lambda **o: make_batch(size=2, **o), ["reset seed", "reset deals", "step actions"]),
    "single": (lambda **o: gymnasium.make(ID, **o), ["reset seed", "reset options", "step action"]),
    "vector": (
        lambda **o: gymnasium.make_vec(ID, 2, **o),
        ["reset seed", "reset options", "step actions", "call name"],
    ),
    "sb3": (
        lambda **o: make_vec_env(n_envs=2, **o),
        [
            "seed seed",
            "set_options options",
            "step actions",
            "render mode",
            "get_attr attr_name",
            "env_method method_name",
        ],
    ),
}


@pytest.mark.filterwarnings("ignore:render")
@pytest.mark.parametrize(("view", "call"), [(view, call) for view, (_, calls) in VIEWS.items() for call in calls])
def test_a_wrong_argument_is_a_value_error_and_the_view_lives_on(view, call):
    (method, argument), env, refused = call.split(), VIEWS[view][0](), 0
    for value in WRONG:
        env.reset()
        try:
            getattr(env, method)(**{argument: value})
            env.reset()  # SB3 uses seeds and options only now
        except ValueError:
            refused += 1
            if view == "sb3":
                env.set_options()
        except AttributeError:  # as the libraries ask, for an unknown name
            assert (argument[-4:], value) == ("name", "x")
    assert refused >= len(WRONG) - 5


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("setting", ["on_illegal", "reveal", "opponent", "autoreset_mode", "idle_action", "autoreset"])
def test_a_wrong_setting_is_a_value_error(view, setting):
    for value in WRONG[2:]:
        with pytest.raises(ValueError):  # noqa: PT011 (the message differs with the value)
            VIEWS[view][0](**{setting: value})


@pytest.mark.parametrize("indices", [2, -3, "x", 1.5, [0, 5], np.zeros((2, 2), int)])
def test_wrong_indices(indices):
    with pytest.raises(ValueError, match="index of an env"):
        make_vec_env(n_envs=2).get_attr("opponent", indices)


def test_a_size_that_was_overwritten_does_not_reach_the_kernels():
    batch, vector, sb3 = (VIEWS[view][0]() for view in ("batch", "vector", "sb3"))
    vector.reset(), sb3.reset()
    batch.size = vector.num_envs = sb3.num_envs = 1
    for env in (batch, vector, sb3):
        with pytest.raises(ValueError, match="expected 2"):
            env.step([0])


@pytest.mark.parametrize(
    "make", [lambda n: make_batch(size=n), lambda n: gymnasium.make_vec(ID, n), lambda n: make_vec_env(n_envs=n)]
)
def test_more_games_than_fit_in_memory(make, monkeypatch):
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 2**16, "SC_PAGE_SIZE": 4096}.get, raising=False)
    with pytest.raises(ValueError, match=r"1,000,000 games need about [\d.]+ GB"):
        make(10**6)
    make(10**3).reset()
