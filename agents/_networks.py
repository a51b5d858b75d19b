"""The networks that a checkpoint can describe, and any torch model as an agent."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy

from taran_rl._common.errors import InputError
from taran_rl._common.kernel import allocating
from taran_rl.agents._checkpoint import Network
from taran_rl.agents._distribution import LeanCategorical
from taran_rl.agents._play_scoring import PlayScoringPolicy
from taran_rl.envs._game import Game

_ROWS_AT_ONCE = 2048  # more falls out of the processor's cache


class MlpPolicy(MaskableActorCriticPolicy):
    """SB3's stock network, with the faster distribution."""

    def _build(self, lr_schedule: Any) -> None:
        self.action_dist = LeanCategorical(int(spaces.flatdim(self.action_space)))
        super()._build(lr_schedule)


def policy_recipe(network: Network, game: Game) -> tuple[type[MaskableActorCriticPolicy], dict[str, Any]]:
    """The class, and the `policy_kwargs`, that build a network."""
    if network.kind == "mlp":
        return MlpPolicy, {"net_arch": list(network.layers), "activation_fn": torch.nn.ReLU}
    return PlayScoringPolicy, {**game.describe(), "net_arch": list(network.layers), "play_width": network.play_width}


def build_policy(network: Network, game: Game, weights: Mapping[str, np.ndarray]) -> MaskableActorCriticPolicy:
    policy_class, arguments = policy_recipe(network, game)
    with torch.random.fork_rng(devices=[]):  # loading an agent must not move a caller's random state
        policy = policy_class(
            game.observation_space(),
            spaces.Discrete(game.actions),
            lambda _: 0.0,
            ortho_init=False,
            optimizer_class=_NoOptimizer,  # type: ignore[arg-type]
            **arguments,
        )
    expected = {name: tuple(tensor.shape) for name, tensor in policy.state_dict().items()}
    for name in sorted(expected.keys() | weights.keys()):
        if name not in weights or weights[name].shape != expected.get(name):
            raise InputError(f"the weights do not fit the network described, at {name!r}")
        if not np.isfinite(weights[name]).all():
            raise InputError(f"the weights hold NaN or infinity, at {name!r}")
    set_weights(policy, weights)
    return policy.requires_grad_(False)


class _NoOptimizer:
    """SB3 builds an optimiser with every policy, and torch takes seconds to import its first."""

    def __init__(self, *_: Any, **__: Any) -> None: ...


def weights_of(policy: torch.nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in policy.state_dict().items()}


def set_weights(policy: torch.nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    policy.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


class TorchAgent:
    """An agent from anything that maps observations [N, D] to logits [N, A]."""

    def __init__(self, logits: Callable[[torch.Tensor], torch.Tensor]) -> None:
        self.logits = logits
        self._ending_ignores_history = isinstance(logits, ActorLogits) and type(logits.policy) is PlayScoringPolicy

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        parameters = self.logits.parameters() if isinstance(self.logits, torch.nn.Module) else iter(())
        device = next((parameter.device for parameter in parameters), None)
        offered = np.ascontiguousarray(masks != 0)
        probabilities, choices = (
            offered.astype(np.float32),
            np.flatnonzero(np.einsum("ij->i", offered, dtype=np.int16) > 1),
        )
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
        count, top, total = 0, np.float32(-np.inf), np.float32(0)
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
