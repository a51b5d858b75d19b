import numpy as np
import pytest
from helpers import AGENTS, aec, worked

from taran_rl.envs import read_observation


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
