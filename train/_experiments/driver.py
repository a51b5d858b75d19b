"""The driver of an experiment: hands out the unfinished cells, and keeps what comes back."""

import collections
import contextlib
import functools
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from pathlib import Path
from typing import Any

from taran_rl._common.errors import InputError
from taran_rl._common.files import StrPath, read_document, reading, stamp, user_path, write_file, write_json
from taran_rl._common.folders import begin_or_go_on, writing_to
from taran_rl._common.progress import progress_bar
from taran_rl._common.workers import Pool, check_workers, usable_cores
from taran_rl.agents._remote import open_cluster
from taran_rl.eval._benchmark import PROTOCOL
from taran_rl.train._experiments.cell import Failure, Finished, run_cell
from taran_rl.train._experiments.plan import Cell, read_plan

VERSION = 1
RESULT = "cell.json"
OpenPool = Callable[[int], contextlib.AbstractContextManager[Pool]]


def experiment(
    file: StrPath,
    out: StrPath,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Run the grid of an experiment file, and return what `out/results.json` holds.

    Cells that `out` already has are not run again. `workers` is one a core by default; with
    `scheduler`, the address of a Dask scheduler, the cells run there. `settings` win over the file's.
    """
    plan = read_plan(user_path(file), settings)
    folder = user_path(out)
    workers = usable_cores() if workers is None else check_workers(workers)
    open_pool = functools.partial(open_cluster, scheduler=scheduler, specs=plan.specs, isolated=True)
    with writing_to(folder, "experiment"):
        begin_or_go_on(
            folder, "experiment", VERSION, {"protocol": PROTOCOL, "track": plan.track, "trainer": plan.trainer}
        )
        results = {cell.key: _read(path) for cell in plan.cells if (path := _folder(folder, cell) / RESULT).exists()}
        waiting = [cell for cell in plan.cells if cell.key not in results]
        reused = len(results)
        failures = {}
        with progress_bar("experiment", len(plan.cells), progress, reused) as report:
            for cell, outcome in _run(collections.deque(waiting), min(workers, len(waiting)), open_pool):
                _keep(_folder(folder, cell), cell, outcome)
                if isinstance(outcome, Failure):
                    failures[cell.key] = outcome.error
                else:
                    results[cell.key] = outcome.result
                report(len(results) + len(failures), f"{len(results)} finished, {len(failures)} failed")
        from taran_rl.train._experiments.report import write_report  # Matplotlib is slow to import

        return write_report(folder, plan, results, failures) | {"reused": reused}


def _run(waiting: collections.deque[Cell], workers: int, open_pool: OpenPool) -> Iterator[tuple[Cell, Any]]:
    """A dying process takes its whole pool with it. The cells then in flight are tried again, each alone."""
    while waiting:
        suspects = []
        for cell, outcome in _attempt(waiting, workers, open_pool):
            if outcome is None:
                suspects.append(cell)
            else:
                yield cell, outcome
        for suspect in suspects:
            for cell, outcome in _attempt(collections.deque([suspect]), 1, open_pool):
                yield cell, outcome or Failure("its process died twice: it crashed, or ran out of memory")


def _attempt(waiting: collections.deque[Cell], workers: int, open_pool: OpenPool) -> Iterator[tuple[Cell, Any]]:
    with open_pool(workers) as pool:
        for cell, future in pool.attempts(run_cell, waiting):
            try:
                outcome = future.result()
            except BrokenExecutor:
                outcome = None
            except CancelledError:
                raise InputError("the scheduler was lost; the same command goes on from the finished cells") from None
            except Exception as error:  # Dask gave up on it, or a worker could not read it
                outcome = Failure(f"{type(error).__name__}: {error}")
            yield cell, outcome


def _folder(experiment: Path, cell: Cell) -> Path:
    return experiment / "cells" / cell.key


def _keep(folder: Path, cell: Cell, outcome: Finished | Failure) -> None:
    """The result is written last: a cell that has one is whole."""
    shutil.rmtree(folder, ignore_errors=True)  # an earlier failure, or half a save
    folder.mkdir(parents=True)
    for name, content in outcome.files.items():
        if not (folder / name).resolve().is_relative_to(folder.resolve()):
            raise InputError(f"a worker sent a file from outside its cell: {name}")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if Path(name) != Path(RESULT):
            write_file(folder / name, content)
    if isinstance(outcome, Failure):
        write_file(folder / "error.txt", outcome.traceback or outcome.error)
        return
    write_json(
        folder / RESULT, stamp("cell", VERSION) | {"settings": cell.settings, "seed": cell.seed} | outcome.result
    )


def _read(path: Path) -> dict[str, Any]:
    document = read_document(path, "cell", VERSION)
    with reading(path):
        exact = {"exploitability": float(document["exploitability"])} if "exploitability" in document else {}
        scores = {name: float(score) for name, score in document["scores"].items()}
        return {"scores": scores, "curve": list(document["curve"])} | exact
