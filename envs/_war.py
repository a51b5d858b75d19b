"""War as a `Game`: options, deals, and what an onlooker sees."""

from typing import Any

import numpy as np

from taran_rl._common.errors import check_choice, check_int
from taran_rl._common.kernel import kernel
from taran_rl.envs import _war_rules as war
from taran_rl.envs._game import Deal, Game, check_deck
from taran_rl.envs._scene import AGENTS, Face, Row, Scene, result_line
from taran_rl.envs._war_rules import ACE, CARDS, LAST_ROUND, SUITS

MAX_ACTIONS = 256
END_REASONS = {
    war.ALL_CARDS: "all 52 cards",
    war.SHORT: "too few cards for a war",
    war.BOTH_SHORT: "neither has the cards for a war",
    war.ROUND_LIMIT: f"round {LAST_ROUND}",
}
_SLICE_SIZES = {"decks": 2, "piles": 2, "last_pair": 2, "table": 1, "round": 1}
_DECKS, _PILES, _LAST_PAIR, _TABLE, _ROUND = 0, 2, 4, 6, 7


class War(Game):
    family = "war"
    dtype = war.STATE
    info_keys = ("round", "wars", "ties", "cards", "end")
    deal_keys = ("deck",)
    shape_options = ("actions",)

    def __init__(self, name: str, pickup: Any, actions: Any) -> None:
        pickup = check_choice("pickup", pickup, ("winner", "seat"))
        actions = check_int("actions", actions, 1, MAX_ACTIONS)
        super().__init__(name, {"pickup": pickup, "actions": actions}, actions, _SLICE_SIZES)
        self.rules = war.Rules(int(pickup == "seat"))

    def deal(self, states: np.ndarray, rows: np.ndarray, advance: bool = True) -> None:
        war.deal_rows(states, rows, advance)

    def read_deal(self, state: Any) -> dict[str, Any]:
        return {"deck": [divmod(card, SUITS) for card in state["deck"].tolist()]}

    def _set_deal(self, state: Any, deal: Deal) -> None:
        deck = check_deck(deal["deck"], range(war.LOWEST, ACE + 1), SUITS)
        state["deck"][:] = [rank * SUITS + suit for rank, suit in deck]
        war.begin(state)

    def _move(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        war.step_rows(states, rows, self.rules)
        return 0

    def _observe_into(
        self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
    ) -> None:
        _observe_rows(states, rows, seats, observations, masks)

    def _infos_into(self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
        _info_rows(states, rows, seats, infos)

    def _hidden(self, state: Any) -> np.ndarray:
        """For each seat, the ranks of its deck and pile in order, then those that it has on the table."""
        ranks = np.zeros((2, CARDS + CARDS // 2))
        for seat in range(2):
            held, laid = state["held"][seat], state["laid"]
            ranks[seat, :held] = np.roll(state["queues"][seat], -int(state["top"][seat]))[:held] // SUITS
            ranks[seat, CARDS : CARDS + laid] = state["table"][seat, :laid] // SUITS
        return ranks.ravel() / ACE

    def scene(self, state: Any, seat: int, reveal: bool = False) -> Scene:
        status = "War!" if state["laid"] else "Flip"
        if state["end"]:
            status = f"{result_line(int(state['reward']))}: {END_REASONS[state['end']]}"
        lines = [f"War | round {state['round']} | wars {state['wars']}", status]
        rows = []
        for side in (1 - seat, seat):
            deck = int(state["in_deck"][side])
            lines.append(f"{AGENTS[side]}: deck {deck}, side pile {state['held'][side] - deck}")
            rows.append(Row(AGENTS[side], laid_faces(state, side, int(state["laid"])), room=CARDS // 2))
        return Scene(lines, rows)


def laid_faces(state: Any, seat: int, count: int) -> list[Face | None]:
    """The first `count` cards that `seat` laid this round; with 0, its card of the last pair."""
    cards = state["table"][seat, :count].tolist() or [card for card in [int(state["last_pair"][seat])] if card]
    return [None if index % (war.FACE_DOWN + 1) else _face(card) for index, card in enumerate(cards)]


def _face(card: int) -> Face:
    rank, suit = divmod(card, SUITS)
    return Face("JQKA"[rank - 11] if rank > 10 else str(rank), suit)


@kernel
def _observe_rows(
    games: np.ndarray, rows: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
) -> None:
    for index, row in enumerate(rows):
        game, out = games[row], observations[index]
        observer = seats[index] if len(seats) else game.player
        for side in range(2):
            seat = observer ^ side
            out[_DECKS + side] = game.in_deck[seat] * (1 / CARDS)
            out[_PILES + side] = (game.held[seat] - game.in_deck[seat]) * (1 / CARDS)
            out[_LAST_PAIR + side] = game.last_pair[seat] // SUITS * (1 / ACE)
        out[_TABLE] = game.laid * (2 / CARDS)
        out[_ROUND] = game.round * (1 / LAST_ROUND)
        for action in range(masks.shape[1]):
            masks[index, action] = game.player == observer and not game.end


@kernel
def _info_rows(games: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
    for index, row in enumerate(rows):
        game, out = games[row], infos[index]
        out[0], out[1], out[2], out[3], out[4] = (game.round, game.wars, game.ties, game.held[seats[index]], game.end)
