"""A trainer of your own, for my_trainer.toml: REINFORCE, in self-play or against one deterministic opponent."""

import numpy as np
import torch
from torch import nn

from taran_rl.agents import from_torch, load
from taran_rl.envs import make_batch


def train(settings, seed, out):
    torch.manual_seed(seed)
    game, rules = settings["game"], settings.get("rules", {})
    batch = make_batch(game, 256, seed, autoreset=False, **rules)
    opponent = None if settings["opponent"] == "self" else load(settings["opponent"], game, **rules)
    network = nn.Sequential(nn.Linear(batch.observation_size, 128), nn.ReLU(), nn.Linear(128, batch.action_count))
    optimiser = torch.optim.Adam(network.parameters(), settings["learning_rate"])
    steps = 0
    for eighths in range(1, 9):
        while steps + 24 * batch.size <= settings["steps"] * eighths / 8:  # a game for four has at most 24 moves
            batch.reset()
            turns, returns, finished = [], 0, np.zeros(batch.size, bool)
            while not finished.all():
                observations, masks, seats = batch.observe()
                is_mine = (seats == 0) | (opponent is None)  # in self-play, every seat
                mine, theirs = np.flatnonzero(is_mine & ~finished), np.flatnonzero(~is_mine & ~finished)
                logits = network(torch.tensor(observations[mine])).masked_fill(torch.tensor(masks[mine] == 0), -1e9)
                log_policy, actions = logits.log_softmax(dim=1), np.zeros(batch.size, int)
                actions[mine] = torch.multinomial(log_policy.exp(), 1)[:, 0].numpy()
                if opponent:
                    actions[theirs] = opponent(observations[theirs], masks[theirs]).argmax(axis=1)
                turns.append((log_policy[np.arange(len(mine)), actions[mine]], (mine, seats[mine])))
                rewards, finished = batch.step(actions)
                returns, steps = returns + rewards, steps + len(mine)
            advantages = torch.tensor(returns - returns.mean(axis=0))  # by game and seat
            optimiser.zero_grad()
            (-sum(log_probs @ advantages[players] for log_probs, players in turns) / batch.size).backward()
            optimiser.step()
        yield steps, from_torch(network)  # a point of the curve; the last agent is the one that is judged
