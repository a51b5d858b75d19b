"""Games that an agent makes up to fit what it knows, played by the real rules."""

import numpy as np

from taran_rl._common.compiling import helper, inlined
from taran_rl.envs._taran.cards import Kinds, cards_of
from taran_rl.envs._taran.reading import read_attacker, read_play
from taran_rl.envs._taran.rules import begin, move
from taran_rl.envs._taran.state import GROUP_STATE, STATE, Rules, State


def pair_of_games(seats: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Two blank games, and the same as words, for `branch`."""
    games = np.zeros(2, STATE if seats == 2 else GROUP_STATE)
    return games, games.view(np.uint64).reshape(2, -1)


@inlined
def branch(games: np.ndarray, raw: np.ndarray) -> State:
    """The second game, as a copy of the first."""
    source, copy = raw[0], raw[1]
    for word in range(len(source)):
        copy[word] = source[word]
    return games[1]


@helper
def lay(game: State, play: Kinds, rules: Rules) -> None:
    """Have the player to move lay three kinds. The hands are nonsense afterwards, until they are set."""
    game.hands[game.player] = cards_of(play, rules)
    move(game, 0, rules)


@helper
def replay_observed(observation: np.ndarray, moves: int, rules: Rules, game: State) -> None:
    """Bring `game` to where the observer, in seat 0, stood after the first `moves`. Hands are not set."""
    for trick in range(rules.tricks):
        game.attackers[trick] = read_attacker(observation, trick, rules)
    begin(game, rules)
    for made in range(moves):
        lay(game, read_play(observation, game.player, made // rules.seats, rules), rules)
