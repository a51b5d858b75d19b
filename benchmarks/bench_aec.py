"""Decisions a second in the usual PettingZoo loop, on each env as `pettingzoo.make` returns it."""

import random
from collections.abc import Iterator

import pettingzoo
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


def measure() -> Iterator[bool]:
    ours, theirs = side_by_side(loop("taran_rl/taran-v0"), loop(LEDUC))
    yield compare("AEC decisions", ours, "PettingZoo's Leduc", theirs, 8)
