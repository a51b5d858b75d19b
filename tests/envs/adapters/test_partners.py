"""`partner=` fills the other seats of the learner's side, in every one-seat view."""

import gymnasium
import numpy as np
import pytest
from helpers import ALL_IDS

from taran_rl.train import make_vec_env

ID = ALL_IDS["group"]


def first(observations, masks):
    return np.eye(20)[masks.argmax(axis=1)]


def last(observations, masks):
    return np.eye(20)[19 - masks[:, ::-1].argmax(axis=1)]


def tricks_laid_lowest(env, steps=3):
    """[games, places after the learner's]: whether the first play from that place was its three lowest cards."""
    games = env.unwrapped._games
    dealt = games.game.start(games.states["key"])
    for _ in range(steps):
        games.step(np.zeros(games.size, np.int64), autoreset=False)
    lowest = games.states["plays"][:, :, 0] == dealt["hands"] & 0xFFFFFF
    seats = games.game.traits.seats
    return np.take_along_axis(lowest, (games.seats[:, None] + np.arange(1, seats)) % seats, axis=1).tolist()


MAKERS = {
    "single": lambda **options: gymnasium.make(ID, **options),
    "vector": lambda **options: gymnasium.make_vec(ID, 12, **options),
    "sb3": lambda **options: make_vec_env("group", 12, seed=0, **options),
}


def reset(env):
    env.reset(seed=0) if isinstance(env, gymnasium.Env | gymnasium.vector.VectorEnv) else env.reset()
    return env


@pytest.mark.parametrize("players", [4, 6])
@pytest.mark.parametrize("view", MAKERS)
def test_the_partner_plays_the_learners_side_alone(view, players):
    env = reset(MAKERS[view](opponent=last, partner=first, players=players, partners=True))
    expected = [place % 2 == 0 for place in range(1, players)]
    assert all(game == expected for game in tricks_laid_lowest(env))


@pytest.mark.parametrize("view", MAKERS)
def test_the_partner_follows_the_opponent_unless_it_is_set(view):
    env = MAKERS[view](opponent=last, players=4, partners=True)
    for name, value, expected in [
        ("opponent", first, [True, True, True]),
        ("partner", last, [True, False, True]),
        ("opponent", last, [False, False, False]),
        ("opponent", first, [True, False, True]),
        ("partner", None, [True, True, True]),
    ]:
        setattr(env, name, value)
        with pytest.raises(ValueError, match="nobody_by_this_name"):
            env.partner = "nobody_by_this_name"
        assert getattr(env, name) is value
        assert all(game == expected for game in tricks_laid_lowest(reset(env)))


def test_each_game_draws_or_is_given_its_own_partner():
    env = gymnasium.make_vec(ID, 400, opponent=last, partner={first: 3, last: 1}, players=4, partners=True)
    assert np.mean(tricks_laid_lowest(reset(env)), axis=0) == pytest.approx([0, 0.75, 0], abs=0.07)
    env.set_attr("partner", [first, None] * 200)
    assert tricks_laid_lowest(reset(env)) == [[False, True, False], [False, False, False]] * 200


@pytest.mark.parametrize("view", MAKERS)
def test_a_partner_is_refused_where_there_are_none(view):
    with pytest.raises(ValueError, match=r"nobody has a partner in group .*partners=True"):
        MAKERS[view](partner="bait")
    with pytest.raises(ValueError, match="nobody has a partner"):
        MAKERS[view](players=4).partner = "bait"
