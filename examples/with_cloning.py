"""Behaviour cloning: a network learns to give the probabilities that a teacher gave, from `collect`."""

import torch
from recipe import mlp, saved_agent, train_and_match

from taran_rl.eval import collect

TEACHER, EPOCHS, MOVES_A_GAME = "thrifty", 4, 5


def train(steps: int, seed: int) -> torch.nn.Module:
    data = collect(TEACHER, "random", games=1 + steps // MOVES_A_GAME, seed=seed)
    observations, masks, targets = map(torch.from_numpy, (data.observations, data.masks, data.probabilities))
    pupil = mlp()
    optimiser = torch.optim.Adam(pupil.parameters(), lr=3e-3)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(data)).split(256):
            logits = pupil(observations[rows]).masked_fill(masks[rows] == 0, -1e9)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(logits, targets[rows]).backward()
            optimiser.step()
    return pupil


agent = saved_agent(__file__)

if __name__ == "__main__":
    train_and_match(__file__, train, steps=100_000)
