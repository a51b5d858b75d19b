"""Self-play by hand on the batch view: REINFORCE with a learnt baseline, from both seats."""

import numpy as np
import torch
from recipe import mlp, saved_agent, train_and_match

from taran_rl.envs import make_batch


def train(steps: int, seed: int) -> torch.nn.Module:
    actor, critic, batch = mlp(), mlp(1), make_batch("taran", size=128, seed=seed, autoreset=False)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=3e-3)
    while steps > 0:
        batch.reset()
        moves, returns, finished = [], np.zeros((batch.size, 2), np.float32), np.zeros(batch.size, bool)
        while not finished.all():  # a finished game is held, with an empty mask
            observations, masks, players = batch.observe()
            live, seen = np.flatnonzero(~finished), torch.from_numpy(observations[~finished])
            choice = torch.distributions.Categorical(
                logits=actor(seen).masked_fill(torch.tensor(masks[live] == 0), -1e9)
            )
            actions, chosen = np.zeros(batch.size, int), choice.sample()
            actions[live] = chosen.numpy()
            moves.append((live, players[live], choice.log_prob(chosen), choice.entropy(), critic(seen)[:, 0]))
            rewards, finished = batch.step(actions)
            returns += rewards
        earned = torch.cat([torch.from_numpy(returns[games, seats]) for games, seats, *_ in moves])
        log_probs, entropies, values = (torch.cat(column) for column in list(zip(*moves, strict=True))[2:])
        loss = -log_probs * (earned - values.detach()) - 0.01 * entropies + 0.5 * (earned - values) ** 2
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        steps -= len(earned)
    return actor


agent = saved_agent(__file__)

if __name__ == "__main__":
    train_and_match(__file__, train, steps=500_000)
