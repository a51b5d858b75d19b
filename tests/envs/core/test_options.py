"""Adding a rule option must not disturb what users have stored."""

import shutil
from pathlib import Path

import pytest
from helpers import DATA

from taran_rl.agents._specs.identity import agent_hash
from taran_rl.envs._core.catalogue import make_game, stored_game
from taran_rl.envs._core.options import Option, set_up
from taran_rl.envs._taran.game import Taran

JOKERS = Option("jokers", "none", {"none": "none", "two": "two"})


@pytest.fixture
def _with_a_new_option(taran, monkeypatch):
    shutil.copytree(DATA / "stored" / "v1", ".", dirs_exist_ok=True)
    monkeypatch.setattr(Taran, "option_table", (*Taran.option_table, JOKERS))


@pytest.mark.usefixtures("_with_a_new_option")
def test_stored_work_goes_on_and_keeps_its_keys_and_hashes(taran):
    assert make_game("taran").options["jokers"] == "none"
    kept = [Path(name) for name in ("tournament/tournament.json", "tournament/pairs/0-1.json", "solution/solve.json")]
    before = [path.stat().st_mtime_ns for path in kept], agent_hash("plays", make_game("taran"))
    taran.text("tournament", "bait", "thrifty", "--games", 20, "--out", "tournament", "--rule", "jokers=none")
    taran.text("solve", "--out", "solution", "--target", 0.5, "--rule", "ranks=2", "--rule", "suits=9")
    taran.text("train", "--out", "plays", "--resume")
    assert taran.json("experiment", "experiment.toml", "--out", "experiment")["reused"] == 1
    assert ([path.stat().st_mtime_ns for path in kept], agent_hash("plays", make_game("taran"))) == before


@pytest.mark.usefixtures("_with_a_new_option")
def test_another_value_is_stored_and_told_apart(taran):
    assert stored_game(make_game("taran", {"jokers": "two"}).describe()).options["jokers"] == "two"
    for command in (
        ("tournament", "bait", "thrifty", "--games", 20, "--out", "tournament"),
        ("train", "--resume", "--out", "plays"),
    ):
        assert "jokers" in taran.error(*command, "--rule", "jokers=two")


def test_an_option_that_a_games_name_sets_is_always_stored():
    for rules, stored in (({}, "two"), ({"jokers": "none"}, "none")):
        assert set_up("wild", [JOKERS], {"jokers": "two"}, rules).stored == {"jokers": stored}
