"""Faults that users of similar environments have met."""

import copy
import pickle
import random

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.vector import AutoresetMode
from helpers import AGENTS, IDS, aec, any_legal, random_deal, seeds
from hypothesis import given

from taran_rl.agents import load
from taran_rl.envs import make_batch, read_observation

every_game = pytest.mark.parametrize("game", IDS)


def play_on(env, seed=0):
    """Finish an AEC game, and return all that was seen."""
    rng, seen = np.random.default_rng(seed), []
    for agent in env.agent_iter():
        observation, reward, done, _, info = env.last()
        seen.append((agent, observation["observation"].tobytes(), reward, info))
        env.step(None if done else any_legal(observation["action_mask"], rng))
    return seen


def play_one_seat(env, seed=0):
    rng, seen, done = np.random.default_rng(seed), [], False
    while not done:
        observation, reward, done, _, info = env.step(any_legal(env.action_masks(), rng))
        seen.append((observation.tobytes(), reward))
    return seen, observation, reward, info


def test_the_learner_gets_its_own_reward_whoever_moves_last():
    env, endings = gymnasium.make(IDS["taran"], opponent="thrifty"), set()
    for seed in range(300):
        env.reset(seed=seed)
        _, observation, reward, info = play_one_seat(env, seed)
        assert reward == np.sign(info["tricks"] - info["opponent_tricks"])
        endings.add((read_observation(observation).history[-1].attacked, reward))
    assert {(True, -1), (True, 1), (False, -1), (False, 1)} <= endings


@every_game
def test_rewards_and_last_each_pay_once(game):
    env, rng, decisive = aec(game), np.random.default_rng(0), 0
    for seed in range(10):
        env.reset(seed=seed)
        by_last, by_rewards = dict.fromkeys(AGENTS, 0), dict.fromkeys(AGENTS, 0)
        for agent in env.agent_iter():
            observation, reward, done, _, _ = env.last()
            by_last[agent] += reward
            env.step(None if done else any_legal(observation["action_mask"], rng))
            for paid, amount in env.rewards.items():
                by_rewards[paid] += amount
        assert by_last == by_rewards
        assert sorted(by_last.values()) in ([-1, 1], [0, 0])
        decisive += by_last["player_0"] != 0
    assert decisive


def test_the_learner_takes_each_seat_and_role_from_reset_on():
    env, deal, starts = gymnasium.make(IDS["taran"]), random_deal(1), set()
    for seed in range(40):
        observation, info = env.reset(seed=seed, options={"deck": deal["deck"], "trump": deal["trump"]})
        view, cards = read_observation(observation), deal["deck"][6 * info["seat"] :][:6]
        assert list(view.hand) == sorted((rank, suit == deal["trump"]) for rank, suit in cards)
        assert info["action_mask"].sum() == env.action_masks().sum() == len(view.plays)
        starts.add((info["seat"], bool(view.attack)))
    assert len(starts) == 4


@every_game
def test_masks_and_infos_keep_their_form(game):
    env, rng = gymnasium.make(IDS[game]), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    keys, done = list(info), False
    while not done:
        assert info["action_mask"].any()
        _, _, done, _, info = env.step(any_legal(info["action_mask"], rng))
        assert list(info) == keys
        assert all(np.asarray(value).dtype.kind == "i" for value in info.values())
        for mask in (info["action_mask"], env.action_masks()):
            assert (mask.dtype, mask.shape) == (np.int8, (env.action_space.n,))


@every_game
def test_parallel_infos_stay_numeric(game):
    env = pettingzoo.make("parallel", IDS[game])
    first = env.reset(seed=0)[1]
    later = env.step(dict.fromkeys(AGENTS, 0))[4]
    assert [list(first[agent]) for agent in AGENTS] == [list(later[agent]) for agent in AGENTS]
    assert all(type(value) is int for info in later.values() for value in info.values())


