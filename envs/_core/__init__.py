"""What every game shares: the `Game` class, rule options, the catalogue, randomness and the agent protocol."""

from taran_rl.envs._core.catalogue import GAMES, Entry, make_game, observation_slices, stored_game
from taran_rl.envs._core.deals import Deal, check_deck
from taran_rl.envs._core.game import Game, check_on_illegal, state_fields
from taran_rl.envs._core.options import Option, Setup
from taran_rl.envs._core.policy import Capabilities, OwnPolicy, Policy, Shortcut, ask, capabilities_of, choose, name_of
from taran_rl.envs._core.randomness import (
    FIRST_FURTHER_OPPONENT_DRAW,
    FIRST_LOT_DRAW,
    NEXT_KEY_DRAW,
    OPPONENT_DRAW,
    TRUMP_DRAW,
    Stream,
    check_env_seed,
    draw,
    draw_below,
    draw_uniform,
    drawn_seats,
    game_keys,
    shuffle,
    uniforms,
)
from taran_rl.envs._core.scene import Face, Row, Scene, result_line, scene_text, seat_name, spelt_faces, suit_sign
from taran_rl.envs._core.traits import Traits, reward_for

__all__ = [
    "FIRST_FURTHER_OPPONENT_DRAW",
    "FIRST_LOT_DRAW",
    "GAMES",
    "NEXT_KEY_DRAW",
    "OPPONENT_DRAW",
    "TRUMP_DRAW",
    "Capabilities",
    "Deal",
    "Entry",
    "Face",
    "Game",
    "Option",
    "OwnPolicy",
    "Policy",
    "Row",
    "Scene",
    "Setup",
    "Shortcut",
    "Stream",
    "Traits",
    "ask",
    "capabilities_of",
    "check_deck",
    "check_env_seed",
    "check_on_illegal",
    "choose",
    "draw",
    "draw_below",
    "draw_uniform",
    "drawn_seats",
    "game_keys",
    "make_game",
    "name_of",
    "observation_slices",
    "result_line",
    "reward_for",
    "scene_text",
    "seat_name",
    "shuffle",
    "spelt_faces",
    "state_fields",
    "stored_game",
    "suit_sign",
    "uniforms",
]
