"""A planner: it tries each play in games that fit what it sees, and lets `thrifty` play them out."""

import argparse
import sys

import numpy as np

from taran_rl.agents import load
from taran_rl.cli import main
from taran_rl.envs import sample_games

WORLDS = 32  # for each decision
ROWS_AT_ONCE = 16
plays_on = load("thrifty")


def mean_rewards(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """[N, 20], and -inf where masked. All the plays of a row meet the same worlds, in which we are player_0."""
    rows, actions = masks.nonzero()
    worlds = sample_games(observations, WORLDS, seed=0)
    games = worlds.take((WORLDS * rows[:, None] + np.arange(WORLDS)).ravel())
    earned, finished = games.step(actions.repeat(WORLDS))
    while not finished.all():
        seen, offered, _ = games.observe()
        rewards, finished = games.step(plays_on(seen, offered).argmax(axis=1))
        earned += rewards
    means = np.full(masks.shape, -np.inf)
    means[rows, actions] = earned[:, 0].reshape(-1, WORLDS).mean(axis=1)
    return means


def agent(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    parts = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(masks), ROWS_AT_ONCE))
    means = np.concatenate([mean_rewards(observations[part], masks[part]) for part in parts])
    return np.eye(masks.shape[1])[means.argmax(axis=1)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--games", default="2000")
    sys.exit(main(["match", f"{__file__}:agent", "thrifty", "--games", parser.parse_args().games]))
