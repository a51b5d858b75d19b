"""Publishes finished experiments as their tracks' references, and brings docs/results.md up to date.

    python tools/publish_references.py [FOLDER...]

Each folder must come from its track's train/references/TRACK/experiment.toml. Every track's results.json, table
and figure are then made from its cells. A mark that its marks.json lacks is measured.
"""

import argparse
import functools
import re
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from taran_rl._common.errors import InputError
from taran_rl._common.files import read_document, stamp, write_file, write_json
from taran_rl.agents._specs.built_ins import CHAMPIONS, CHAMPIONS_FOLDER, champion_game
from taran_rl.envs._core import Stream
from taran_rl.eval import solve
from taran_rl.eval._benchmark import PROTOCOL
from taran_rl.train import compare
from taran_rl.train._comparisons import entries, summary_rows
from taran_rl.train._comparisons.entries import ENOUGH_SEEDS, MARKS, MARKS_VERSION, PREFIX
from taran_rl.train._experiments import (
    EXPERIMENT_VERSION,
    JUDGED_BY_EXPLOITABILITY,
    LADDER,
    RESULT,
    RESULTS,
    TRACKS,
    read_cell,
)
from taran_rl.train._experiments.cell import exploitability_of, scores_of
from taran_rl.train._experiments.plan import Cell, read_plan
from taran_rl.train._experiments.report import aggregate
from taran_rl.train._experiments.tables import markdown_table

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
# The tracks whose marks include a solution, and how that is played.
SOLVED = {"self-play-mini": ["@greedy"], "equilibrium": ["@greedy"], "dark-3x8": ["", "@greedy"]}


def publishable(folder: Path) -> tuple[str, list[str]]:
    """The experiment's track, and the files of it that are shipped."""
    results = read_document(folder / RESULTS, "experiment-results", EXPERIMENT_VERSION)
    if not (track := results["track"]):
        raise InputError(f"{folder} is on no track")
    if results["failed"]:
        raise InputError(f"{folder} has failed cells")
    for entry in entries.read_entries(str(folder), folder)[0]:
        if entry.caveats:
            raise InputError(f"{entry.name} in {folder} cannot be a reference: {', '.join(entry.caveats)}")
    file = entries.REFERENCES / track / "experiment.toml"
    ran = {(summary["setting"], cell) for summary in results["settings"] for cell in summary["folders"]}
    if ran != {(cell.label, f"cells/{cell.key}") for cell in read_plan(file, {}).cells}:
        raise InputError(f"{folder} does not hold the cells of {file}")
    return track, ["experiment.json", RESULTS, *(f"{cell}/{RESULT}" for _, cell in ran)]


def publish(folders: list[Path]) -> None:
    """Nothing changes unless all are sound."""
    for folder, (track, names) in [(folder, publishable(folder)) for folder in folders]:
        contents = {name: (folder / name).read_bytes() for name in names}
        home = entries.REFERENCES / track
        shutil.rmtree(home / "cells", ignore_errors=True)
        for name, content in contents.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            write_file(home / name, content)


def measure_marks(track: str) -> dict[str, Any]:
    """Those that the track's file lacks are judged as the references are, on the deals of their seeds."""
    path = entries.REFERENCES / track / MARKS
    stored = read_document(path, "marks", MARKS_VERSION)["marks"] if path.exists() else {}
    settings, judging = TRACKS[track]
    cells = [Cell("", {}, settings, seed, None, judging) for seed in range(ENOUGH_SEEDS)]
    game = cells[0].game
    agents = {"random": "random"}
    if track in LADDER:
        agents["highest"] = "highest"
    elif track in JUDGED_BY_EXPLOITABILITY:
        agents["counter"] = "counter"
    if track not in LADDER and (known := champion_game(game)):
        # By its folder, since by name it refuses the other rules of `transfer`.
        agents[CHAMPIONS[-1]] = str(CHAMPIONS_FOLDER / CHAMPIONS[-1] / known)

    def judged(agent: str) -> list[dict[str, Any]]:
        exact = exploitability_of(agent, game) if judging.exploitability else {}
        scores = (scores_of(agent, game, cell, judging.games, Stream.EXPERIMENT) for cell in cells)
        return [{"seed": seed, "scores": found} | exact for seed, found in enumerate(scores)]

    marks = {name: stored.get(name) or judged(agent) for name, agent in agents.items()}
    with tempfile.TemporaryDirectory() as scratch:
        solution = functools.cache(lambda: solve(scratch, game=game.name, **game.options).out)
        for suffix in SOLVED.get(track, ()):
            name = "solution" + suffix
            marks[name] = stored.get(name) or judged(solution() + suffix)
    return stamp("marks", MARKS_VERSION) | {"protocol": PROTOCOL, "track": track, "marks": marks}


def results_of(track: str) -> dict[str, Any]:
    """What its results.json holds, from the shipped cells."""
    home = entries.REFERENCES / track
    plan = read_plan(home / "experiment.toml", {})
    return aggregate(plan, {cell.key: read_cell(home / "cells" / cell.key / RESULT) for cell in plan.cells}, {})


def section(track: str, out: Path | None = None) -> str:
    """What the page holds between the track's markers. `out` gets the comparison's files."""
    table = markdown_table(summary_rows(compare([PREFIX + track], out)))
    return f"\n{table}\n![The references and marks of {track}](benchmark/{track}.png)\n\n"


def update_page(track: str, page: Path) -> None:
    before, _, after = split_page(track, page.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        text = section(track, Path(scratch))
        (page.parent / "benchmark").mkdir(exist_ok=True)
        write_file(page.parent / "benchmark" / f"{track}.png", Path(scratch, "curves.png").read_bytes())
    write_file(page, before + text + after)


def split_page(track: str, text: str) -> tuple[str, ...]:
    """What is before, between and after the track's markers."""
    if not (parts := re.fullmatch(rf"(.*<!-- {track} -->\n)(.*)(<!-- /{track} -->.*)", text, re.DOTALL)):
        raise InputError(f"the page lacks the markers <!-- {track} --> and <!-- /{track} -->")
    return parts.groups()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    publish(parser.parse_args().folders)
    for track in TRACKS:
        home = entries.REFERENCES / track
        write_json(home / MARKS, measure_marks(track))
        write_json(home / RESULTS, results_of(track))
        update_page(track, PAGE)
        print(f"{track}: published", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        compare([PREFIX + track for track in LADDER], scratch)
        write_file(PAGE.parent / "benchmark" / "ladder.png", Path(scratch, "ladder.png").read_bytes())


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
