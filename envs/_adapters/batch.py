"""Many games at once, every seat, arrays only."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from taran_rl._common.compiling import kernel
from taran_rl._common.errors import InputError, shown
from taran_rl.envs._adapters.checks import check_flag, check_options, check_size
from taran_rl.envs._core import Deal, Game, check_env_seed, check_on_illegal, game_keys, make_game, seeded_keys

# One seed for all the games, or one for each. None goes on to the next deal.
Seeds = int | list[int | None] | None


class Batch:
    """`size` games, stepped together. Make one with `make_batch`."""

    def __init__(self, game: Game, size: int, seed: int | None, autoreset: bool, on_illegal: str) -> None:
        self._game = game
        self._autoreset = check_flag("autoreset", autoreset)
        self._on_illegal = check_on_illegal(on_illegal)
        self._size = self.size = check_size("size", size, game)  # the kernels rely on the one that users cannot set
        self.observation_size, self.action_count = game.observation_size, game.actions
        self._rows = np.arange(self.size)
        self._states = game.start(game_keys(seed, self.size))
        self._players = self._states["player"].copy()

    def reset(self, seed: int | None = None, deals: Iterable[Deal] | None = None) -> None:
        """Deal every game anew: from `seed`, or else the next deals of the present seed.

        `deals` holds one fixed deal a game, in the form of the environments' reset options.
        """
        try:
            deals = None if deals is None else list(deals)
        except TypeError as error:
            raise InputError(f"deals is a list with one deal a game, not {shown(deals)}") from error
        if deals is not None and len(deals) != self._size:
            raise InputError(f"expected {self._size} deals, one a game, not {len(deals)}")
        self._states = fresh_states(self._game, self._states, self._size, check_env_seed(seed), deals or ())
        self._players = self._states["player"].copy()

    def observe(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For the player to move: observations [N, D] float32, masks [N, A] int8, and its seat [N] int8."""
        observations, masks = self._game.observe(self._states, self._rows, self._players)
        return observations, masks, self._players.copy()

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray]:
        """Play one action a game. Returns rewards [N, seats] float32, by seat, and finished [N] bool.

        A finished game is dealt anew. Without `autoreset` it is held: it stays finished, ignores
        its action, and pays its rewards only once.
        """
        actions = self._game.check_actions(actions, self._size)
        held = None if self._autoreset else self._states["end"] != 0
        self._game.step(self._states, self._rows, actions, self._on_illegal)
        rewards = np.empty((self._size, self._game.traits.seats), np.float32)
        finished = np.empty(self._size, bool)
        _read_results(self._states, rewards, finished, self._players)
        if held is not None:
            rewards[held] = 0
        elif len(ended := finished.nonzero()[0]):
            self._game.deal(self._states, ended)
            self._players[ended] = self._states["player"][ended]
        return rewards, finished


def make_batch(
    game: str = "taran",
    size: int = 1024,
    seed: int | None = None,
    *,
    autoreset: bool = True,
    on_illegal: str = "forfeit",
    **rules: Any,
) -> Batch:
    """A batch of `size` games, dealt and ready to observe."""
    return Batch(make_game(game, rules), size, seed, autoreset, on_illegal)


def fresh_states(game: Game, previous: np.ndarray | None, size: int, seed: Seeds, deals: Sequence[Deal]) -> np.ndarray:
    """The games after a reset. They are a new array, so a bad deal leaves the old ones as they were."""
    if isinstance(seed, list):
        if None in seed:
            states = fresh_states(game, previous, size, None, ())
            given = [row for row, one in enumerate(seed) if one is not None]
            states[given] = game.start(seeded_keys([seed[row] for row in given]))
        else:
            states = game.start(seeded_keys(seed))
    elif seed is None and previous is not None:
        states = previous.view(np.uint8).copy().view(previous.dtype)  # NumPy copies records field by field
        game.deal(states, np.arange(size))
    else:
        states = game.start(game_keys(seed, size))
    for row, deal in enumerate(deals):
        game.fix_deal(states, row, deal)
    return states


def deal_in(game: Game, options: Mapping[str, Any] | None) -> list[Deal]:
    """The fixed deal in reset options, if any. Wrappers pass other keys through, so those are no error."""
    deal = {key: value for key, value in check_options(options).items() if key in game.deal_keys}
    return [deal] if deal else []


@kernel
def _read_results(games: np.ndarray, rewards: np.ndarray, finished: np.ndarray, players: np.ndarray) -> None:
    for row in range(len(games)):
        game = games[row]
        for seat in range(2 if len(game.rewards) == 2 else rewards.shape[1]):  # a constant is unrolled
            rewards[row, seat] = game.rewards[seat]
        finished[row] = game.end != 0
        players[row] = game.player
