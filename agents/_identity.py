"""A hash that tells agents apart by what they are, whatever they are called."""

import hashlib

import numpy as np

from taran_rl._common.files import user_path
from taran_rl.agents._builtins import GREEDY, pinned
from taran_rl.agents._checkpoint import checkpoint_files
from taran_rl.agents._loading import Agent, Spec, kind_of_spec, load_for, spec_text
from taran_rl.agents._plugins import located
from taran_rl.agents._probes import probe_positions
from taran_rl.agents._sources import plugin_files
from taran_rl.envs._game import Game
from taran_rl.envs._policy import ask

_MOVES = 40  # the longest game of Taran


def agent_hash(spec: Spec, game: Game) -> str:
    """SHA-256 of a built-in's name, or of a checkpoint's files.

    Users' code can load weights from anywhere, so its hash covers its files, if it has any, and its
    answers all through some fixed games.
    """
    if callable(spec):
        return hashlib.sha256(_answers(load_for(spec, game), game)).hexdigest()
    text = spec_text(spec)
    base = text.removesuffix(GREEDY)
    kind = kind_of_spec(located(base))
    if kind == "built-in":
        parts = [pinned(base).encode()]
    elif kind == "checkpoint":
        parts = [file.read_bytes() for file in checkpoint_files(user_path(located(base))).values()]
    else:
        parts = [*(file.read_bytes() for file in plugin_files(base)[1]), _answers(load_for(base, game), game)]
    return hashlib.sha256(b"".join([*parts, text.removeprefix(base).encode()])).hexdigest()


def _answers(agent: Agent, game: Game) -> bytes:
    return np.rint(ask(agent, *probe_positions(game, _MOVES)) * 100).astype(np.uint8).tobytes()
