"""open the card table in a browser"""

import argparse

from taran_rl.cli._arguments import SPEC_HELP, parse_rules
from taran_rl.cli._output import Outcome

SEED_HELP = "default: new deals every time"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--agent", action="append", default=[], metavar="SPEC", help=f"repeatable: {SPEC_HELP}")
    parser.add_argument("--port", type=int, default=8765, help="on 127.0.0.1 (default: 8765; 0 for any free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--saves", metavar="DIR", help="default: ~/.local/share/taran-rl")


def run(options: argparse.Namespace) -> None:
    from taran_rl._common.files import user_path
    from taran_rl.envs._core import make_game
    from taran_rl.table._web import default_saves, serve

    game = make_game(options.game or "taran", parse_rules(options)) if options.game or options.rule else None
    saves = default_saves() if options.saves is None else user_path(options.saves)

    def ready(url: str) -> None:
        lines = [f"The table is at {url}", f"Games save themselves in {saves}. Ctrl-C stops the table."]
        options.emit(Outcome({"url": url, "saves": str(saves)}, lines))

    serve(game, options.agent, saves, options.seed, options.port, not options.no_browser, ready)
