"""In the parallel view of a blind game, one step is a whole trick."""

import numpy as np
import pettingzoo
import pytest
from helpers import AGENTS, ALL_IDS, aec


def parallel(game="blind", **options):
    return pettingzoo.make("parallel", ALL_IDS[game], **options)


def at_the_last_trick(**options):
    env = parallel("blind_mini", finish="deck", **options)
    env.reset(seed=0)
    for _ in range(3):
        observations, *_ = env.step(dict.fromkeys(AGENTS, 0))
    return env, observations


@pytest.mark.parametrize("game", ["blind", "blind_mini"])
@pytest.mark.parametrize("seed", range(5))
def test_it_is_the_turn_based_game(game, seed):
    together, turns, rng = parallel(game), aec(game), np.random.default_rng(seed)
    observations, _ = together.reset(seed=seed)
    turns.reset(seed=seed)
    while together.agents:
        actions = {agent: rng.choice(observations[agent]["action_mask"].nonzero()[0]) for agent in AGENTS}
        for _ in AGENTS:
            mover = turns.agent_selection
            np.testing.assert_equal(observations[mover], turns.observe(mover))
            turns.step(actions[mover])
        observations, rewards, terminations, _, infos = together.step(actions)
        assert (rewards, terminations, infos) == (turns.rewards, turns.terminations, turns.infos)
    np.testing.assert_equal(observations, {agent: turns.observe(agent) for agent in AGENTS})


@pytest.mark.parametrize("culprit", AGENTS)
def test_a_refused_step_moves_nothing(culprit):
    env, _ = at_the_last_trick(on_illegal="raise")
    before = env.state()
    lawful = dict.fromkeys(AGENTS, 0)
    for actions, words in [
        (lawful | {culprit: 5}, "empty slot"),
        (lawful | {culprit: 20}, "outside the action space"),
        ({agent: 0 for agent in AGENTS if agent != culprit}, f"{culprit} is to move"),
    ]:
        with pytest.raises(ValueError, match=words):
            env.step(actions)
        assert np.array_equal(env.state(), before)
    assert all(env.step(lawful)[2].values())


@pytest.mark.parametrize("culprits", [AGENTS[:1], AGENTS[1:], AGENTS])
def test_an_empty_slot_forfeits_and_the_attackers_counts_first(culprits):
    env, _ = at_the_last_trick()
    loser = culprits[0] if len(culprits) == 1 else env.unwrapped._turns.agent_selection
    with pytest.warns(UserWarning, match="forfeited"):
        _, rewards, *_ = env.step({agent: 5 * (agent in culprits) for agent in AGENTS})
    assert (rewards[loser], sum(rewards.values()), env.agents) == (-1, 0, [])


def test_a_step_is_shown_once(capsys):
    env = parallel(render_mode="human")
    env.reset(seed=0)
    env.step(dict.fromkeys(AGENTS, 0))
    assert capsys.readouterr().out.count("Blind Taran") == 2
