"""Any torch model as an agent."""

from collections.abc import Callable

import numpy as np
import torch

from taran_rl._common.compiling import allocating
from taran_rl._common.errors import InputError
from taran_rl.agents._neural.modes import evaluating
from taran_rl.agents._neural.play_scoring import PlayScoringPolicy
from taran_rl.agents._neural.sb3_models import ActorLogits
from taran_rl.envs._core import Capabilities, OwnPolicy, checked_state

_ROWS_AT_ONCE = 2048  # more falls out of the processor's cache


class TorchAgent(OwnPolicy):
    """An agent from anything that maps observations [N, D] to logits [N, A]."""

    def __init__(self, logits: Callable[[torch.Tensor], torch.Tensor], has_modes: bool = True) -> None:
        """Our own networks act alike in training and in evaluation, so a call need not search their parts."""
        self.logits = logits
        self._has_modes = has_modes
        self._own_parameter = None if has_modes else self._a_parameter()

    def _a_parameter(self) -> torch.Tensor | None:
        return next(self.logits.parameters(), None) if isinstance(self.logits, torch.nn.Module) else None

    @property
    def capabilities(self) -> Capabilities:
        scores_plays = isinstance(self.logits, ActorLogits) and type(self.logits.policy) is PlayScoringPolicy
        return Capabilities(ending_ignores_history=scores_plays)

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        _check_shapes(observations, masks)
        parameter = self._a_parameter() if self._has_modes else self._own_parameter
        device = None if parameter is None else parameter.device
        dtype = torch.float64 if parameter is not None and parameter.dtype == torch.float64 else torch.float32
        offered = np.ascontiguousarray(masks != 0)
        probabilities = offered.astype(np.float32)
        choices = np.flatnonzero(np.einsum("ij->i", offered, dtype=np.int16) > 1)
        with evaluating(self.logits) if self._has_modes else torch.no_grad():
            for start in range(0, len(choices), _ROWS_AT_ONCE):
                rows = choices[start : start + _ROWS_AT_ONCE]
                logits = self.logits(torch.as_tensor(observations.take(rows, 0), dtype=dtype, device=device))
                if not isinstance(logits, torch.Tensor):
                    raise InputError(f"the model must give one tensor of logits, not a {type(logits).__name__}")
                if logits.shape != (wanted := (len(rows), masks.shape[1])):
                    raise InputError(f"the model gave logits of shape {tuple(logits.shape)}, not {wanted}")
                _softmax(logits.detach().cpu().float().contiguous().numpy(), offered, rows, probabilities)
        return probabilities


class RecurrentAgent:
    """An agent with memory, from the policy of a `RecurrentPPO`."""

    def __init__(self, actor: ActorLogits) -> None:
        self._actor = actor

    def initial_state(self, n: int) -> np.ndarray:
        lstm = self._actor.policy.lstm_actor
        return np.zeros((n, 2, lstm.num_layers, lstm.hidden_size), np.float32)

    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _check_shapes(observations, masks)
        state = checked_state(state, len(masks), self.initial_state(0), "the state")
        offered = np.ascontiguousarray(masks != 0)
        probabilities = np.zeros(masks.shape, np.float32)
        if not len(masks):
            return probabilities, state
        like = next(self._actor.parameters())
        with evaluating(self._actor):
            logits, after = self._actor.with_state(torch.tensor(observations).to(like), torch.tensor(state).to(like))
        if logits.shape != masks.shape:
            raise InputError(f"the model gave logits of shape {tuple(logits.shape)}, not {masks.shape}")
        _softmax(logits.cpu().float().contiguous().numpy(), offered, np.arange(len(masks)), probabilities)
        return probabilities, after.cpu().float().numpy()


def _check_shapes(observations: np.ndarray, masks: np.ndarray) -> None:
    if observations.ndim != 2 or masks.ndim != 2 or len(observations) != len(masks):
        shapes = f"{list(observations.shape)} and {list(masks.shape)}"
        raise InputError(f"an agent takes observations [N, D] and masks [N, A], not {shapes}")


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
