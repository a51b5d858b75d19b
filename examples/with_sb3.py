"""Plain sb3-contrib, on the native VecEnv."""

import torch
from recipe import WIDTH, saved_agent, train_and_match
from sb3_contrib import MaskablePPO

from taran_rl.train import make_vec_env


def train(steps: int, seed: int) -> torch.nn.Module:
    env = make_vec_env("taran", n_envs=512, opponent="random", seed=seed)
    network = {"net_arch": [WIDTH, WIDTH], "activation_fn": torch.nn.ReLU}
    settings = {"n_steps": 16, "batch_size": 1024, "n_epochs": 2, "learning_rate": 3e-3, "gamma": 1, "gae_lambda": 0.8}
    policy = MaskablePPO("MlpPolicy", env, policy_kwargs=network, seed=seed, **settings).learn(steps).policy
    return torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)


agent = saved_agent(__file__)

if __name__ == "__main__":
    train_and_match(__file__, train, steps=300_000)
