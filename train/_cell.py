"""A worker's part of an experiment: train one agent, judge it, and send back all that it wrote."""

import copy
import inspect
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from taran_rl._common.errors import InputError, check_int
from taran_rl.agents._loading import Spec, load_for
from taran_rl.agents._plugins import describe_failure, load_plugin
from taran_rl.agents._shipping import read_files
from taran_rl.envs._catalogue import make_game, make_taran
from taran_rl.envs._game import Game
from taran_rl.envs._random import Stream
from taran_rl.eval._best_response import respond_to
from taran_rl.eval._curves import Point
from taran_rl.eval._match import Stopping, play_match
from taran_rl.eval._playing import Fixture
from taran_rl.train._config import MAX_STEPS, make_config
from taran_rl.train._plan import Cell
from taran_rl.train._tracks import Task
from taran_rl.train._training import train

_CURVE_POINTS, _CURVE_GAMES = 8, 2000


class Failure(NamedTuple):
    error: str
    traceback: str = ""


class Finished(NamedTuple):
    result: dict[str, Any]
    files: dict[str, bytes]


def run_cell(cell: Cell) -> Finished | Failure:
    try:
        with tempfile.TemporaryDirectory() as name:
            folder, game = Path(name), make_game(cell.settings.get("game", "taran"), cell.settings.get("rules"))
            agent, curve = (_with_own_trainer if cell.trainer else _with_ppo)(cell, game, folder)
            result: dict[str, Any] = {
                "scores": _judge(agent, game, cell, cell.judging.games, Stream.BENCHMARK),
                "curve": curve,
            }
            if cell.judging.exploitability:
                response = respond_to(load_for(agent, game), make_taran(game.name, game.options))
                result["exploitability"] = response.exploitability
            return Finished(result, read_files(folder, (path for path in folder.rglob("*") if path.name != ".lock")))
    except (Exception, SystemExit) as error:
        return Failure(describe_failure(error), traceback.format_exc())


def _with_ppo(cell: Cell, game: Game, folder: Path) -> tuple[Spec, list[Point]]:
    opponents = [task.opponent for task in cell.judging.tasks if not task.rules]
    logging: dict[str, Any] = {
        "eval_opponents": opponents,
        "eval_every": max(make_config(cell.settings).steps // _CURVE_POINTS, 1),
    }
    logging["eval_games"] = min(cell.judging.games, _CURVE_GAMES)
    return folder, train(folder, **logging | cell.settings, seed=cell.seed).curve


def _with_own_trainer(cell: Cell, game: Game, folder: Path) -> tuple[Spec, list[Point]]:
    returned = load_plugin(str(cell.trainer))(copy.deepcopy(cell.settings), cell.seed, folder)
    if not inspect.isgenerator(returned):
        return folder if returned is None else returned, []
    agent, curve, games = None, [], min(cell.judging.games, _CURVE_GAMES)
    for steps, agent in _pairs(returned):
        curve.append({"steps": steps, "scores": _judge(agent, game, cell, games, Stream.VALIDATION)})
    if agent is None:
        raise InputError(f"the trainer {cell.trainer} yielded no agent")
    return agent, curve


def _pairs(generator: Iterator[Any]) -> Iterator[tuple[int, Any]]:
    for item in generator:
        if not isinstance(item, tuple) or len(item) != 2:
            raise InputError("a trainer must yield pairs: (steps so far, agent)")
        yield check_int("the steps that a trainer yields", item[0], 0, MAX_STEPS), item[1]


def _judge(agent: Spec, trained_on: Game, cell: Cell, games: int, stream: Stream) -> dict[str, float]:
    def score(task: Task) -> float:
        game = make_game(trained_on.name, trained_on.options | dict(task.rules))
        agents = load_for(agent, game), load_for(task.opponent, game)
        # Each seed has its own deals, so the spread over seeds includes their luck. Paired, War would
        # give ½ whatever had happened.
        fixture = Fixture(game, agents, cell.seed, paired=game.family != "war", stream=stream)
        return play_match(fixture, Stopping(games)).score

    return {task.name: score(task) for task in cell.judging.tasks}
