import numpy as np
import pytest
from helpers import AGENTS, aec, worked
from plain_taran import PlainTaran

from taran_rl.envs import read_observation


@pytest.mark.parametrize("face", ["up", "down"])
@pytest.mark.parametrize("game", worked("taran.jsonl"))
def test_taran_replays_move_for_move(game, face):
    env = aec(face=face, **game["rules"])
    env.reset(options={key: game[key] for key in ("deck", "trump", "attacker")})
    for move in game["moves"]:
        agent = AGENTS[move["player"]]
        assert env.agent_selection == agent
        assert not env.terminations[agent]
        assert np.flatnonzero(env.observe(agent)["action_mask"]).tolist() == move["legal"]
        env.step(move["action"])
        view = read_observation(env.observe(agent), face=face, **game["rules"])
        assert list(view.attack or view.history[-1].mine) == [(r, s == game["trump"]) for r, s in move["cards"]]
    assert all(env.terminations.values())
    assert [env.infos[agent]["tricks"] for agent in AGENTS] == game["tricks"]
    assert [env.rewards[agent] for agent in AGENTS] == [game["reward"], -game["reward"]]


@pytest.mark.parametrize("game", worked("group.jsonl"))
def test_a_group_replays_move_for_move(game):
    env = aec("group", **game["rules"])
    env.reset(options=game)
    for move in game["moves"]:
        agent = f"player_{move['player']}"
        assert (env.agent_selection, env.terminations[agent]) == (agent, False)
        assert np.flatnonzero(env.observe(agent)["action_mask"]).tolist() == move["legal"]
        env.step(move["action"])
        plays_by_trick = read_observation(env.observe(agent), "group", **game["rules"]).plays_by_trick
        mine = [trick.plays[0] for trick in plays_by_trick if trick.plays[0]][-1]
        assert list(mine) == [(rank, suit == game["trump"]) for rank, suit in move["cards"]]
    assert all(env.terminations.values())
    assert [info["tricks"] for info in env.infos.values()] == game["tricks"]
    assert list(env.rewards.values()) == pytest.approx(game["rewards"], abs=1e-12)


@pytest.mark.parametrize("game", worked("group.jsonl"))
def test_the_plain_rules_replay_a_group_too(game):
    plain = PlainTaran(game["deck"], game["trump"], game["attacker"], game.get("lots", ()), **game["rules"])
    for move in game["moves"]:
        assert (plain.player, plain.legal()) == (move["player"], move["legal"])
        assert plain.step(move["action"]) == [tuple(card) for card in move["cards"]]
    assert (plain.over, plain.tricks, plain.rewards()) == (True, game["tricks"], pytest.approx(game["rewards"]))
