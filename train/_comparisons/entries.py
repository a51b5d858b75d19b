"""Reads what is compared. A published reference is an experiment's folder without the trainers' files."""

import collections
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, as_count, check_choice, shown
from taran_rl._common.files import StrPath, read_document, reading, user_path
from taran_rl._common.text import printable
from taran_rl.envs._core import make_game
from taran_rl.train._experiments import EXPERIMENT_VERSION, RESULT, RESULTS, TRACKS, Run, checked_figures, read_cell

REFERENCES = Path(__file__).parents[1] / "references"
PREFIX = "reference:"
MARKS, MARKS_VERSION = "marks.json", 1
ENOUGH_SEEDS = 5


@dataclass(frozen=True)
class Entry:
    """One setting of an experiment, with a run for each seed; or a mark, which is a fixed agent judged likewise."""

    name: str
    source: str
    runs: list[Run]
    terms: dict[str, Any] = field(default_factory=dict)  # what must be equal for a fair comparison
    games: int | None = None  # in each task; older results do not say
    over_budget: bool = False
    failed: int = 0  # seeds

    @property
    def is_reference(self) -> bool:
        return self.source.startswith(PREFIX)

    @property
    def caveats(self) -> list[str]:
        seeds = len(self.runs)
        few = [f"only {seeds} seed{'s' * (seeds > 1)}"] * (seeds < ENOUGH_SEEDS)
        return few + [f"{self.failed} failed"] * bool(self.failed) + ["over budget"] * self.over_budget

    def scores(self, tasks: Sequence[str]) -> np.ndarray:
        """[seeds, tasks]"""
        return np.array([[run["scores"][task] for task in tasks] for run in self.runs])

    def exploitability(self) -> np.ndarray | None:
        """[seeds, 1], if it was measured."""
        if not all("exploitability" in run for run in self.runs):
            return None
        return np.array([[run["exploitability"]] for run in self.runs])


def is_experiment(source: str) -> bool:
    """Or at least no score card."""
    return source.startswith(PREFIX) or user_path(source).is_dir()


def locate(given: StrPath) -> tuple[str, Path]:
    """A source's name, and its folder."""
    if isinstance(given, str) and given.startswith(PREFIX):
        track = given.removeprefix(PREFIX)
        published = [name for name in TRACKS if (REFERENCES / name / RESULTS).is_file()]
        if track in TRACKS and track not in published:
            raise InputError(
                f"the track {track} has no published references; leave {given} out, and its marks are still drawn. "
                f"These have them: {', '.join(published)}"
            )
        return given, REFERENCES / check_choice("reference", track, published)
    folder = user_path(given)
    if folder.is_file():
        raise InputError(
            f"{folder} is a file, not an experiment's folder; score cards and experiments cannot be compared together"
        )
    if not folder.is_dir():
        hint = f"; the published results are {PREFIX}{folder}" if str(folder) in TRACKS else ""
        raise InputError(f"there is no folder {folder}{hint}")
    if not (folder / "experiment.json").is_file():
        raise InputError(f"{folder} has no experiment.json; give the --out of `taran experiment`, or {PREFIX}TRACK")
    return "./" * folder.as_posix().startswith(PREFIX) + folder.as_posix(), folder


def read_entries(source: str, folder: Path) -> tuple[list[Entry], list[str]]:
    """An entry for each setting, and the names of the settings whose every seed failed."""
    if not (folder / RESULTS).is_file():
        raise InputError(f"{source} has no {RESULTS} yet; `taran experiment` writes it when its last cell ends")
    results = read_document(folder / RESULTS, "experiment-results", EXPERIMENT_VERSION)
    with reading(folder / RESULTS):
        failed = collections.Counter(str(cell["setting"]) for cell in results["failed"])
        entries = [_entry(source, folder, results, summary, failed) for summary in results["settings"]]
        lost = sorted(failed.keys() - {summary["setting"] for summary in results["settings"]})
    if not entries:
        raise InputError(f"{source} has no finished cell")
    return entries, lost


def _entry(
    source: str, folder: Path, results: dict[str, Any], summary: dict[str, Any], failed: dict[str, int]
) -> Entry:
    runs = [read_cell(folder / "cells" / Path(cell).name / RESULT) for cell in summary["folders"]]
    settings, tasks = runs[0]["settings"], list(runs[0]["scores"])
    if not tasks or any(run["scores"].keys() != set(tasks) for run in runs):
        raise InputError(f"the seeds of {shown(summary['setting'])} were not judged on the same tasks")
    terms = {
        "protocol": results["protocol"],
        "track": None if results["track"] is None else check_choice("track", results["track"], TRACKS),
        "game": str(make_game(settings.get("game", "taran"), settings.get("rules"))).removesuffix(" ()"),
        "steps": as_count(settings.get("steps")),
        "opponents": sorted(tasks),
    }
    name = summary["setting"] if summary["values"] else folder.resolve().name
    over_budget = bool(summary.get("over_budget"))
    return Entry(printable(name), source, runs, terms, results.get("games"), over_budget, failed[summary["setting"]])


def read_marks(terms: dict[str, Any]) -> list[Entry]:
    """Those of the entries' track, if they have one."""
    if not terms["track"]:
        return []
    path = REFERENCES / terms["track"] / MARKS
    document = read_document(path, "marks", MARKS_VERSION)
    with reading(path):
        marks = [Entry(name, "mark", list(map(checked_figures, runs))) for name, runs in document["marks"].items()]
        is_alike = (
            document["protocol"] == terms["protocol"] and sorted(marks[0].runs[0]["scores"]) == terms["opponents"]
        )
        return marks if is_alike else []


def require_comparable(entries: Sequence[Entry]) -> None:
    def refusal(what: str, *sides: tuple[Entry, Any]) -> InputError:
        one, other = (f"{'none' if x is None else shown(x)} for {entry.name} in {entry.source}" for entry, x in sides)
        return InputError(f"these results differ in {what}, so they cannot be compared: {one}, and {other}")

    first = entries[0]
    for entry in entries:
        for key, value in first.terms.items():
            if entry.terms[key] != value:
                raise refusal(key, (first, value), (entry, entry.terms[key]))
    counted = [entry for entry in entries if entry.games is not None]
    for entry in counted:
        if entry.games != counted[0].games:
            raise refusal("the games of judging", (counted[0], counted[0].games), (entry, entry.games))


def told_apart(entries: Sequence[Entry], marks: Sequence[Entry]) -> list[Entry]:
    """A user's entry that shares its name gains its folder. The published names stay."""
    uses = collections.Counter(entry.name for entry in (*entries, *marks))
    return [
        dataclasses.replace(entry, name=printable(f"{entry.name} in {entry.source}"))
        if uses[entry.name] > 1 and not entry.is_reference
        else entry
        for entry in entries
    ]
