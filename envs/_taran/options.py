"""Taran's table of rule options, and the `Rules` that a choice of them makes."""

from collections.abc import Mapping
from typing import Any

from taran_rl._common.errors import InputError
from taran_rl.envs._core import Option
from taran_rl.envs._taran.state import ALTERNATE, HAND, LOT, MAX_CARDS, MIN_CARDS, WINNER, Rules

OPTIONS = (
    Option("finish", "majority", {"majority": "at a majority", "deck": "at the last card"}, "Ends", always_stored=True),
    Option(
        "next_attacker",
        "winner",
        {"winner": "the trick's winner", "alternate": "each in turn", "lot": "drawn by lot"},
        "Next attacker:",
        always_stored=True,
    ),
    Option(
        "tie", "attacker", {"attacker": "the attacker", "defender": "the defender"}, "Ties go to", always_stored=True
    ),
    Option("ranks", 9, range(1, MAX_CARDS + 1), shapes_agents=True, always_stored=True),
    Option("suits", 4, range(1, MAX_CARDS + 1), shapes_agents=True, always_stored=True),
)


def rules_for(options: Mapping[str, Any]) -> Rules:
    ranks, suits = options["ranks"], options["suits"]
    cards = ranks * suits
    if cards % HAND or not MIN_CARDS <= cards <= MAX_CARDS:
        raise InputError(
            f"ranks={ranks} and suits={suits} make {cards} cards; "
            f"the deck's size must be a multiple of {HAND}, from {MIN_CARDS} to {MAX_CARDS}"
        )
    return Rules(
        seats=2,
        sides=2,
        ranks=ranks,
        suits=suits,
        suit_bits=max(1, (suits - 1).bit_length()),
        tricks=cards // HAND,
        stops_early=int(options["finish"] == "majority"),
        next_attacker={"winner": WINNER, "alternate": ALTERNATE, "lot": LOT}[options["next_attacker"]],
        later_play_takes_ties=int(options["tie"] == "defender"),
    )
