"""Checkpoints: `checkpoint.json` says what the agent is, `checkpoint.safetensors` holds its numbers."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, check_choice, check_int, shown
from taran_rl._common.files import read_document, reading, stamp, write_json
from taran_rl._common.tensors import read_tensors, write_tensors
from taran_rl.agents._baselines import Uniform
from taran_rl.envs._catalogue import stored_game
from taran_rl.envs._game import Game
from taran_rl.envs._policy import Policy
from taran_rl.envs._taran import Taran

VERSION = 1
DESCRIPTION = "checkpoint.json"
TARGET = "target"  # the folder in which a local response keeps a checkpoint that it responds to
NETWORK_KINDS = ("plays", "mlp")
_KINDS = (*NETWORK_KINDS, "table", "local-response", "uniform")
MAX_LAYERS, MAX_WIDTH = 8, 4096


@dataclass(frozen=True)
class Network:
    kind: str
    layers: tuple[int, ...]
    play_width: int

    def __post_init__(self) -> None:
        check_choice("network", self.kind, NETWORK_KINDS)
        if not isinstance(self.layers, list | tuple) or not 1 <= len(self.layers) <= MAX_LAYERS:
            raise InputError(f"layers must list 1 to {MAX_LAYERS} widths, not {shown(self.layers)}")
        for width in self.layers:
            check_int("a width in layers", width, 1, MAX_WIDTH)
        check_int("play_width", self.play_width, 1, MAX_WIDTH)


def save_checkpoint(folder: Path, game: Game, network: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """The description never changes within a run, so the pair of files is whole at every moment."""
    path = folder / DESCRIPTION
    write_tensors(path.with_suffix(".safetensors"), arrays)
    write_json(path, {**stamp("checkpoint", VERSION), **game.describe(), "network": dict(network)})


def description_of(path: Path) -> Path:
    """The JSON file of the checkpoint that a folder, or either of its files, names."""
    if path.is_dir():
        if not (path / DESCRIPTION).is_file():
            raise InputError(f"{path} holds no {DESCRIPTION}, so it is not an agent")
        return path / DESCRIPTION
    if path.suffix not in (".json", ".safetensors"):
        raise InputError(
            f"{path} is not a checkpoint (a .json and a .safetensors file); pickles, SB3's .zip among them, "
            "are never opened: load the model yourself and pass it to taran_rl.agents.from_sb3"
        )
    if not (description := path.with_suffix(".json")).exists():
        raise InputError(f"{path} is not a checkpoint: it has no {description.name} beside it")
    return description


def checkpoint_files(path: Path) -> dict[Path, Path]:
    """Every file of a checkpoint that has loaded, under the name that it would have in a folder of its own."""
    description = description_of(path)
    own = {Path(DESCRIPTION).with_suffix(end): description.with_suffix(end) for end in (".json", ".safetensors")}
    target = _target_folder(description, read_document(description, "checkpoint", VERSION)["network"])
    return own | {TARGET / name: file for name, file in (checkpoint_files(target) if target else {}).items()}


def _target_folder(description: Path, network: Mapping[str, Any]) -> Path | None:
    if network["kind"] != "local-response" or network["built_in"] is not None:
        return None
    if (folder := description.parent / TARGET).is_symlink() or not folder.is_dir():
        raise InputError(f"the folder {folder} is missing")
    return folder


class Checkpoint:
    """A checkpoint, read whole."""

    def __init__(self, path: Path) -> None:
        self._description = description = description_of(path)
        document = read_document(description, "checkpoint", VERSION)
        self._arrays, _ = read_tensors(description.with_suffix(".safetensors"))
        with reading(description):
            self._made_for, self._network = stored_game(document), document["network"]
            self._kind = check_choice("network", self._network["kind"], _KINDS)
            target = _target_folder(description, self._network)
            self._target: Checkpoint | None = Checkpoint(target) if target else None

    def policy_for(self, game: Game) -> Policy:
        description, made_for = self._description, self._made_for
        with reading(description):
            if not made_for.fits(game):
                raise InputError(f"{description} is for the game {made_for}, not {game}; pass its game and rules")
            if self._kind in NETWORK_KINDS:
                checked = Network(**self._network)
                from taran_rl.agents._networks import ActorLogits, TorchAgent, build_policy  # imports torch

                return TorchAgent(ActorLogits(build_policy(checked, game, self._arrays)))
            if self._kind == "uniform" or not isinstance(game, Taran):
                return Uniform()
            if self._kind == "local-response":
                return self._local_response(game)
            if any(made_for.options[key] != game.options[key] for key in ("tie", "next_attacker")):
                raise InputError(f"{description} is a table for {made_for}, and cannot play {game}")
            from taran_rl.agents._table import Table

            return Table(game, self._arrays, bool(self._network["by_history"]))

    def _local_response(self, game: Taran) -> Policy:
        # Those modules load checkpoints, and so import this one.
        from taran_rl.agents._builtins import is_built_in
        from taran_rl.agents._loading import Agent, greedy, load_for
        from taran_rl.agents._local_response import LocalResponse

        name = self._network["built_in"]
        if not self._target and not is_built_in(name):  # any other spec could run code
            raise InputError(f"{shown(name)} is not a built-in agent")
        target = Agent(TARGET, game, self._target.policy_for) if self._target else load_for(name, game)
        return LocalResponse(greedy(target) if self._network["greedy"] else target, game, self._network["deals"])
