"""TorchRL's PPO, on the native Gymnasium vector env. Needs the `torchrl` extra."""

import gymnasium
import numpy as np
import torch
from recipe import ACTIONS, OBSERVATION, mlp, saved_agent, train_and_match
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase
from torchrl.modules import MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE


class Taran(EnvBase):
    """A batched TorchRL env. The games deal themselves anew, so a reset only reports them."""

    def __init__(self, size: int, seed: int) -> None:
        super().__init__(batch_size=torch.Size([size]))
        self.games = gymnasium.make_vec("taran_rl.envs:taran_rl/taran-v0", size, autoreset_mode="SameStep")
        mask = Binary(shape=(size, ACTIONS), dtype=torch.bool)
        self.observation_spec = Composite(observation=Unbounded((size, OBSERVATION)), mask=mask, shape=(size,))
        self.action_spec, self.reward_spec = Categorical(ACTIONS, (size,)), Unbounded((size, 1))
        self._set_seed(seed)

    def _set_seed(self, seed: int | None) -> None:
        self._see(*self.games.reset(seed=seed))

    def _see(self, observations: np.ndarray, info: dict) -> None:
        self.seen = {"observation": torch.tensor(observations), "mask": torch.tensor(info["action_mask"] > 0)}

    def _reset(self, tensordict: TensorDict | None, **_: object) -> TensorDict:
        return TensorDict(self.seen, self.batch_size).clone()

    def _step(self, tensordict: TensorDict) -> TensorDict:
        observations, rewards, done, _, info = self.games.step(tensordict["action"].numpy())
        self._see(observations, info)
        outcome = {"reward": torch.tensor(rewards[:, None]), "done": torch.tensor(done[:, None])}
        return TensorDict(self.seen | outcome, self.batch_size)


def train(steps: int, seed: int) -> torch.nn.Module:
    network, critic = mlp(), ValueOperator(mlp(1))
    logits = TensorDictModule(network, ["observation"], ["logits"])
    actor = ProbabilisticActor(logits, ["logits", "mask"], distribution_class=MaskedCategorical, return_log_prob=True)
    advantage, ppo = (
        GAE(gamma=1.0, lmbda=0.8, value_network=critic),
        ClipPPOLoss(actor, critic, normalize_advantage=True),
    )
    optimiser = torch.optim.Adam(ppo.parameters(), lr=3e-3)
    for rollout in Collector(Taran(512, seed), actor, frames_per_batch=8192, total_frames=-(-steps // 8192) * 8192):
        with torch.no_grad():
            moves = advantage(rollout).reshape(-1)
        for _ in range(2):
            for rows in torch.randperm(len(moves)).split(1024):
                losses = ppo(moves[rows])
                optimiser.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                optimiser.step()
    return network


agent = saved_agent(__file__)

if __name__ == "__main__":
    train_and_match(__file__, train, steps=300_000)
