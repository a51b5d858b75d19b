"""Factories for the one-seat views, which turn `opponent=` into policies."""

from collections.abc import Mapping, Sequence
from typing import Any

from gymnasium.vector import AutoresetMode

from taran_rl._common.errors import InputError, check_number
from taran_rl.agents._loading import Spec, load_for
from taran_rl.envs._catalogue import make_game
from taran_rl.envs._game import Game
from taran_rl.envs._gymnasium import CardsEnv, CardsVectorEnv
from taran_rl.envs._one_seat import OneSeat
from taran_rl.envs._render import render_metadata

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


def seat_against(game: Game, size: int, opponent: Opponent, on_illegal: str = "forfeit") -> OneSeat:
    specs, weights = weighted(opponent)
    return OneSeat(game, size, [load_for(spec, game) for spec in specs], weights, on_illegal)


def make_env(
    game: str,
    opponent: Opponent = "random",
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    reveal: bool = False,
    **rules: Any,
) -> CardsEnv:
    return CardsEnv(seat_against(make_game(game, rules), 1, opponent, on_illegal), render_mode, reveal)


make_env.metadata = render_metadata()  # type: ignore[attr-defined]  # Gymnasium reads it for "rgb_array_list"


def make_vector_env(
    game: str,
    num_envs: int,
    opponent: Opponent = "random",
    render_mode: str | None = None,
    on_illegal: str = "forfeit",
    reveal: bool = False,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **rules: Any,
) -> CardsVectorEnv:
    table = seat_against(make_game(game, rules), num_envs, opponent, on_illegal)
    return CardsVectorEnv(table, render_mode, reveal, autoreset_mode)
