"""Taran as an OpenSpiel Python game, and OpenSpiel's DQN on it. Needs the `openspiel` extra.

Importing this registers the game as "python_taran". Chance lays out the deck card by card, and picks
the first attacker; from there on the real environment plays. Suit 0 is trump, which loses nothing.
"""

import itertools

import numpy as np
import pettingzoo
import pyspiel
import torch
from open_spiel.python import rl_environment
from open_spiel.python.algorithms.random_agent import RandomAgent
from open_spiel.python.pytorch.dqn import DQN
from recipe import ACTIONS, OBSERVATION, WIDTH, saved_agent, train_and_match

import taran_rl.envs  # noqa: F401

DECK = list(itertools.product(range(1, 10), range(4)))
TYPE = pyspiel.GameType(
    short_name="python_taran",
    long_name="Taran",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
)


class TaranGame(pyspiel.Game):
    def __init__(self, params: dict | None = None) -> None:
        super().__init__(TYPE, pyspiel.GameInfo(ACTIONS, len(DECK), 2, -1.0, 1.0, 0.0, 12), params or {})

    def new_initial_state(self) -> "TaranState":
        return TaranState(self)

    def max_chance_nodes_in_history(self) -> int:
        return len(DECK) + 1

    def make_py_observer(self, iig_obs_type: object = None, params: object = None) -> "Observer":
        return Observer()


class TaranState(pyspiel.State):
    def __init__(self, game: TaranGame) -> None:
        super().__init__(game)
        self.order, self.env = [], None

    def current_player(self) -> int:
        if self.env is None:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.env.agents.index(self.env.agent_selection)

    def is_terminal(self) -> bool:
        return self.env is not None and any(self.env.terminations.values())

    def returns(self) -> list[float]:
        return list(self.env.rewards.values()) if self.env else [0.0, 0.0]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        left = sorted(set(range(len(DECK))) - set(self.order)) or [0, 1]
        return [(outcome, 1 / len(left)) for outcome in left]

    def _legal_actions(self, player: int) -> list[int]:
        return np.flatnonzero(self.env.observe(f"player_{player}")["action_mask"]).tolist()

    def _apply_action(self, action: int) -> None:
        if self.env:
            self.env.step(action)
        elif len(self.order) < len(DECK):
            self.order.append(action)
        else:
            self.env = pettingzoo.make("aec", "taran_rl/taran-v0")
            self.env.reset(
                seed=0, options={"deck": [DECK[card] for card in self.order], "trump": 0, "attacker": action}
            )

    def _action_to_string(self, player: int, action: int) -> str:
        return f"{'chance' if player < 0 else 'play'} {action}"

    def __str__(self) -> str:
        return self.history_str()


class Observer:
    """The observation holds all that a player knows, so it serves as the information state too."""

    def __init__(self) -> None:
        self.tensor = np.zeros(OBSERVATION, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: TaranState, player: int) -> None:
        self.tensor[:] = state.env.observe(f"player_{player}")["observation"] if state.env else 0

    def string_from(self, state: TaranState, player: int) -> str:
        self.set_from(state, player)
        return f"{player}:{self.tensor.tobytes().hex()}"


pyspiel.register_game(TYPE, TaranGame)


def train(steps: int, seed: int) -> torch.nn.Module:
    env = rl_environment.Environment("python_taran", chance_event_sampler=rl_environment.ChanceEventSampler(seed))
    sizes = {"hidden_layers_sizes": (WIDTH, WIDTH), "batch_size": 256, "replay_buffer_capacity": steps}
    pace = {"learning_rate": 1e-3, "learn_every": 16, "update_target_network_every": 500}
    learner = DQN(
        0, OBSERVATION, ACTIONS, optimizer_str="adam", epsilon_decay_duration=steps // 2, seed=seed, **sizes, **pace
    )
    players = (learner, RandomAgent(1, ACTIONS))
    while steps > 0:
        time_step = env.reset()
        while not time_step.last():
            mover = time_step.observations["current_player"]
            time_step = env.step([players[mover].step(time_step).action])
            steps -= mover == 0
        learner.step(time_step)
    return learner._q_network


agent = saved_agent(__file__)

if __name__ == "__main__":
    train_and_match(__file__, train, steps=40_000)
