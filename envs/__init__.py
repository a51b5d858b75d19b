"""The games. Importing this registers them with PettingZoo and Gymnasium, and never imports torch."""

from taran_rl.envs._batch import Batch, make_batch
from taran_rl.envs._catalogue import observation_slices
from taran_rl.envs._registration import register as _register
from taran_rl.envs._view import Card, Trick, View, action_for, read_observation, strength

__all__ = [
    "Batch",
    "Card",
    "Trick",
    "View",
    "action_for",
    "make_batch",
    "observation_slices",
    "read_observation",
    "strength",
]

_register()