@every_game
def test_observing_changes_nothing_and_shares_no_buffer(game):
    watched, unwatched, kept = aec(game), aec(game), []
    watched.reset(seed=3)
    unwatched.reset(seed=3)
    for _ in range(4):
        for agent in AGENTS:
            observation = watched.observe(agent)
            assert observation["action_mask"].any() == (agent == watched.agent_selection)
            kept += [(part, part.copy()) for part in observation.values()]
            for part in watched.observe(agent).values():
                part[:] = 1
        watched.step(0)
        unwatched.step(0)
    assert play_on(watched) == play_on(unwatched)
    assert all(np.array_equal(*pair) for pair in kept)


def test_batched_views_share_no_buffer():
    batch, vector = make_batch("taran", 8, 0), gymnasium.make_vec(IDS["taran"], 8)
    zeros = np.zeros(8, int)
    observations, info = vector.reset(seed=0)
    kept = [*batch.observe(), *batch.step(zeros), observations, *info.values(), *vector.step(zeros)[:4]]
    copies = [array.copy() for array in kept]
    for _ in range(15):
        batch.step(zeros), batch.observe(), vector.step(zeros)
    assert all(map(np.array_equal, kept, copies))


@given(seeds)
def test_hidden_cards_leave_no_trace(seed):
    deal, rng = random_deal(seed, next_attacker="lot"), random.Random(seed)
    deal["attacker"], deck = 0, deal["deck"]
    # After a trick, player_0 has seen its own nine cards, and the three lowest of its opponent.
    shown = sorted(deck[6:12], key=lambda card: (card[0], card[1] == deal["trump"], card[1]))[:3]
    hidden = [card for card in deck[6:12] + deck[15:] if card not in shown]
    rng.shuffle(hidden)
    hidden.sort(key=lambda card: card[0] <= shown[-1][0])  # so that the same three stay lowest
    if hidden[2][0] <= shown[-1][0]:
        return
    twin = {**deal, "deck": deck[:6] + shown + hidden[:3] + deck[12:15] + hidden[3:]}
    deal["lots"], twin["lots"] = [0, 0, 0, 0, 0], [0, 1, 1, 1, 1]
    seen = []
    for options in (deal, twin):
        for mode in ("ansi", "rgb_array"):
            env = aec(render_mode=mode, next_attacker="lot")
            env.reset(options=options)
            for _ in range(3):
                if env.agent_selection == "player_0":
                    seen.append(np.asarray(env.render()).tobytes())
                seen.append(([part.tobytes() for part in env.observe("player_0").values()], env.infos["player_0"]))
                env.step(0)
        seen.append(env.state().tobytes())
    half = len(seen) // 2
    assert seen[: half - 1] == seen[half:-1]
    assert seen[half - 1] != seen[-1]


def test_plain_suits_leave_no_trace():
    deal = random_deal(5) | {"trump": 0}
    renamed = deal | {"deck": [(rank, (2, 3, 0, 1)[suit]) for rank, suit in deal["deck"]], "trump": 2}
    one, other = aec(), aec()
    one.reset(options=deal)
    other.reset(options=renamed)
    assert play_on(one) == play_on(other)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_env_resets_as_it_declares(mode):
    env, rng = gymnasium.make_vec(IDS["taran"], 16, autoreset_mode=mode), np.random.default_rng(0)
    assert env.metadata["autoreset_mode"] is mode
    env.reset(seed=0)
    was_done, games = np.zeros(16, bool), 0
    for _ in range(20):
        observations, rewards, done, _, info = env.step(any_legal(env.action_masks(), rng))
        for row in np.flatnonzero(done):
            last = read_observation(info["final_obs"][row] if mode is AutoresetMode.SAME_STEP else observations[row])
            assert len(last.history) >= 4
            assert rewards[row] == np.sign(last.tricks - last.opponent_tricks)
        for row in np.flatnonzero(done if mode is AutoresetMode.SAME_STEP else was_done):
            assert read_observation(observations[row]).history == ()
            assert info["action_mask"][row].any()
        assert not rewards[~done].any()
        was_done, games = done, games + done.sum()
    assert games >= 32


