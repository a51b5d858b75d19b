"""Every view, under every option, against the plain-Python rules."""

import random

import gymnasium
import numpy as np
import pettingzoo
import pytest
from helpers import AGENTS, IDS, OPTIONS, aec, decks, random_deal, seeds, war_deck
from hypothesis import example, given, settings
from hypothesis import strategies as st
from plain_taran import PlainTaran
from plain_war import PlainWar

from taran_rl.envs import make_batch, observation_slices, read_observation
from taran_rl.train import make_vec_env

every_option = pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "-".join(options.values()))


def set_up(options, deck, seed):
    rules = options | {"ranks": deck[0], "suits": deck[1]}
    deal = random_deal(seed, **rules)
    return rules, deal, PlainTaran(**deal, **rules), random.Random(seed)


def any_lawful(plain, rng):
    """Twins of offered plays too."""
    return rng.randrange(20) if len(plain.hands[plain.player]) == 6 else 0


def assert_sees(plain, seat, observation, mask):
    assert (observation.dtype, mask.dtype) == (np.float32, np.int8)
    assert np.abs(observation - plain.flat(seat)).max() < 1e-6
    assert 0 <= observation.min() <= observation.max() <= 1
    assert np.flatnonzero(mask).tolist() == (plain.legal() if plain.player == seat else [])


@every_option
@given(decks, seeds)
@example((120, 1), 0)
@example((1, 120), 0)
@example((3, 40), 0)
@example((2, 6), 0)
def test_pettingzoo_views(options, deck, seed):
    rules, deal, plain, rng = set_up(options, deck, seed)
    env, parallel = aec(**rules), pettingzoo.make("parallel", IDS["taran"], **rules)
    env.reset(options=deal)
    together, _ = parallel.reset(options=deal)
    while True:
        for seat, agent in enumerate(AGENTS):
            assert_sees(plain, seat, *env.observe(agent).values())
            assert_sees(plain, seat, *together[agent].values())
            assert (env.rewards[agent], env.terminations[agent]) == (plain.reward(seat), plain.over)
        if plain.over:
            break
        assert env.agent_selection == AGENTS[plain.player]
        action = any_lawful(plain, rng)
        together, rewards, *_ = parallel.step({env.agent_selection: action})
        env.step(action)
        plain.step(action)
        assert rewards == env.rewards


@every_option
@given(decks, seeds)
def test_batch(options, deck, seed):
    games = [set_up(options, deck, seed + index) for index in range(3)]
    batch = make_batch("taran", 3, autoreset=False, **games[0][0])
    batch.reset(deals=[deal for _, deal, _, _ in games])
    paid, finished = np.zeros((3, 2)), np.zeros(3, bool)
    while not finished.all():
        actions = []
        for (_, _, plain, rng), observation, mask, player in zip(games, *batch.observe(), strict=True):
            assert_sees(plain, player, observation, mask)
            actions.append(0 if plain.over else any_lawful(plain, rng))
            if not plain.over:
                plain.step(actions[-1])
        rewards, finished = batch.step(actions)
        paid += rewards
        assert finished.tolist() == [plain.over for _, _, plain, _ in games]
    assert paid.tolist() == [[plain.reward(0), plain.reward(1)] for _, _, plain, _ in games]


def gymnasium_view(rules, deal, opponent, seed):
    env = gymnasium.make(IDS["taran"], opponent=opponent, **rules)
    observation, _ = env.reset(seed=seed, options=deal)
    return env, observation, env.action_masks, lambda action: env.step(action)[:3]


def vector_view(rules, deal, opponent, seed):
    env = gymnasium.make_vec(IDS["taran"], num_envs=1, opponent=opponent, **rules)
    observations, _ = env.reset(seed=seed, options=deal)
    return (env, observations[0], lambda: env.action_masks()[0], lambda action: [x[0] for x in env.step([action])[:3]])


