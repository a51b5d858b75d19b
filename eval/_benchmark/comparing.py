"""Reads score cards to set them side by side."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from taran_rl._common.errors import InputError, check_number
from taran_rl._common.files import read_document, reading
from taran_rl.eval._benchmark.score_card import CARD_VERSION, card_name


def comparable_cards(paths: Sequence[Path]) -> list[dict[str, Any]]:
    """Read and check the cards. Refuse them unless they have the same protocol, game and numbers of games."""
    cards = [read_document(path, "score-card", CARD_VERSION) for path in paths]
    for path, card in zip(paths, cards, strict=True):
        with reading(path):
            own, first = (each | {"game": card_name(each)} for each in (card, cards[0]))
            for key in ("protocol", "game", "quick"):
                if own[key] != first[key]:
                    raise InputError(
                        f"{path} has {key} {own[key]} and {paths[0]} has {first[key]}, so they cannot be "
                        "compared; run the same benchmark on both agents"
                    )
            figures = [(card["scores"][name], card["intervals"][name]) for name in cards[0]["scores"]]
            exploitability = card["exploitability"], card["exploitability_interval"]
            if exploitability != (None, None):  # a group, or an agent with memory, has none
                figures.append(exploitability)
            if "best_bound" in card:  # older cards lack it, as do those with an exact figure
                figures.append((card["best_bound"]["exploitability"], card["best_bound"]["interval"]))
            check_number("par", card.get("par", 0.5), 0, 1)
            for value, (low, high) in figures:
                for number in (value, low, high):
                    check_number("a figure", number, 0, 1)
            if not all(isinstance(caveat, str) for caveat in card.get("caveats", [])):
                raise InputError("its caveats must be text")
            card["agent"], card["exact"] = str(card["agent"]), bool(card["exact"])
    return cards
