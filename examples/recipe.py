"""What the recipes share: a small network, and the step from its weights to `taran match`."""

import argparse
import functools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from taran_rl.agents import Policy, from_torch
from taran_rl.cli import main

OBSERVATION, ACTIONS, WIDTH = 127, 20, 64


def mlp(outputs: int = ACTIONS, inputs: int = OBSERVATION) -> torch.nn.Sequential:
    layers = (torch.nn.Linear(inputs, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH), torch.nn.ReLU())
    return torch.nn.Sequential(*layers, torch.nn.Linear(WIDTH, outputs))


def weights_of(script: str) -> Path:
    return Path("runs", Path(script).stem + ".safetensors")


def saved_agent(script: str, inputs: int = OBSERVATION) -> Policy:
    """The agent that a recipe has trained. Its weights are read at the first move."""

    @functools.cache
    def loaded() -> Policy:
        network = mlp(inputs=inputs)
        network.load_state_dict(load_file(weights_of(script)))
        return from_torch(network)

    def agent(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return loaded()(observations, masks)

    return agent


def train_as_asked(script: str, train: Callable[[int, int], torch.nn.Module], steps: int) -> torch.nn.Module:
    """Train by the command line's flags, unless the script already has saved weights."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--seed", type=int, default=0)
    options, path = parser.parse_args(), weights_of(script)
    if path.exists():
        sys.exit(f"{path} already exists; move it away to train again")
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    trained = train(options.steps, options.seed)
    path.parent.mkdir(exist_ok=True)
    return trained


def train_and_match(
    script: str, train: Callable[[int, int], torch.nn.Module], steps: int, game_flags: Sequence[str] = ()
) -> None:
    """Train a network shaped like `mlp()`, save it, and enter the script's `agent` in a match with `game_flags`."""
    trained, path = train_as_asked(script, train, steps).parameters(), weights_of(script)
    save_file({name: tensor.detach() for name, tensor in zip(mlp().state_dict(), trained, strict=True)}, path)
    sys.exit(main(["match", f"{script}:agent@greedy", "random", *game_flags]))