def sb3_view(rules, deal, opponent, seed):
    env = make_vec_env("taran", 1, opponent, seed, **rules)
    env.set_options(deal)

    def step(action):
        observations, rewards, dones, infos = env.step(np.array([action]))
        return infos[0].get("terminal_observation", observations[0]), rewards[0], dones[0]

    return env, env.reset()[0], lambda: env.env_method("action_masks")[0], step


@every_option
@pytest.mark.parametrize("view", [gymnasium_view, vector_view, sb3_view])
@settings(max_examples=8)
@given(decks, seeds, st.sampled_from(["highest", "thrifty", "bait"]))
def test_one_seat_views(options, view, deck, seed, opponent):
    rules, deal, plain, rng = set_up(options, deck, seed)
    env, observation, mask, step = view(rules, deal, opponent, seed)
    seat, reward, done = int(env._games.seats[0]), 0, False
    while True:
        while plain.player != seat and not plain.over:
            plain.step(plain.baseline(opponent))
        assert (reward, done) == (plain.reward(seat), plain.over)
        if done:
            assert np.abs(observation - plain.flat(seat)).max() < 1e-6
            break
        assert_sees(plain, seat, observation, mask())
        action = any_lawful(plain, rng)
        plain.step(action)
        observation, reward, done = step(action)


@every_option
@given(decks, seeds)
def test_all_that_a_player_knows_can_be_read_back(options, deck, seed):
    rules, deal, plain, rng = set_up(options, deck, seed)
    env = aec(**rules)
    env.reset(options=deal)
    assert [(name, part.stop - part.start) for name, part in observation_slices(**rules).items()] == [
        (name, len(values)) for name, values in plain.observation(0).items()
    ]
    while not plain.over:
        action = any_lawful(plain, rng)
        env.step(action)
        plain.step(action)
        for seat, agent in enumerate(AGENTS):
            view = read_observation(env.observe(agent), **rules)
            assert (list(view.hand), list(view.attack)) == (plain.kinds(plain.hands[seat]), plain.kinds(plain.attack))
            assert (view.tricks, view.opponent_tricks) == (plain.tricks[seat], plain.tricks[1 - seat])
            assert list(view.unseen) == sorted(plain.kinds(plain.stock + plain.hands[1 - seat]))
            assert view.stock == len(plain.stock)
            assert [(list(t.mine), list(t.theirs), t.attacked, t.won) for t in view.history] == [
                (plain.kinds(plays[seat]), plain.kinds(plays[1 - seat]), attacker == seat, winner == seat)
                for attacker, winner, plays in plain.history
            ]


@pytest.mark.parametrize("pickup", ["winner", "seat"])
@settings(max_examples=8)
@given(seeds, st.integers(1, 4))
def test_war_in_every_view(pickup, seed, actions):
    deal, rules = {"deck": war_deck(seed)}, {"pickup": pickup, "actions": actions}
    plain, env, batch = PlainWar(deal["deck"], pickup), aec("war", **rules), make_batch("war", 1, **rules)
    one_seat = gymnasium.make(IDS["war"], **rules)
    env.reset(options=deal)
    batch.reset(deals=[deal])
    learner = one_seat.reset(seed=seed, options=deal)[1]["seat"]
    while not plain.end:
        for seat, agent in enumerate(AGENTS):
            assert (env.agent_selection, env.infos[agent]) == (agent, plain.info(seat))
            assert np.abs(env.observe(agent)["observation"] - plain.flat(seat)).max() < 1e-6
            assert np.abs(batch.observe()[0][0] - plain.flat(seat)).max() < 1e-6
            env.step(plain.round % actions)
            rewards, finished = batch.step([0])
        plain.flip()
        _, reward, done, _, info = one_seat.step(0)
        assert (reward, done, info["cards"]) == (plain.reward(learner), bool(plain.end), plain.cards(learner))
        assert finished[0] == bool(plain.end)
    assert list(env.rewards.values()) == rewards[0].tolist() == [plain.reward(0), plain.reward(1)]
