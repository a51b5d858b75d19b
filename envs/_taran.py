"""Taran as a `Game`: options, deals, and what a player sees on the table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, check_choice, check_int, shown
from taran_rl.envs import _taran_observation as observation
from taran_rl.envs import _taran_rules as taran
from taran_rl.envs._game import Deal, Game, check_deck
from taran_rl.envs._scene import AGENTS, Face, Row, Scene, result_line, suit_sign
from taran_rl.envs._taran_rules import HAND, MAX_CARDS, MIN_CARDS, PLAY

CHOICES = {
    "finish": ("majority", "deck"),
    "next_attacker": ("winner", "alternate", "lot"),
    "tie": ("attacker", "defender"),
}


class Taran(Game):
    family = "taran"
    dtype = taran.STATE
    info_keys = ("tricks", "opponent_tricks", "end")
    deal_keys = ("deck", "trump", "attacker", "lots")
    shape_options = ("ranks", "suits")
    glance = observation.GLANCE

    def __init__(self, name: str, ranks: Any, suits: Any, **choices: Any) -> None:
        ranks, suits = check_int("ranks", ranks, 1, MAX_CARDS), check_int("suits", suits, 1, MAX_CARDS)
        self.cards = ranks * suits
        if self.cards % HAND or not MIN_CARDS <= self.cards <= MAX_CARDS:
            raise InputError(
                f"ranks={ranks} and suits={suits} make {self.cards} cards; "
                f"the deck's size must be a multiple of {HAND}, from {MIN_CARDS} to {MAX_CARDS}"
            )
        chosen = {key: check_choice(key, choices[key], values) for key, values in CHOICES.items()}
        tricks = self.cards // HAND
        self.rules = taran.Rules(
            ranks=ranks,
            suits=suits,
            suit_bits=max(1, (suits - 1).bit_length()),
            tricks=tricks,
            tricks_to_stop=tricks // 2 + 1 if chosen["finish"] == "majority" else tricks,
            next_attacker=CHOICES["next_attacker"].index(chosen["next_attacker"]),
            defender_takes_ties=int(chosen["tie"] == "defender"),
        )
        self._plain_rules = tuple(self.rules)  # Numba takes microseconds to recognise a named tuple, at every call
        options = {**chosen, "ranks": ranks, "suits": suits}
        super().__init__(name, options, taran.ACTIONS, observation.slice_sizes(self.rules))

    def deal(self, states: np.ndarray, rows: np.ndarray, advance: bool = True) -> None:
        taran.deal_rows(states, rows, advance, self._plain_rules)

    def read_deal(self, state: Any) -> dict[str, Any]:
        attacker, *lots = state["attackers"][: self.rules.tricks].tolist()
        deal = {"deck": self.named(state, state["deck"]), "trump": int(state["trump"]), "attacker": attacker}
        return deal | ({"lots": lots} if self.rules.next_attacker == taran.LOT else {})

    def _set_deal(self, state: Any, deal: Deal) -> None:
        rules = self.rules
        deck = check_deck(deal["deck"], range(1, rules.ranks + 1), rules.suits)
        trump = check_int("trump", deal["trump"], 0, rules.suits - 1)
        attackers = [check_int("attacker", deal["attacker"], 0, 1)]
        if "lots" in deal:
            attackers += self._check_lots(deal["lots"])
        places = [rules.suits - 1 if suit == trump else suit - (suit > trump) for suit in range(rules.suits)]
        state["deck"][: self.cards] = [taran.make_card(rank, places[suit], rules) for rank, suit in deck]
        state["trump"] = trump
        state["attackers"][: len(attackers)] = attackers
        taran.begin(state, rules)

    def _check_lots(self, lots: Any) -> list[int]:
        if self.rules.next_attacker != taran.LOT:
            raise InputError('a deal may give "lots" only under next_attacker="lot"')
        if not isinstance(lots, list | tuple | np.ndarray) or len(lots) >= self.rules.tricks:
            raise InputError(f"lots must list at most {self.rules.tricks - 1} later attackers, not {shown(lots)}")
        return [check_int("a lot", lot, 0, 1) for lot in lots]

    def named(self, state: Any, cards: Iterable[int]) -> list[tuple[int, int]]:
        """Cards of a game as (rank, suit), without the empty slots."""
        trump, places = int(state["trump"]), 1 << self.rules.suit_bits
        pairs = (divmod(int(card), places) for card in cards if card)
        return [(rank, trump if place == places - 1 else place + (place >= trump)) for rank, place in pairs]

    def faces(self, state: Any, *groups: Any) -> list[Face]:
        """The cards of hands or plays, as they are shown."""
        cards = b"".join(int(group).to_bytes(HAND, "little") for group in groups)
        return [Face(str(rank), suit, suit == int(state["trump"])) for rank, suit in self.named(state, cards)]

    def _first_unlawful(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        return taran.first_unlawful(states, rows, actions)

    def _move(self, states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> int:
        return taran.step_rows(states, rows, actions, self._plain_rules)

    def _observe_into(
        self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, observations: np.ndarray, masks: np.ndarray
    ) -> None:
        observation.observe_rows(states, rows, seats, self._plain_rules, observations, masks)

    def _infos_into(self, states: np.ndarray, rows: np.ndarray, seats: np.ndarray, infos: np.ndarray) -> None:
        observation.info_rows(states, rows, seats, infos)

    def stock(self, tricks_played: int) -> int:
        return max(0, self.cards - 2 * HAND - 2 * PLAY * tricks_played)

    def _hidden(self, state: Any) -> np.ndarray:
        """The stock, top first, then zeros."""
        left = self.stock(int(state["moves"]) // 2)
        values = np.zeros(self.stock(0))
        for index, card in enumerate(state["deck"][self.cards - left : self.cards]):
            values[index] = taran.kinds_of(card, self.rules) / (2 * self.rules.ranks + 1)
        return values

    def scene(self, state: Any, seat: int, reveal: bool = False) -> Scene:
        done, defending = divmod(int(state["moves"]), 2)
        mover, tricks, plays = int(state["player"]), state["tricks"], state["plays"]
        status = f"{AGENTS[mover]} to {'defend' if defending else 'attack'}"
        if state["end"]:
            status = result_line(int(state["reward"])) + (" by forfeit" if state["end"] == taran.FORFEIT else "")
        lines = [
            f"Taran | trump {suit_sign(int(state['trump']))} (marked) | stock {self.stock(done)} | {status}",
            f"Tricks: {AGENTS[0]} {tricks[0]}, {AGENTS[1]} {tricks[1]}, of {self.rules.tricks}",
        ]
        last_attack = last_defence = []
        if done:
            last_attack, last_defence = (self.faces(state, play) for play in self.trick_plays(state, done - 1))
            attacker, winner = state["attackers"][done - 1], taran.trick_winner(state, done - 1, self.rules)
            lines[1] += f" | last: {AGENTS[attacker]} attacked, {AGENTS[winner]} won"
        other_hand = self.faces(state, state["hands"][1 - seat])
        rows = [
            Row(f"{AGENTS[1 - seat]}'s hand", other_hand if reveal else [None] * len(other_hand)),
            Row("attack", self.faces(state, plays[1 - mover, done]) if defending else []),
            Row(f"{AGENTS[seat]}'s hand", self.faces(state, state["hands"][seat])),
            Row("last attack", last_attack, small=True),
            Row("last defence", last_defence, small=True),
            Row("cards out", self.faces_out(state), small=True, room=self.cards),
        ]
        return Scene(lines, rows)

    def faces_out(self, state: Any) -> list[Face]:
        """The cards of the finished tricks, sorted."""
        faces = self.faces(state, *state["plays"][:, : int(state["moves"]) // 2].flat)
        return sorted(faces, key=lambda face: (int(face.rank), face.trump, face.suit))

    @staticmethod
    def trick_plays(state: Any, trick: int) -> tuple[int, int]:
        """The attack of a trick, and its defence."""
        attacker = int(state["attackers"][trick])
        return state["plays"][attacker, trick], state["plays"][1 - attacker, trick]
