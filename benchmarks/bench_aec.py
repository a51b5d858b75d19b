"""Decisions a second in the usual PettingZoo loop, on each env as `pettingzoo.make` returns it."""

import random
from collections.abc import Iterator

import pettingzoo
import pyspiel
from timing import Work, compare, side_by_side

import taran_rl.envs  # noqa: F401

LEDUC = next(name for name in pettingzoo.aec_registry if "leduc_holdem" in name)


def loop(env_id: str) -> Work:
    env, rng = pettingzoo.make("aec", env_id), random.Random(0)
    env.reset(seed=0)

    def one_game() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            observation, _, done, cut_short, _ = env.last()
            if done or cut_short:
                env.step(None)
            else:
                env.step(rng.choice(observation["action_mask"].nonzero()[0].tolist()))
                decisions += 1
        return decisions

    return one_game


def open_spiel_loop() -> Work:
    """OpenSpiel's own loop, with no wrapper. Like ours, each decision fetches an observation and a mask."""
    game, rng = pyspiel.load_game("leduc_poker"), random.Random(0)

    def one_game() -> int:
        state = game.new_initial_state()
        decisions = 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                state.legal_actions_mask()
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return decisions

    return one_game


def measure() -> Iterator[bool]:
    ours, theirs, raw = side_by_side(loop("taran_rl/taran-v0"), loop(LEDUC), open_spiel_loop(), seconds=0.5, rounds=11)
    yield compare("AEC decisions", ours, "PettingZoo's Leduc", theirs, 8)
    yield compare("AEC decisions", ours, "OpenSpiel's own loop on Leduc", raw, 0.55)
