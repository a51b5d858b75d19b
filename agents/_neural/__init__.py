"""Torch models: those that training builds, and users' own. Importing this takes seconds, so do it only when needed."""

from taran_rl.agents._neural.modes import full_precision
from taran_rl.agents._neural.networks import network_agent, policy_recipe, set_weights, weights_of
from taran_rl.agents._neural.planes import CardPlanesExtractor
from taran_rl.agents._neural.play_scoring import PlayScoringPolicy
from taran_rl.agents._neural.sb3_models import ActorLogits, logits_of
from taran_rl.agents._neural.torch_agent import RecurrentAgent, TorchAgent

__all__ = [
    "ActorLogits",
    "CardPlanesExtractor",
    "PlayScoringPolicy",
    "RecurrentAgent",
    "TorchAgent",
    "full_precision",
    "logits_of",
    "network_agent",
    "policy_recipe",
    "set_weights",
    "weights_of",
]
