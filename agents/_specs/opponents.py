"""Turns `opponent=` into the policies of a one-seat view."""

from collections.abc import Mapping, Sequence
from typing import Any

from taran_rl._common.errors import InputError, check_number
from taran_rl.agents._specs.loading import load_for
from taran_rl.agents._specs.spec import Spec
from taran_rl.envs._adapters import OneSeat
from taran_rl.envs._core import Game, Policy

# One spec, a list to draw from evenly, or specs with their weights.
Opponent = Spec | Sequence[Spec] | Mapping[Any, float]
MAX_OPPONENTS = 256


def weighted(opponent: Opponent) -> tuple[list[Any], list[float]]:
    if isinstance(opponent, Mapping):
        specs = list(opponent)
        weights = [check_number(f"the weight of {spec}", opponent[spec], 0, 1e9) for spec in specs]
    else:
        specs = list(opponent) if isinstance(opponent, list | tuple) else [opponent]
        weights = [1.0] * len(specs)
    if not 1 <= len(specs) <= MAX_OPPONENTS or not sum(weights):
        raise InputError(f"a mix needs 1 to {MAX_OPPONENTS} opponents, and some weight above 0")
    return specs, weights


def load_mix(opponent: Opponent, game: Game) -> tuple[list[Policy], list[float]]:
    specs, weights = weighted(opponent)
    return [load_for(spec, game) for spec in specs], weights


def seat_against(game: Game, size: int, opponent: Opponent, on_illegal: str = "forfeit") -> OneSeat:
    return OneSeat(game, size, *load_mix(opponent, game), on_illegal)
