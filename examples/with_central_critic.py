"""Four with partners, by self-play on the batch view. The critic sees every card; the actor only its observation."""

import numpy as np
import torch
from recipe import mlp, saved_agent, train_and_match

from taran_rl.envs import make_batch, observation_slices

SEATS = 4
RULES = {"players": SEATS, "partners": True}
OBSERVATION = max(part.stop for part in observation_slices("group", **RULES).values())


def train(steps: int, seed: int) -> torch.nn.Module:
    batch = make_batch("group", size=128, seed=seed, autoreset=False, **RULES)
    actor, critic = mlp(inputs=OBSERVATION), mlp(SEATS, inputs=batch.state().shape[1])  # a value for each seat
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=3e-3)
    while steps > 0:
        batch.reset()
        moves, returns, finished = [], np.zeros((batch.size, SEATS), np.float32), np.zeros(batch.size, bool)
        while not finished.all():  # a finished game is held, with an empty mask
            observations, masks, players = batch.observe()
            live = np.flatnonzero(~finished)
            logits = actor(torch.from_numpy(observations[live])).masked_fill(torch.tensor(masks[live] == 0), -1e9)
            choice = torch.distributions.Categorical(logits=logits)
            actions, chosen = np.zeros(batch.size, int), choice.sample()
            actions[live] = chosen.numpy()
            values = critic(torch.from_numpy(batch.state()[live]))[np.arange(len(live)), players[live].astype(int)]
            moves.append((live, players[live], choice.log_prob(chosen), choice.entropy(), values))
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


agent = saved_agent(__file__, OBSERVATION)

if __name__ == "__main__":
    flags = ["--game", "group", "--rule", f"players={SEATS}", "--rule", "partners=true"]
    train_and_match(__file__, train, steps=500_000, game_flags=flags)