def test_an_opponent_is_called_for_the_whole_batch():
    sizes, thrifty = [], load("thrifty")

    def opponent(observations, masks):
        sizes.append(len(masks))
        return thrifty(observations, masks)

    env = gymnasium.make_vec(IDS["taran"], 500, opponent=opponent, autoreset_mode="SameStep")
    env.reset(seed=0)
    for _ in range(10):
        env.step(np.zeros(500, int))
    assert len(sizes) <= 1 + 2 * 10  # a defence, then an attack
    assert sum(sizes) > 4500


def at_the_last_trick(**options):
    env = aec(finish="deck", **options)
    env.reset(seed=0)
    for _ in range(10):
        env.step(0)
    return env


def test_an_illegal_move_forfeits_and_both_step_out():
    env = at_the_last_trick()
    offender = env.agent_selection
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(5)
    assert {agent: reward for agent, _, reward, _ in play_on(env)} == {a: -1 if a == offender else 1 for a in AGENTS}
    assert env.agents == []


def test_an_illegal_move_can_raise_and_leave_the_game():
    env = at_the_last_trick(on_illegal="raise")
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match="empty slot"):
        env.step(5)
    assert play_on(env) == play_on(twin)


def test_a_batch_that_raises_moves_no_game():
    batch = make_batch("taran", 3, 0, on_illegal="raise", finish="deck")
    for _ in range(10):
        batch.step([0, 0, 0])
    before = batch.observe()
    with pytest.raises(ValueError, match="in game 2"):
        batch.step([0, 0, 7])
    assert all(map(np.array_equal, before, batch.observe()))


@every_game
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_carries_on_alone(game, clone):
    env, one_seat = aec(game), gymnasium.make(IDS[game], opponent=["random", "bait"])
    for view, play in ((env, play_on), (one_seat, lambda view: play_one_seat(view)[0])):
        view.reset(seed=1)
        view.step(0)
        twin = clone(view)
        assert play(twin) == play(view)
        view.reset(), twin.reset()
        assert play(twin) == play(view)


def test_a_seed_repeats_the_game_and_keeps_the_options():
    env, games = gymnasium.make(IDS["taran"], opponent="random", finish="deck"), []
    for seed in (7, None, 7, 8):
        env.reset(seed=seed)
        games.append(play_one_seat(env)[0])
    assert games[0] == games[2] != games[3]
    assert games[0] != games[1]
    assert [len(game) for game in games] == [6] * 4


def test_what_a_deal_leaves_out_comes_from_the_seed():
    env, deck = aec(), random_deal(0)["deck"]
    states = []
    for seed in (*range(12), 0):
        env.reset(seed=seed, options={"deck": deck})
        assert [card.rank for card in read_observation(env.observe("player_0")).hand] == sorted(r for r, _ in deck[:6])
        states.append(env.state().tobytes())
    assert states[0] == states[-1]
    assert len(set(states)) > 4


def test_a_game_is_the_same_in_a_batch_of_any_size():
    small, large = make_batch("taran", 3, seed=4), make_batch("taran", 50, seed=0)
    large.reset(seed=4)
    for _ in range(30):
        assert np.array_equal(small.observe()[0], large.observe()[0][:3])
        small.step(np.zeros(3, int)), large.step(np.zeros(50, int))


def test_the_shuffle_is_uniform():
    from scipy.stats import chisquare

    states = make_batch("taran", 72_000, seed=0)._states
    places = [np.unique(states["deck"][:, place], return_counts=True)[1] for place in range(36)]
    assert chisquare(np.concatenate(places), ddof=70).pvalue > 1e-3
    assert chisquare(np.bincount(2 * states["trump"] + states["player"])).pvalue > 1e-3


def test_what_the_aec_view_hands_out_is_the_callers_own():
    """It reuses one observation, and its infos, from move to move and from game to game."""
    env = aec()
    env.reset(seed=0)
    first, *_, info = env.last()
    expected = copy.deepcopy((first, info))
    env.step(0)
    assert np.array_equal(first["observation"], expected[0]["observation"])
    env.reset(seed=0)
    scribbled, *_, info = env.last()
    scribbled["observation"][:], scribbled["action_mask"][:], info["tricks"] = 9, 9, 9
    assert all(np.array_equal(env.last()[0][key], expected[0][key]) for key in first)
    env.reset(seed=0)
    assert env.last()[-1] == expected[1]
