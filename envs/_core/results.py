"""Copies what a step hands back out of the games' records."""

from typing import Any

import numpy as np

from taran_rl._common.compiling import inlined, kernel


@inlined
def read_result(game: Any, row: int, rewards: np.ndarray, finished: np.ndarray) -> None:
    for seat in range(2 if len(game.rewards) == 2 else rewards.shape[1]):  # a constant is unrolled
        rewards[row, seat] = game.rewards[seat]
    finished[row] = game.end != 0


@kernel
def read_results(games: np.ndarray, rewards: np.ndarray, finished: np.ndarray, players: np.ndarray) -> None:
    for row in range(len(games)):
        read_result(games[row], row, rewards, finished)
        players[row] = games[row].player
