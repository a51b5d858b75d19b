"""Any torch model as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from taran_rl._common.compiling import allocating
from taran_rl._common.errors import InputError
from taran_rl.agents._neural.play_scoring import PlayScoringPolicy
from taran_rl.envs._core import Capabilities, OwnPolicy

_ROWS_AT_ONCE = 2048  # more falls out of the processor's cache


class TorchAgent(OwnPolicy):
    """An agent from anything that maps observations [N, D] to logits [N, A]."""

    def __init__(self, logits: Callable[[torch.Tensor], torch.Tensor]) -> None:
        self.logits = logits

    @property
    def capabilities(self) -> Capabilities:
        scores_plays = isinstance(self.logits, ActorLogits) and type(self.logits.policy) is PlayScoringPolicy
        return Capabilities(ending_ignores_history=scores_plays)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        parameters = self.logits.parameters() if isinstance(self.logits, torch.nn.Module) else iter(())
        device = next((parameter.device for parameter in parameters), None)
        offered = np.ascontiguousarray(masks != 0)
        probabilities = offered.astype(np.float32)
        choices = np.flatnonzero(np.einsum("ij->i", offered, dtype=np.int16) > 1)
        with torch.no_grad():
            for start in range(0, len(choices), _ROWS_AT_ONCE):
                rows = choices[start : start + _ROWS_AT_ONCE]
                logits = self.logits(torch.as_tensor(observations.take(rows, 0), dtype=torch.float32, device=device))
                if logits.shape != (wanted := (len(rows), masks.shape[1])):
                    raise InputError(f"the model gave logits of shape {tuple(logits.shape)}, not {wanted}")
                _softmax(logits.detach().cpu().float().contiguous().numpy(), offered, rows, probabilities)
        return probabilities


@allocating
def _softmax(logits: np.ndarray, offered: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Over the offered actions alone, which in Taran are about half."""
    actions = np.empty(offered.shape[1] + 1, np.uint64)
    for index, row in enumerate(rows):
        count = 0
        top = np.float32(-np.inf)
        total = np.float32(0)
        for action in range(offered.shape[1]):
            actions[count] = action
            count += offered[row, action]
        for action in actions[:count]:
            top = max(top, logits[index, action])
        for action in actions[:count]:
            out[row, action] = np.exp(logits[index, action] - top)
            total += out[row, action]
        for action in actions[:count]:
            out[row, action] /= total


class ActorLogits(torch.nn.Module):
    """The logits of an SB3 policy: an actor's, or the greedy choice of a Q-network."""

    def __init__(self, policy: Any) -> None:
        super().__init__()
        if not hasattr(policy, "action_net") and not hasattr(policy, "q_net"):
            raise InputError(f"expected an SB3 actor-critic or DQN model, not {type(policy).__name__}")
        self.policy = policy

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        policy = self.policy
        if hasattr(policy, "q_net"):
            return policy.q_net(observations) * 1e9
        return policy.action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(observations)))
