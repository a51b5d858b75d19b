import numpy as np
import pytest
from helpers import any_legal

from taran_rl.envs._core import game_keys, make_game


@pytest.mark.parametrize("name", ["taran", "blind", "group"])
def test_a_brief_observation_is_the_start_of_the_full_one(name):
    game, rng = make_game(name), np.random.default_rng(0)
    states = game.start(game_keys(0, 20))
    while len(rows := np.flatnonzero(states["end"] == 0)):
        observations, masks = game.observe(states, rows)
        brief, brief_masks = game.observe(states, rows, width=game.brief_size)
        np.testing.assert_array_equal(brief, observations[:, : game.brief_size])
        np.testing.assert_array_equal(brief_masks, masks)
        game.step(states, rows, any_legal(masks, rng), "forfeit")
