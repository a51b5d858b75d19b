"""Provides the card planes as an SB3 features extractor."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

from taran_rl._common.errors import InputError
from taran_rl.envs._core import make_game
from taran_rl.envs._simulating import planes_of, planes_shape
from taran_rl.envs._taran import as_taran


class CardPlanesExtractor(BaseFeaturesExtractor):
    """Gives a policy `card_planes`, flattened, in place of the observation.

    Use as `policy_kwargs={"features_extractor_class": CardPlanesExtractor}`, with the env's `game` and `rules` in
    `features_extractor_kwargs`.
    """

    __module__ = "taran_rl.agents"  # SB3's zips name the class by this, so it must be a path that stays

    def __init__(
        self, observation_space: spaces.Space, game: str = "taran", rules: Mapping[str, Any] | None = None
    ) -> None:
        played = as_taran(make_game(game, rules), "CardPlanesExtractor")
        if observation_space.shape != (played.observation_size,):
            raise InputError(f"the env is not {played}; name its game and rules in features_extractor_kwargs")
        super().__init__(observation_space, math.prod(planes_shape(played)))
        self._game = played

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        if torch.jit.is_tracing():  # the trace would hold one batch's cards for good
            raise InputError("CardPlanesExtractor cannot be traced, since it reads the cards outside torch")
        checked = self._game.check_observations(observations.detach().cpu().float().numpy())
        return torch.from_numpy(planes_of(self._game, checked)).flatten(1).to(observations)
