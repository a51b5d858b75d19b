"""Models that users have loaded themselves, as agents."""

from collections.abc import Callable
from typing import Any

from taran_rl.envs._core import Policy


def from_torch(model: Callable[[Any], Any]) -> Policy:
    """An agent from a module, or any function, that maps observations [N, D] to logits [N, A].

    Masked actions get no weight. The module is used as it is, so put it in evaluation mode first.
    """
    from taran_rl.agents._neural import TorchAgent  # imports torch

    return TorchAgent(model)


def from_sb3(model: Any) -> Policy:
    """An agent from an SB3 model or its policy: `MaskablePPO`, `PPO`, `A2C` or `DQN`."""
    from taran_rl.agents._neural import ActorLogits  # imports torch

    return from_torch(ActorLogits(getattr(model, "policy", model)))
