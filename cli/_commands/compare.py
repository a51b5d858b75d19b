"""compare experiments with each other and the published references, or score cards side by side"""

import argparse
from pathlib import Path
from typing import Any

from taran_rl.cli._arguments import new_folder, refuse
from taran_rl.cli._output import Outcome, columns, with_interval

SEED_HELP = "not for this command"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources = "folders from `taran experiment`, and reference:TRACK; or else cards from `taran benchmark`"
    parser.add_argument("cards", nargs="+", metavar="RESULTS", help=sources)
    parser.add_argument(
        "--out", metavar="DIR", help="for experiments' figure and tables (default: a new folder in runs/)"
    )


def run(options: argparse.Namespace) -> Outcome:
    refuse(options, "each card or experiment names its own game", "game", "rule", "seed")
    from taran_rl._common.files import user_path
    from taran_rl.eval._benchmark import comparable_cards
    from taran_rl.train._comparisons import is_experiment

    if any(map(is_experiment, options.cards)):
        return _compare_experiments(options.cards, new_folder("compare") if options.out is None else options.out)
    cards = comparable_cards(list(map(user_path, options.cards)))
    refuse(options, "score cards are only printed", "out")
    return Outcome({"cards": cards}, card_table(cards))


def _compare_experiments(sources: list[str], out: str | Path) -> Outcome:
    from taran_rl.train._comparisons import compare, improvement_rows, summary_rows, summary_title

    result = compare(sources, out)
    lines = []
    for each in result["tracks"].values() if "tracks" in result else [result]:
        title = f"Track {each['track']}" if each["track"] else "No track"
        lines += [f"{title}. {summary_title(each)}", *columns(summary_rows(each)), ""]
        if chances := improvement_rows(each):
            lines += [*columns(chances), ""]
    figure = Path(out, "ladder.png" if "tracks" in result else "curves.png")
    return Outcome(result, lines, saved=[f"The figure is {figure}, with the tables beside it."])


def card_table(cards: list[dict[str, Any]]) -> list[str]:
    """Return a title, a table with a column for each score card, and the cards' caveats."""
    from taran_rl.eval._benchmark import card_name

    first = cards[0]
    rows = [
        (f"against {name}", *(with_interval(card["scores"][name], card["intervals"][name]) for card in cards))
        for name in first["scores"]
    ]
    is_bound = any(card["exploitability"] is not None and not card["exact"] for card in cards)
    if "par" in first:  # a group, which has no exploitability
        rows.append(("par", *[f"{first['par']:.3f}"] * len(cards)))
    else:
        rows.append(("exploitability, at least" if is_bound else "exploitability", *map(_format_exploitability, cards)))
    if any("best_bound" in card for card in cards):
        rows.append(("with the late response, at least", *map(_format_best_bound, cards)))
    quick = " (quick)" if first["quick"] else ""
    title = f"Protocol {first['protocol']}{quick}, {card_name(first)}, with 95% intervals"
    caveats = [caveat for card in cards for caveat in card.get("caveats", [])]
    return [title, *columns([("", *(card["agent"] for card in cards)), *rows]), *caveats]


def _format_exploitability(card: dict[str, Any]) -> str:
    if card["exploitability"] is None:
        return "unknown: has memory, or is a mixture"
    if card["exact"]:
        return f"{card['exploitability']:.4f}"
    return _format_bound(card["exploitability"], card["exploitability_interval"])


def _format_best_bound(card: dict[str, Any]) -> str:
    if "best_bound" not in card:
        return "not measured"
    return _format_bound(card["best_bound"]["exploitability"], card["best_bound"]["interval"])


def _format_bound(value: float, interval: tuple[float, float]) -> str:
    """Format a lower bound on exploitability, which says nothing unless its interval is above 0."""
    return with_interval(value, interval) if interval[0] > 0 else "no bound found"
