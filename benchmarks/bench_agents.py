"""What the strong agents cost, and a large tournament."""

from collections.abc import Iterator

from bench_footprint import TARAN, run
from bench_matches import ours
from timing import side_by_side, verdict

from taran_rl.agents import load
from taran_rl.eval import exploit, match


def measure() -> Iterator[bool]:
    # First, since a child's peak memory starts from its parent's.
    scripted = [
        name + suffix for name in ("random", "highest", "thrifty", "bait", "counter") for suffix in ("", "@greedy")
    ]
    run(*TARAN, "tournament", *scripted, "--games", 2, "--quiet")  # warms the compile cache
    seconds, megabytes, _ = run(*TARAN, "tournament", *scripted, "--games", 100_000, "--quiet")
    figure = f"{seconds:.0f} s, {megabytes:.0f} MB"
    yield verdict("ten scripted agents, 100,000 games a pair", figure, "30 s, 1 GB", seconds < 30 and megabytes < 950)

    champion = load("champion")
    plays, searches, exploits = side_by_side(
        lambda: match(champion, "thrifty", 32_768).games,
        ours("search", "thrifty", 64),
        lambda: exploit("bait", method="local", games=64).games,
        rounds=3,
    )
    yield verdict("champion against thrifty", f"{plays:,.0f} games/s", "20,000", plays >= 20_000)
    yield verdict("search against thrifty", f"{1000 / searches:.1f} ms a game", "20 ms", searches >= 50)
    yield verdict("local best response to bait", f"{1000 / exploits:.0f} ms a game", "100 ms", exploits >= 10)
