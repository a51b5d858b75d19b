"""Stored files of the blind games and the group, with version 2 of the training state. Never regenerate these."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, positions

from taran_rl.agents import load
from taran_rl.eval import exploit, match, read_records

BLIND = {"game": "blind", "ranks": 2, "suits": 9}
RUNS = {"blind": BLIND, "partners": {"game": "group", "players": 4, "partners": True, "ranks": 3, "suits": 8}}


@pytest.fixture(autouse=True)
def _stored(taran):
    shutil.copytree(DATA / "stored" / "v2", ".", dirs_exist_ok=True)


@pytest.mark.parametrize("run", RUNS)
def test_runs_play_as_they_did_and_go_on(taran, run):
    answers = json.loads(Path("answers.json").read_text())[run]
    assert np.allclose(load(run, **RUNS[run])(*positions(count=4, **RUNS[run])), answers, atol=1e-5)
    curve = taran.json("train", "--out", run, "--resume", "--steps", 48)["curve"]
    assert [point["steps"] for point in curve] == [16, 32, 48]


@pytest.mark.slow
def test_solutions_and_responses():
    assert exploit("solution", **BLIND).exploitability == pytest.approx(0.006936, abs=1e-6)
    assert match("response", "bait", 2000, **BLIND).score == pytest.approx(0.985, abs=0.01)


def test_records_and_tournaments(taran, monkeypatch):
    assert [record.players.index("thrifty") for record in read_records("games.jsonl")] == [0, 1, 2]
    monkeypatch.setattr("taran_rl.eval._tournaments.round_robin._play_pair", lambda *_: pytest.fail("played again"))
    stored = json.loads(Path("tournament/results.json").read_text())
    again = taran.json("tournament", "bait", "thrifty", "--game", "group", "--games", 12, "--out", "tournament")
    assert again["scores"] == [pytest.approx(row, abs=1e-15) for row in stored["scores"]]
