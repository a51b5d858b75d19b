"""Makes the games known to PettingZoo and Gymnasium."""

import gymnasium
import pettingzoo

from taran_rl.envs._catalogue import GAMES


def register() -> None:
    for name, entry in GAMES.items():
        pettingzoo.register("aec", entry.env_id, "taran_rl.envs._aec:CardsAEC", kwargs={"game": name})
        pettingzoo.register("parallel", entry.env_id, "taran_rl.envs._parallel:CardsParallel", kwargs={"game": name})
        gymnasium.register(
            entry.env_id,
            # The factories live with the agents, since they turn `opponent=` into a policy.
            entry_point="taran_rl.agents._opponents:make_env",
            vector_entry_point="taran_rl.agents._opponents:make_vector_env",
            kwargs={"game": name},
            # Gymnasium's default wrappers would hide action_masks(); the env checks its own calls.
            order_enforce=False,
            disable_env_checker=True,
        )
