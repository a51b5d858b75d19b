"""Reads the results that ship with the package. Nothing here trains, so it says nothing of today's training code.

train/comparisons/test_references.py runs some of that code again.
"""

import itertools
import json
import runpy
import shutil
import tomllib

import pytest
from helpers import ROOT

from taran_rl.agents._specs.built_ins import CHAMPION_GAMES, CHAMPIONS
from taran_rl.envs._core.catalogue import make_game
from taran_rl.train import compare
from taran_rl.train._comparisons.entries import REFERENCES, is_published
from taran_rl.train._experiments.tracks import TRACKS
from taran_rl.train._settings.config import make_config

TOOL = runpy.run_path(str(ROOT / "tools" / "publish_references.py"))
PUBLISHED = list(filter(is_published, TRACKS))


def exploitability_intervals(track="equilibrium"):
    return {entry["name"]: entry["exploitability_interval"] for entry in compare([f"reference:{track}"])["entries"]}


@pytest.mark.parametrize("track", TRACKS)
def test_shipped_results_equal_the_tables_of_the_manual(track):
    assert TOOL["split_page"](track, TOOL["PAGE"].read_text(encoding="utf-8"))[1] == TOOL["section"](track)


@pytest.mark.parametrize("track", PUBLISHED)
def test_shipped_results_are_the_aggregates_of_their_cells_and_repeat_on_the_cpu(track):
    def rounded(text):
        return json.loads(text, parse_float=lambda number: pytest.approx(float(number)))

    home = REFERENCES / track
    plan = TOOL["whole_methods"](track, home)
    assert TOOL["results_of"](plan, home) == rounded((home / "results.json").read_text())  # it refuses any caveat
    assert {cell.key for cell in plan.cells} == {folder.name for folder in home.glob("cells/*")}
    assert {cell.settings.get("device", "cpu") for cell in plan.cells} == {"cpu"}


def test_shipped_results_would_fall_with_their_scores_against_the_champion(tmp_path):
    """The copy's results.json is then stale, as an older release's is."""
    copy = shutil.copytree(REFERENCES / "self-play", tmp_path / "copy")
    for path in copy.glob("cells/*/cell.json"):
        cell = json.loads(path.read_text())
        cell["scores"]["champion-v1"] = 0
        path.write_text(json.dumps(cell))
    for was, now in zip(*(compare([source])["entries"] for source in ("reference:self-play", copy)), strict=True):
        assert was["score"] - now["score"] == pytest.approx(was["tasks"]["champion-v1"]["value"] / 6, abs=0.002)


def test_shipped_results_mark_what_a_script_that_solves_the_ending_gives():
    marks = {mark["name"]: mark["exploitability"] for mark in compare(["reference:equilibrium"])["marks"]}
    assert marks["champion-v1"] < marks["counter"] < exploitability_intervals()["mmd"][0]


def test_shipped_results_separate_the_regularised_methods_from_the_others():
    found = exploitability_intervals()
    assert max(found[name][1] for name in ("mmd", "ppo-mlp", "ppo-plays")) < min(found["dqn"][0], found["pg"][0])


@pytest.mark.parametrize("track", ["dark-3x8", "dark-4x6", "dark-3x10"])
def test_shipped_results_separate_the_best_regularised_method_from_dqn_and_highest_on_the_smaller_rungs(track):
    result = compare([f"reference:{track}"])
    found = {entry["name"]: entry["exploitability_interval"] for entry in result["entries"]}
    (highest,) = (mark["exploitability"] for mark in result["marks"] if mark["name"] == "highest")
    low, high = min(found[name] for name in ("mmd", "ppo-mlp", "rnad"))
    assert 0.01 < low < high < min(found["dqn"][0], highest / 2)
    ends = [end for name in ("mmd", "ppo-mlp", "nfsp", "rnad", "dqn") for end in found[name]]
    assert ends == sorted(ends)  # the order that the manual states
    assert (found["tabular"][1] < low) == track.startswith("dark-3x")


def test_shipped_results_separate_three_networks_from_the_lookup_table_on_the_largest_rung():
    found = exploitability_intervals("dark-6x4")
    ends = [end for name in ("mmd", "ppo-mlp", "nfsp", "tabular", "rnad") for end in found[name]]
    assert all(low < high for low, high in itertools.pairwise([0.01, *ends]))  # the order that the manual states


def test_shipped_results_have_a_plain_network_close_to_equilibrium():
    assert exploitability_intervals()["mmd-tuned"][1] <= 0.05


def test_shipped_results_are_small():
    assert sum(path.stat().st_size for path in REFERENCES.rglob("*.*")) <= 3_000_000


@pytest.mark.parametrize("game", CHAMPION_GAMES)
@pytest.mark.parametrize("name", CHAMPIONS)
def test_shipped_results_of_each_champion_are_small_and_come_with_their_config(name, game):
    folder = ROOT / "agents" / "champions" / name / game
    assert sum(path.stat().st_size for path in folder.iterdir()) < 2e6
    config = make_config(tomllib.loads((folder / "config.toml").read_text()))
    assert config.make_game().same_rules(make_game(*CHAMPION_GAMES[game]))
