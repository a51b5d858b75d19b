"""Training in the blind games and in a group."""

import json

import numpy as np
import pytest
from helpers import TINY_RUN

from taran_rl.train import train
from taran_rl.train._ppo.learner import Learner
from taran_rl.train._settings.config import TrainConfig

RUN = TINY_RUN | {"network": "mlp", "eval_opponents": ["bait"], "snapshot_every": 256, "snapshots": 2}
PARTNERS = {"game": "group", "rules": {"players": 4, "partners": True}}
GAMES = {"blind": {"game": "blind"}, "blind_mini": {"game": "blind_mini"}, "group": {"game": "group"}}
CASES = {
    f"{name}-{opponent}": game | {"opponent": opponent}
    for name, game in (GAMES | {"partners": PARTNERS}).items()
    for opponent in (None, "self", "league")
} | {"mixed partners": PARTNERS | {"opponent": "league", "partner": {"thrifty": 1, "self": 2, "bait": 1}}}


@pytest.mark.parametrize("case", CASES)
def test_an_extended_run_is_the_longer_run(case, tmp_path):
    whole, parts = tmp_path / "whole", tmp_path / "parts"
    train(whole, **RUN | CASES[case])
    train(parts, **RUN | CASES[case] | {"steps": 512})
    train(parts, resume=True, steps=RUN["steps"])
    for name in ("checkpoint.safetensors", "resume.safetensors", "curve.json", "run.json"):
        assert (whole / name).read_bytes() == (parts / name).read_bytes(), name


def test_the_partner_is_the_learner_and_the_league_credits_only_opponents():
    learner = Learner(TrainConfig(**RUN | PARTNERS, opponent="league"))
    assert learner._games.partners.policies == [learner._play_as_now]
    learner.league.count(np.array([[2, 0, 3]]), np.array([1.0]))
    assert learner.league.state()["results"][:, 1].tolist() == [0, 0, 1, 1, 0, 0, 0]


def test_a_partner_that_is_a_function_plays_and_is_given_again(tmp_path):
    asked = []

    def mate(observations, masks):
        asked.append(len(masks))
        return masks / masks.sum(axis=1, keepdims=True)

    train(tmp_path, **RUN | PARTNERS | {"steps": 256}, partner=mate)
    with pytest.raises(ValueError, match="pass the same partner= again"):
        train(tmp_path, resume=True, steps=512)
    with pytest.raises(ValueError, match="partner"):
        train(tmp_path, resume=True, steps=512, partner="bait")
    asked.clear()
    assert train(tmp_path, resume=True, steps=512, partner=mate).steps == 512
    assert sum(asked) >= 256 - RUN["n_envs"]


def test_the_command_takes_a_partner_only_where_there_is_one(taran, tmp_path):
    (tmp_path / "tiny.toml").write_text('n_envs = 32\nn_steps = 8\nsteps = 256\neval_every = 0\nnetwork = "mlp"')
    command = "train", "--out", "run", "--config", "tiny.toml", "--game", "group", "--rule", "players=4"
    assert "nobody has a partner" in taran.error(*command, "--partner", "bait")
    assert "made of opponents" in taran.error(*command, "--rule", "partners=true", "--partner", "league")
    taran.text(*command, "--rule", "partners=true", "--partner", "bait")
    assert json.loads((tmp_path / "run/run.json").read_text())["config"]["partner"] == "bait"
