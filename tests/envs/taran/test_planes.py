import numpy as np
import pytest
from helpers import positions
from sb3_contrib import MaskablePPO

from taran_rl.agents import CardPlanesExtractor, from_sb3
from taran_rl.envs import card_planes, read_observation
from taran_rl.train import make_vec_env


def cards_in(plane):
    plain = [(rank + 1, False) for rank, _ in np.argwhere(plane[:, :-1])]
    return tuple(sorted(plain + [(rank + 1, True) for rank in np.flatnonzero(plane[:, -1])]))


@pytest.mark.parametrize(
    ("setting", "shape"),
    [
        ({"game": "taran"}, (14, 9, 4)),
        ({"game": "blind_mini"}, (10, 3, 7)),
        ({"game": "group", "players": 4}, (26, 9, 7)),
        ({"game": "taran", "ranks": 12, "suits": 1}, (6, 12, 1)),
    ],
)
def test_the_planes_hold_the_cards_seen_and_no_others(setting, shape):
    observations = positions(count=40, **setting)[0]
    planes = card_planes(observations, **setting)
    assert (planes.shape[1:], set(np.unique(planes))) == (shape, {0, 1})
    assert (np.diff(planes[..., :-1]) <= 0).all()
    for observation, (hand, attack, *plays) in zip(observations, planes, strict=True):
        view = read_observation(observation, **setting)
        assert (cards_in(hand), cards_in(attack)) == (view.hand, view.attack)
        seats = len(view.plays_by_trick[0].plays)
        for index, plane in enumerate(plays):
            place, trick = divmod(index, len(plays) // seats)
            assert cards_in(plane) == (
                view.plays_by_trick[trick].plays[place] if trick < len(view.plays_by_trick) else ()
            )


def test_sb3_learns_from_them_and_loads_its_zip(tmp_path):
    extractor = {"features_extractor_class": CardPlanesExtractor, "features_extractor_kwargs": {"game": "mini"}}
    model = MaskablePPO("MlpPolicy", make_vec_env("mini", 4), n_steps=16, policy_kwargs=extractor, seed=0).learn(64)
    model.save(tmp_path / "model")
    seen = positions("mini", 20)
    assert model.policy.features_dim == 10 * 3 * 7
    assert np.array_equal(from_sb3(MaskablePPO.load(tmp_path / "model"))(*seen), from_sb3(model)(*seen))
    with pytest.raises(ValueError, match="name its game"):
        MaskablePPO("MlpPolicy", make_vec_env("taran", 4), policy_kwargs=extractor)
