"""A program written against release 0.1.0 gets the same results, and finds the same names."""

import json

import gymnasium
import numpy as np
import pytest
import release
from gymnasium.envs.registration import EnvSpec
from helpers import DATA, IDS, positions
from sb3_contrib import MaskablePPO

from taran_rl.agents import PlayScoringPolicy, from_sb3

PINNED = DATA / "release"


def pinned(name):
    return json.loads((PINNED / f"{name}.json").read_text())


@pytest.mark.parametrize("setting", release.SETTINGS)
@pytest.mark.parametrize("view", release.VIEWS)
def test_seeded_output_is_unchanged(view, setting):
    assert release.view_digest(view, setting) == pinned("views")[f"{view} {setting}"]


@pytest.mark.parametrize(("name", "setting"), release.AGENT_CASES)
def test_built_in_agents_make_the_same_moves(name, setting):
    assert release.agent_digest(name, setting) == pinned("agents")[f"{name} {setting}"]


def test_every_call_still_means_the_same():
    today = release.public_names()
    for name, released in pinned("names").items():
        parameters = today[name]
        positional = [parameter for parameter in released if parameter[1] == "POSITIONAL_OR_KEYWORD"]
        assert parameters[: len(positional)] == positional, name
        assert [parameter for parameter in released if parameter not in parameters] == [], name
        added = [parameter for parameter in parameters if parameter not in released]
        assert all(default is not None or kind.startswith("VAR_") for _, kind, default in added), name


def test_every_flag_still_means_the_same():
    today, released = release.command_flags(), pinned("flags")
    for flag, was in released.items():
        assert today[flag]["form"] == was["form"], flag
        assert today[flag]["choices"] is None or set(was["choices"]) <= set(today[flag]["choices"]), flag
    commands = {flag.split()[0] for flag in released}
    added = [flag for flag in today.keys() - released.keys() if flag.split()[0] in commands]
    assert [flag for flag in added if today[flag]["form"][2]] == []  # none is required


def test_an_sb3_zip_of_the_play_scoring_policy_loads():
    model = MaskablePPO.load(PINNED / "play_scoring.zip")
    assert type(model.policy) is PlayScoringPolicy
    assert np.allclose(from_sb3(model)(*positions("mini", 4)), pinned("play_scoring"), atol=1e-5)


def test_a_saved_gymnasium_spec_makes_its_envs():
    spec = EnvSpec.from_json((PINNED / "env_spec.json").read_text())
    options = {"opponent": "bait", "tie": "defender"}
    assert np.array_equal(
        gymnasium.make(spec).reset(seed=0)[0], gymnasium.make(IDS["taran"], **options).reset(seed=0)[0]
    )
    saved, fresh = gymnasium.make_vec(spec, 3), gymnasium.make_vec(IDS["taran"], 3, **options)
    assert np.array_equal(saved.reset(seed=0)[0], fresh.reset(seed=0)[0])
