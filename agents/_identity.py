"""A hash that tells agents apart by what they are, whatever they are called."""

import hashlib
import inspect
import os
from pathlib import Path

import numpy as np

from taran_rl.agents._checkpoint import description_of
from taran_rl.agents._loading import GREEDY, Agent, Spec, kind_of_spec, load_for
from taran_rl.agents._plugins import plugin_module
from taran_rl.envs._game import Game
from taran_rl.envs._policy import ask
from taran_rl.envs._random import game_keys

_PROBE_GAMES, _PROBE_MOVES = 32, 8


def agent_hash(spec: Spec, game: Game) -> str:
    """SHA-256 of a built-in's name, or of a checkpoint's files.

    Users' code can load weights from anywhere, so its hash covers its file, if it has one, and its
    answers in some fixed positions.
    """
    digest = hashlib.sha256()
    if callable(spec):
        digest.update(_answers(load_for(spec, game), game))
        return digest.hexdigest()
    text = os.fspath(spec)
    base = text.removesuffix(GREEDY)
    kind = kind_of_spec(base)
    if kind == "built-in":
        digest.update(base.encode())
    elif kind == "checkpoint":
        description = description_of(Path(base).expanduser())
        digest.update(description.read_bytes() + description.with_suffix(".safetensors").read_bytes())
    else:
        source = inspect.getsourcefile(plugin_module(base))
        digest.update((Path(source).read_bytes() if source else b"") + _answers(load_for(base, game), game))
    digest.update(text.removeprefix(base).encode())
    return digest.hexdigest()


def _answers(agent: Agent, game: Game) -> bytes:
    states, answers = game.start(game_keys(0, _PROBE_GAMES)), b""
    for _ in range(_PROBE_MOVES):
        if len(rows := np.flatnonzero(states["end"] == 0)):
            probabilities = ask(agent, *game.observe(states, rows))
            answers += np.rint(probabilities * 100).astype(np.uint8).tobytes()
            game.step(states, rows, np.zeros(len(rows), np.int64))
    return answers
