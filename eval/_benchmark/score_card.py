"""The standard score card. Any change to a figure that this file fixes needs a new PROTOCOL."""

import contextlib
from typing import Any, NamedTuple

from taran_rl._common.errors import InputError
from taran_rl._common.files import StrPath, stamp, user_path, write_json
from taran_rl._common.folders import require_folder
from taran_rl._common.leftovers import claiming
from taran_rl._common.progress import progress_bar
from taran_rl._common.versions import package_versions
from taran_rl.agents._solver import as_solvable
from taran_rl.agents._specs import Spec, agent_hash, load_for
from taran_rl.envs._core import Stream, make_game
from taran_rl.eval._exploitability import (
    Exploitability,
    better_bound,
    exact_exploitability,
    exploit,
    late_bound,
    local_bound,
)
from taran_rl.eval._matches import Fixture, Stopping, play_match

PROTOCOL, CARD_VERSION = 1, 1
LADDER = ("random", "highest", "thrifty", "bait", "counter", "search", "champion-v1")
_SEED = 0  # of the benchmark's own stream, from which nothing else deals
_HAS_MEMORY = (
    "This agent has memory, and exact and local responses need one that acts on its observation alone, so the card "
    "has no exploitability. For a lower bound, use `taran exploit --method ppo`."
)


class Budget(NamedTuple):
    games: int
    against_search: int
    for_the_bound: int
    of_war: int
    of_the_late_response: int = 40


_FULL, _QUICK = Budget(40_000, 4000, 1000, 4000, 2000), Budget(2000, 300, 100, 200)


def benchmark(
    agent: Spec,
    *,
    game: str = "taran",
    quick: bool = False,
    out: StrPath | None = None,
    workers: int = 1,
    progress: bool = False,
    **rules: Any,
) -> dict[str, Any]:
    """The agent's score card for one game: its scores against the ladder, and its exploitability.

    An agent with memory has None for that. The folder `out` gets the card as `card-GAME.json` and `card-GAME.html`.
    """
    played = make_game(game, rules)
    if played.traits.is_blind or played.traits.seats > 2:
        raise played.refusal("the benchmark", "it has no ladder for blind or group play; use `taran tournament`")
    budget = _QUICK if quick else _FULL
    fixed = make_game(game, {key: rules[key] for key in ("actions",) if key in rules})  # War's buttons change nothing
    if not played.same_rules(fixed):
        raise InputError(f"the benchmark fixes the rules, as {fixed}; use `taran match` for others")
    solvable = as_solvable(played, "the benchmark") if played.traits.has_decisions else None
    target = load_for(agent, played)
    path = None if out is None else user_path(out) / f"card-{game}.json"
    if path:
        require_folder(path.parent)
    with claiming(path, "choose a new folder") if path else contextlib.nullcontext():
        card: dict[str, Any] = stamp("score-card", CARD_VERSION) | {
            "protocol": PROTOCOL,
            "quick": bool(quick),
            **played.describe(),
        }
        card |= {"agent": target.spec, "hash": agent_hash(agent, played), "scores": {}, "intervals": {}, "games": {}}
        ladder = {"random": budget.of_war}  # in War every built-in agent is the same
        if solvable:
            ladder = dict.fromkeys(LADDER, budget.games) | {"search": budget.against_search}
        with progress_bar("benchmark", len(ladder), progress) as report:
            for name, games in ladder.items():
                fixture = Fixture(played, (target, load_for(name, played)), _SEED, stream=Stream.BENCHMARK)
                result = play_match(fixture, Stopping(games), workers)
                card["scores"][name] = result.score
                card["intervals"][name] = list(result.interval)
                card["games"][name] = games
                report(len(card["scores"]), name)
        if solvable is None:
            card |= _entries(exploit(target, game=game, **rules))
        elif target.capabilities.memory:
            card |= {"exploitability": None, "exploitability_interval": None, "exact": False, "note": _HAS_MEMORY}
        elif game == "mini":
            card |= _entries(exact_exploitability(target, solvable, workers=workers, progress=progress))
        else:
            judging = _SEED, Stream.BENCHMARK, workers, progress
            local = local_bound(target, solvable, budget.for_the_bound, *judging)
            best = better_bound(local, late_bound(target, solvable, budget.of_the_late_response, *judging))
            card |= _entries(local)
            card["best_bound"] = {
                "exploitability": best.exploitability,
                "interval": list(best.interval),
                "method": best.method,
                "games": best.games,
            }
        card["versions"] = package_versions()
        if path:
            from taran_rl.eval._reports import write_page  # Matplotlib is slow to import

            write_page(path.with_suffix(".html"), "card.html", card=card)
            write_json(path, card)
    return card


def _entries(beaten: Exploitability) -> dict[str, Any]:
    figures = {"exploitability": beaten.exploitability, "exploitability_interval": list(beaten.interval)}
    return figures | {"exact": beaten.exact, "note": beaten.note}
