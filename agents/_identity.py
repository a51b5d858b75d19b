"""A hash that tells agents apart by what they are, whatever they are called."""

import hashlib
import inspect
import os
from pathlib import Path

import numpy as np

from taran_rl.agents._builtins import pinned
from taran_rl.agents._checkpoint import description_of
from taran_rl.agents._loading import GREEDY, Agent, Spec, kind_of_spec, load_for
from taran_rl.agents._plugins import plugin_module
from taran_rl.agents._probes import probe_positions
from taran_rl.envs._game import Game
from taran_rl.envs._policy import ask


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
        digest.update(pinned(base).encode())
    elif kind == "checkpoint":
        description = description_of(Path(base).expanduser())
        digest.update(description.read_bytes() + description.with_suffix(".safetensors").read_bytes())
    else:
        source = inspect.getsourcefile(plugin_module(base))
        digest.update((Path(source).read_bytes() if source else b"") + _answers(load_for(base, game), game))
    digest.update(text.removeprefix(base).encode())
    return digest.hexdigest()


def _answers(agent: Agent, game: Game) -> bytes:
    return np.rint(ask(agent, *probe_positions(game)) * 100).astype(np.uint8).tobytes()
