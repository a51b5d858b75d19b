import pytest
from helpers import AGENTS, aec, worked

ENDS = {"all_cards": 1, "short": 2, "both_short": 3, "round_limit": 4}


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
