"""What people type, and what their shells and terminals do to it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import DATA, TARAN

from taran_rl._common.files import read_toml
from taran_rl.eval import read_records
from taran_rl.train._experiments.plan import read_plan

STORED = DATA / "stored/v1"
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def test_count_flags_take_short_forms(taran):
    assert taran.json("match", "bait", "random", "--games", "0.1k", "--workers", "1e0")["games"] == 100
    assert taran.json("tournament", "bait", "random", "--games", "1e2")["games"] == 100
    assert "not 2000000000000" in taran.error("train", "--out", "run", "--steps", "2e12")
    assert "not 2000000000000" in taran.error("exploit", "bait", "--games", "2000000M")
    assert "such as 5000, 100k or 1e6, not '1.5'" in taran.error("match", "bait", "bait", "--games", "1.5")
    assert "ranks must be a whole number" in taran.error("match", "bait", "bait", "--rule", "ranks=9.0")


def test_a_cell_is_the_same_however_its_counts_are_spelt(tmp_path):
    def cells(steps, envs, games):
        text = f"settings = {{steps = {steps}, gamma = 1.0}}\ngrid.n_envs = [{envs}]\nevaluation.games = {games}"
        (tmp_path / "grid.toml").write_text(f"seeds = 1e0\n{text}")
        return [(cell.key, cell.label, repr(cell.settings)) for cell in read_plan(tmp_path / "grid.toml", {}).cells]

    assert cells("1e6", "1e3", "2e3") == cells('"1M"', '"1k"', '"2k"') == cells(1_000_000, 1000, 2000)
    assert "'gamma': 1.0" in cells("1e6", "1e3", "2e3")[0][2]  # as stored cells have it
    assert [cell.key for cell in read_plan(STORED / "experiment.toml", {}).cells] == ["48f3b21fe392-seed0"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_reads_like_utf_8(encoding, taran):
    for name in ("experiment.toml", "games.jsonl", "card-taran.json"):
        Path(name).write_text("\ufeff" + (STORED / name).read_text(), encoding, newline="\r\n")
    assert read_toml(Path("experiment.toml")) == read_toml(STORED / "experiment.toml")
    assert list(read_records("games.jsonl")) == list(read_records(STORED / "games.jsonl"))
    assert taran.json("compare", "card-taran.json") == taran.json("compare", STORED / "card-taran.json")
    Path("config.toml").write_text("\ufeffnetwork = 'Таран'", encoding)
    assert "unknown network 'Таран'" in taran.error("train", "--out", "run", "--config", "config.toml")


@pytest.mark.parametrize(
    ("arguments", "meant"),
    [
        ("match BAIT random", "bait"),
        ("match Search-8 random", "search-8"),
        ("match thrifty@Greedy random", "thrifty@greedy"),
        ("match mine.py:agent@gredy random", "mine.py:agent@greedy"),
        ("match bait random --game MINI", "mini"),
        ("replay games.jsonl --game MINI", "mini"),
        ("match bait random --rule TIE=defender", "tie"),
        ("match bait random --rule tie=DEFENDER", "defender"),
        ("train --out run --network MLP", "mlp"),
    ],
)
def test_the_suggestion_is_what_was_meant(taran, arguments, meant):
    assert f"(did you mean {meant!r}?)" in taran.error(*arguments.split())


def output(folder, environment, *arguments):
    done = subprocess.run(
        [*TARAN, *arguments], cwd=folder, env=os.environ | environment, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_names_stay_intact_in_the_c_locale(tmp_path):
    shutil.copytree(STORED / "solution", tmp_path / "Прогон")
    game = json.loads((tmp_path / "Прогон/checkpoint.json").read_text())
    rules = ["--game", game["game"], *(f"--rule={key}={value}" for key, value in game["rules"].items())]
    arguments = ["tournament", "bait", "Прогон", "--name", "Таран", "--games", "20", "--out", "cup", *rules]
    shown = output(tmp_path, C_LOCALE, *arguments).decode()
    assert ("Таран" in shown, "Прогон" in shown, "±" in shown) == (True, True, True)
    assert json.loads((tmp_path / "cup/results.json").read_text())["agents"][0] == "Таран"
    assert "Таран" in (tmp_path / "cup/report.html").read_text()


def test_a_narrow_terminal_gets_escapes_for_what_it_cannot_show(tmp_path):
    card = json.loads((STORED / "card-taran.json").read_text()) | {"agent": "é Т"}
    (tmp_path / "card.json").write_text(json.dumps(card))
    assert b"\xe9 \\u0422" in output(tmp_path, {"PYTHONIOENCODING": "cp1252"}, "compare", "card.json")
    assert b"within \\xb1X" in b" ".join(output(tmp_path, {"PYTHONIOENCODING": "cp866"}, "match", "--help").split())
