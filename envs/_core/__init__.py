"""Defines what every game shares: the `Game` class, rule options, the catalogue, randomness and the agent protocol."""

from taran_rl.envs._core.array_checks import checked_masks
from taran_rl.envs._core.catalogue import GAMES, Entry, make_game, observation_slices, stored_game
from taran_rl.envs._core.deals import Deal, check_deal_keys, check_deck
from taran_rl.envs._core.game import FORFEIT, Game, check_on_illegal, copies_of, read_result, state_fields
from taran_rl.envs._core.memory import (
    Memories,
    ask_with_state,
    checked_state,
    has_memory,
    initial_state_of,
    refuse_memory,
    refuse_mixture,
)
from taran_rl.envs._core.options import Option, Setup
from taran_rl.envs._core.policy import (
    Capabilities,
    Memory,
    Note,
    OwnPolicy,
    Policy,
    Shortcut,
    ask,
    capabilities_of,
    choose,
    fresh_samples,
    name_of,
    one_hot,
    play_at_random,
    sample_number,
    within_masks,
)
from taran_rl.envs._core.randomness import (
    BELIEF_DRAW,
    FIRST_FURTHER_OPPONENT_DRAW,
    FIRST_LOT_DRAW,
    NEXT_KEY_DRAW,
    OPPONENT_DRAW,
    RESAMPLING_DRAW,
    TRUMP_DRAW,
    Stream,
    check_env_seed,
    draw,
    draw_below,
    draw_uniform,
    drawn_seats,
    game_keys,
    game_seed,
    seeded_keys,
    shuffle,
    subkeys,
    uniforms,
)
from taran_rl.envs._core.scene import (
    Row,
    Scene,
    ShownCard,
    for_stream,
    format_faces,
    result_line,
    scene_text,
    seat_name,
    suit_sign,
)
from taran_rl.envs._core.traits import Traits, reward_for
