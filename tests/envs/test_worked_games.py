import json

import numpy as np
import pytest
from helpers import AGENTS, DATA, aec

from taran_rl.envs import read_observation

ENDS = {"all_cards": 1, "short": 2, "both_short": 3, "round_limit": 4}


def worked(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


@pytest.mark.parametrize("game", worked("taran.jsonl"))
def test_taran_replays_move_for_move(game):
    env = aec(**game["rules"])
    env.reset(options={key: game[key] for key in ("deck", "trump", "attacker")})
    for move in game["moves"]:
        agent = AGENTS[move["player"]]
        assert env.agent_selection == agent
        assert not env.terminations[agent]
        assert np.flatnonzero(env.observe(agent)["action_mask"]).tolist() == move["legal"]
        env.step(move["action"])
        view = read_observation(env.observe(agent), **game["rules"])
        assert list(view.attack or view.history[-1].mine) == [(r, s == game["trump"]) for r, s in move["cards"]]
    assert all(env.terminations.values())
    assert [env.infos[agent]["tricks"] for agent in AGENTS] == game["tricks"]
    assert [env.rewards[agent] for agent in AGENTS] == [game["reward"], -game["reward"]]


@pytest.mark.parametrize("game", worked("war.jsonl"))
def test_war_replays(game):
    env = aec("war", **game["rules"])
    env.reset(options={"deck": game["deck"]})
    while not env.terminations["player_0"]:
        env.step(0)
    assert not any(env.truncations.values())
    assert env.rewards["player_0"] == game["reward"]
    for agent, cards in zip(AGENTS, game["cards"], strict=True):
        expected = {key: game[key] for key in ("round", "wars", "ties")} | {"cards": cards, "end": ENDS[game["end"]]}
        assert env.infos[agent] == expected
