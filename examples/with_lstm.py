"""An agent with memory: an LSTM, trained by self-play on the batch view, with a state for each game and seat."""

import functools
import sys

import numpy as np
import torch
from recipe import ACTIONS, OBSERVATION, WIDTH, train_as_asked, weights_of
from safetensors.torch import load_file, save_file

from taran_rl.cli import main
from taran_rl.envs import make_batch


class Network(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.reader = torch.nn.Sequential(torch.nn.Linear(OBSERVATION, WIDTH), torch.nn.ReLU())
        self.lstm = torch.nn.LSTMCell(WIDTH, WIDTH)
        self.head = torch.nn.Linear(2 * WIDTH, ACTIONS + 1)

    def forward(self, observations: np.ndarray, masks: np.ndarray, state: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """Logits, values and the new state. A state is [N, hidden and cell, WIDTH]."""
        seen = self.reader(torch.from_numpy(observations))
        hidden, cell = self.lstm(seen, state.unbind(1))
        out = self.head(torch.cat([seen, hidden], 1))
        return out[:, :ACTIONS].masked_fill(torch.tensor(masks == 0), -1e9), out[:, -1], torch.stack([hidden, cell], 1)


def train(steps: int, seed: int) -> Network:
    network, batch = Network(), make_batch("taran", size=128, seed=seed, autoreset=False, finish="deck")
    optimiser = torch.optim.Adam(network.parameters(), lr=5e-3)
    while steps > 0:
        batch.reset()
        games, states = np.arange(batch.size), torch.zeros(batch.size, 2, 2, WIDTH)  # [game, seat, ...]
        moves, finished = [], np.zeros(batch.size, bool)
        while not finished.all():  # with finish="deck", all the games end together
            observations, masks, players = batch.observe()
            seats = players.astype(int)
            logits, values, states[games, seats] = network(observations, masks, states[games, seats])
            choice = torch.distributions.Categorical(logits=logits)
            actions = choice.sample()
            moves.append((seats, choice.log_prob(actions), choice.entropy(), values))
            rewards, finished = batch.step(actions.numpy())
        earned = torch.cat([torch.from_numpy(rewards[games, seats]) for seats, *_ in moves])
        log_probs, entropies, values = (torch.cat(column) for column in list(zip(*moves, strict=True))[1:])
        loss = -log_probs * (earned - values.detach()) - 0.01 * entropies + 0.5 * (earned - values) ** 2
        optimiser.zero_grad()
        loss.mean().backward()
        optimiser.step()
        steps -= len(earned)
    return network


class Remembering:
    """The agent. Whoever runs the games keeps its states. Its weights are read at the first move."""

    @functools.cached_property
    def network(self) -> Network:
        network = Network()
        network.load_state_dict(load_file(weights_of(__file__)))
        return network.requires_grad_(False)

    def initial_state(self, n: int) -> np.ndarray:
        return np.zeros((n, 2, WIDTH), np.float32)

    def __call__(self, observations: np.ndarray, masks: np.ndarray, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, _, after = self.network(observations, masks, torch.from_numpy(state))
        return logits.softmax(1).numpy(), after.numpy()


agent = Remembering()

if __name__ == "__main__":
    save_file(train_as_asked(__file__, train, 300_000).state_dict(), weights_of(__file__))
    sys.exit(main(["match", f"{__file__}:agent@greedy", "random"]))
