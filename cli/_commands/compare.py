"""set score cards side by side, if they are comparable"""

import argparse
from typing import Any

from taran_rl.cli._arguments import refuse
from taran_rl.cli._output import Outcome, columns, with_interval

SEED_HELP = "not for this command"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cards", nargs="+", metavar="CARD.json", help="from `taran benchmark`")


def run(options: argparse.Namespace) -> Outcome:
    refuse(options, "each card names its own game", "game", "rule", "seed")
    from taran_rl._common.files import user_path
    from taran_rl.eval._benchmark import comparable_cards

    cards = comparable_cards(list(map(user_path, options.cards)))
    return Outcome({"cards": cards}, card_table(cards))


def card_table(cards: list[dict[str, Any]]) -> list[str]:
    first = cards[0]
    rows = [
        (f"against {name}", *(with_interval(card["scores"][name], card["intervals"][name]) for card in cards))
        for name in first["scores"]
    ]
    is_bound = any(card["exploitability"] is not None and not card["exact"] for card in cards)
    rows.append(("exploitability, at least" if is_bound else "exploitability", *map(_exploitability, cards)))
    if any("best_bound" in card for card in cards):
        rows.append(("with the late response, at least", *map(_best_bound, cards)))
    title = f"Protocol {first['protocol']}{' (quick)' if first['quick'] else ''}, {first['game']}, with 95% intervals"
    return [title, *columns([("", *(card["agent"] for card in cards)), *rows])]


def _exploitability(card: dict[str, Any]) -> str:
    if card["exploitability"] is None:
        return "unknown: has memory"
    if card["exact"]:
        return f"{card['exploitability']:.4f}"
    return with_interval(card["exploitability"], card["exploitability_interval"])


def _best_bound(card: dict[str, Any]) -> str:
    if "best_bound" not in card:
        return "not measured"
    return with_interval(card["best_bound"]["exploitability"], card["best_bound"]["interval"])
