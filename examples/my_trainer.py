"""A trainer of your own, for my_trainer.toml: REINFORCE against a deterministic opponent, such as `thrifty`."""

import numpy as np
import torch
from torch import nn

from taran_rl.agents import from_torch, load
from taran_rl.envs import make_batch


def train(settings, seed, out):
    torch.manual_seed(seed)
    batch = make_batch(settings["game"], 256, seed, autoreset=False)
    opponent = load(settings["opponent"], settings["game"])
    network = nn.Sequential(nn.Linear(batch.observation_size, 128), nn.ReLU(), nn.Linear(128, batch.action_count))
    optimiser = torch.optim.Adam(network.parameters(), settings["learning_rate"])
    steps = 0
    for eighths in range(1, 9):
        while steps + 6 * batch.size <= settings["steps"] * eighths / 8:  # a seat has at most six moves a game
            batch.reset()
            log_probs, returns, finished = torch.zeros(batch.size), 0, np.zeros(batch.size, bool)
            while not finished.all():
                observations, masks, seats = batch.observe()
                mine, theirs = (np.flatnonzero((seats == seat) & ~finished) for seat in (0, 1))
                logits = network(torch.tensor(observations[mine])).masked_fill(torch.tensor(masks[mine] == 0), -1e9)
                log_policy, actions = logits.log_softmax(dim=1), np.zeros(batch.size, int)
                actions[mine] = torch.multinomial(log_policy.exp(), 1)[:, 0].numpy()
                actions[theirs] = opponent(observations[theirs], masks[theirs]).argmax(axis=1)
                log_probs[mine] += log_policy[np.arange(len(mine)), actions[mine]]
                rewards, finished = batch.step(actions)
                returns, steps = returns + rewards[:, 0], steps + len(mine)
            optimiser.zero_grad()
            (-log_probs * torch.tensor(returns - returns.mean())).mean().backward()
            optimiser.step()
        yield steps, from_torch(network)  # a point of the curve; the last agent is the one that is judged
