"""write an agent's standard score card"""

import argparse
import warnings
from pathlib import Path

from taran_rl.cli._arguments import SPEC_HELP, add_workers, common_keywords, given, new_folder
from taran_rl.cli._commands.compare import card_table
from taran_rl.cli._output import Outcome

SEED_HELP = "changes nothing: the deals are fixed"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=SPEC_HELP)
    parser.add_argument("--quick", action="store_true", help="fewer games, for a first look")
    parser.add_argument("--out", metavar="DIR", help="for the card (default: a new folder in runs/)")
    add_workers(parser)


def run(options: argparse.Namespace) -> Outcome:
    from taran_rl.eval import benchmark
    from taran_rl.eval._benchmark import card_name

    keywords = common_keywords(options)
    out = new_folder("benchmark") if options.out is None else options.out
    if keywords.pop("seed", None) is not None:
        warnings.warn("the benchmark's deals are fixed, so --seed changes nothing", stacklevel=1)
    card = benchmark(options.agent, out=out, **given(options, "quick", "workers"), **keywords)
    page = Path(out, f"card-{card_name(card)}.html")
    lines = [*card_table([card]), card["note"]]
    return Outcome(card, lines, saved=[f"The card is {page}, with its JSON beside it."])
