"""An equilibrium of a small deck, by CFR+ with discounting.

Old regrets fade as t^1.5, and the average weighs iteration t by t^4. On mini that takes a third of
the iterations of plain CFR+.
"""

import dataclasses
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from taran_rl._common.errors import InputError, check_number
from taran_rl._common.files import StrPath, parse_document, reading, stamp, user_path, write_json
from taran_rl._common.folders import begin_or_go_on, writing_to
from taran_rl._common.progress import progress_bar
from taran_rl._common.signals import Stopped, deferred_signals
from taran_rl._common.tensors import read_tensors, write_tensors
from taran_rl.agents._checkpoint import save_checkpoint
from taran_rl.agents._loading import spec_of_path
from taran_rl.agents._tree import build_tree, lay_out_endings
from taran_rl.agents._tree_size import require_fit
from taran_rl.envs._catalogue import make_game
from taran_rl.envs._taran import Taran
from taran_rl.eval._endings import blank_endings, fill_endings
from taran_rl.eval._walk import best_response, update_regrets, with_matrices

VERSION = 1
STATE = "resume.safetensors"
WAR_REASON = "War has no decisions: every agent plays the same game, so none can be exploited."
_SECONDS_BETWEEN_SAVES = 20


@dataclass(frozen=True)
class Solution:
    """`value`, the first attacker's expected reward, is within `exploitability` of the game's."""

    value: float | None
    exploitability: float
    iterations: int
    information_sets: int
    out: str
    game: str
    rules: dict[str, Any]
    note: str = ""


class Solver:
    def __init__(self, game: Taran) -> None:
        self.tree = build_tree(game.rules)
        self.regrets, self.total = np.zeros((2, self.tree.nodes.first_entry[-1]), np.float32)
        self.iterations = 0
        layout = lay_out_endings(self.tree, by_history=False)
        endings = blank_endings(layout)
        fill_endings(self.tree, layout, endings, np.ones(endings.values.shape, bool), game.rules)
        self._endings = with_matrices(self.tree, endings)

    def iterate(self) -> None:
        self.regrets *= np.float32(1 - 1 / (self.iterations**1.5 + 1))
        self.iterations += 1
        for player in range(2):
            update_regrets(self.tree, player, self.regrets, self.total, float(self.iterations**4), self._endings)

    def measure(self) -> dict[str, Any]:
        """The value and the exploitability of the average strategy."""
        first, second = (best_response(self.tree, player, self.total, self._endings) for player in range(2))
        exploitability = max((first + second) / 2, 0.0)
        return {"iterations": self.iterations, "value": (first - second) / 2, "exploitability": exploitability}


def solve(out: StrPath, target: float = 1e-3, *, game: str = "mini", progress: bool = False, **rules: Any) -> Solution:
    """Solve a small deck until its exploitability is at most `target`. The folder `out` is then an agent.

    The same call goes on after an interruption, or to a lower target.
    """
    played, target, folder = make_game(game, rules), check_number("target", target, 1e-7, 1), user_path(out)
    if isinstance(played, Taran):
        require_fit(played, "use a smaller deck such as --game mini, or `taran exploit` for a bound", copies=5)
    with writing_to(folder, "solve"):
        about = {"out": spec_of_path(out), **played.describe()}
        begin_or_go_on(folder, "solve", VERSION, played.describe())
        if not isinstance(played, Taran):
            save_checkpoint(folder, played, {"kind": "uniform"}, {})
            value = 0.0 if played.options["pickup"] == "winner" else None
            return Solution(value, 0.0, 0, 0, **about, note=WAR_REASON)
        solver = Solver(played)
        history = _restore(folder, solver) if (folder / STATE).exists() else [solver.measure()]
        _converge(folder, played, solver, history, target, progress)
        result = Solution(**history[-1], information_sets=int(solver.tree.nodes.first_set[-1]), **about)
        write_json(
            folder / "solution.json", stamp("solution", VERSION) | dataclasses.asdict(result) | {"curve": history}
        )
        _plot(folder / "convergence.png", history, target, played)
    return result


def _converge(folder: Path, game: Taran, solver: Solver, history: list[Any], target: float, progress: bool) -> None:
    start, last_save = max(history[0]["exploitability"], 2 * target), time.monotonic()
    with progress_bar("solve", math.log(start / target), progress) as report, deferred_signals() as signals:
        while history[-1]["exploitability"] > target and not signals:
            solver.iterate()
            if solver.iterations >= 1.15 * history[-1]["iterations"]:  # measuring costs as much as an iteration
                history.append(solver.measure())
            reached = history[-1]["exploitability"]
            note = f"iteration {solver.iterations}, exploitability {reached:.2e}"
            report(max(math.log(start / max(reached, target)), 0), note)
            if time.monotonic() - last_save >= _SECONDS_BETWEEN_SAVES:
                _save(folder, game, solver, history)
                last_save = time.monotonic()
        _save(folder, game, solver, history)
        if history[-1]["exploitability"] > target:
            raise Stopped(f"stopped and saved at iteration {solver.iterations}; the same command goes on", signals[0])


def _save(folder: Path, game: Taran, solver: Solver, history: list[Any]) -> None:
    header = stamp("solver-state", VERSION) | {"iterations": solver.iterations, "history": history}
    write_tensors(folder / STATE, {"regrets": solver.regrets, "total": solver.total}, header)
    save_checkpoint(folder, game, {"kind": "table", "by_history": False}, {"weights": solver.total})


def _restore(folder: Path, solver: Solver) -> list[Any]:
    arrays, text = read_tensors(folder / STATE)
    header = parse_document(text, "solver-state", VERSION, folder / STATE)
    with reading(folder / STATE):
        if not all((np.isfinite(array) & (array >= 0)).all() for array in arrays.values()):
            raise InputError("it holds numbers that a solver cannot have written")
        solver.regrets[:], solver.total[:] = arrays["regrets"], arrays["total"]
        solver.iterations, history = int(header["iterations"]), list(header["history"])
        # A target that the last measure met must still be met by the strategy as it stands.
        return history if history[-1]["iterations"] == solver.iterations else [*history, solver.measure()]


def _plot(path: Path, history: list[Any], target: float, game: Taran) -> None:
    from taran_rl.eval._figures import drawing, save_figure  # Matplotlib is slow to import

    points = [(max(point["iterations"], 1), max(point["exploitability"], 1e-9)) for point in history[1:] or history]
    with drawing(6, 3.6) as figure:
        axes = figure.subplots()
        axes.loglog(*zip(*points, strict=True), marker=".", label="average strategy")
        axes.axhline(target, color="grey", linestyle="--", label="target")
        title = f"CFR+ on ranks={game.rules.ranks}, suits={game.rules.suits}"
        axes.set(xlabel="iteration", ylabel="exploitability", title=title)
        axes.legend()
        save_figure(figure, path)
