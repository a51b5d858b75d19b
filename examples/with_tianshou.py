"""Tianshou's DQN, on the one-seat Gymnasium env. Needs the `tianshou` extra."""

import gymnasium
import numpy as np
import torch
from recipe import ACTIONS, mlp, saved_agent, train_and_match
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams


def masked_env() -> gymnasium.Env:
    """Tianshou looks for the mask inside the observation."""
    env = gymnasium.make("taran_rl.envs:taran_rl/taran-v0", opponent="random")
    space = gymnasium.spaces.Dict(obs=env.observation_space, mask=gymnasium.spaces.MultiBinary(ACTIONS))
    return gymnasium.wrappers.TransformObservation(env, lambda obs: {"obs": obs, "mask": env.action_masks() > 0}, space)


class QNetwork(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.values = mlp()

    def forward(self, observations: np.ndarray, state: object = None, info: object = None) -> tuple:
        return self.values(torch.as_tensor(observations)), state


def train(steps: int, seed: int) -> torch.nn.Module:
    np.random.seed(seed)  # noqa: NPY002 (Tianshou explores with the global generator)
    envs, network = DummyVectorEnv([masked_env] * 32), QNetwork()
    envs.seed(seed)
    policy = DiscreteQLearningPolicy(model=network, action_space=gymnasium.spaces.Discrete(ACTIONS), eps_training=0.3)
    dqn = DQN(
        policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=1.0, n_step_return_horizon=2, target_update_freq=100
    )
    collector = Collector(dqn, envs, VectorReplayBuffer(steps, len(envs)), exploration_noise=True)
    schedule = {"max_epochs": 1, "epoch_num_steps": steps, "collection_step_num_env_steps": 640, "batch_size": 256}
    quiet = {"show_progress": False, "verbose": False}
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector, update_step_num_gradient_steps_per_sample=0.04, **schedule, **quiet
        )
    )
    return network


agent = saved_agent(__file__)

if __name__ == "__main__":
    train_and_match(__file__, train, steps=60_000)
