"""Tournaments in the blind games and in a group."""

import csv
import itertools
import json

import numpy as np
import pytest

from taran_rl.agents import load
from taran_rl.envs import observation_slices
from taran_rl.eval import match, tournament

AGENTS = ["thrifty", "bait", "random"]


@pytest.mark.parametrize(
    "setting",
    [
        {"game": "blind"},
        {"game": "group"},
        {"game": "group", "players": 5},
        {"game": "group", "players": 4, "partners": True},
    ],
    ids=["blind", "three", "five", "partners"],
)
def test_each_cell_is_the_match_of_its_row_and_column(setting):
    result = tournament(AGENTS, 299, **setting)
    for i, j in itertools.permutations(range(3), 2):
        alone = match(AGENTS[i], AGENTS[j], 299, **setting)
        assert (result.games, result.wins[i][j], result.losses[i][j]) == (alone.games, alone.wins, alone.losses)
        assert (result.scores[i][j], result.par) == (pytest.approx(alone.score), alone.par)
        assert result.intervals[i][j][0] <= alone.interval[0] < alone.interval[1] <= result.intervals[i][j][1]
    scores = np.array(result.scores)
    assert np.allclose(result.head_to_head, 0.5 + (scores - scores.T) / 2)
    assert result.standings[0].name == "thrifty"
    assert all(s.elo_interval[0] < s.elo < s.elo_interval[1] for s in result.standings)


def test_two_agents_are_rated_by_their_head_to_head_figure():
    result = tournament(["thrifty", "highest"], 3000, game="group")
    figure = result.head_to_head[0][1]
    assert 2 * result.standings[0].elo == pytest.approx(400 * np.log10(figure / (1 - figure)), abs=0.5)


def test_a_free_for_all_is_reported_both_ways_and_goes_on(taran, tmp_path):
    command = "tournament", *AGENTS, "--game", "group", "--games", 90, "--out", "cup"
    assert "Row among copies of column (par is 0.333)" in taran.text(*command)
    results = (tmp_path / "cup/results.json").read_text()
    assert "Head to head" in (tmp_path / "cup/report.html").read_text()
    for row in csv.DictReader((tmp_path / "cup/scores.csv").read_text().splitlines()):
        alone = match(row["agent"], row["opponent"], 90, game="group")
        assert [int(row[key]) for key in ("wins", "draws", "losses")] == [alone.wins, alone.draws, alone.losses]
    (tmp_path / "cup/pairs/0-1.json").unlink()
    taran.text(*command)
    assert (tmp_path / "cup/results.json").read_text() == results
    pair = json.loads((path := tmp_path / "cup/pairs/0-2.json").read_text())
    pair["reverse"]["games"][0] += 1
    path.write_text(json.dumps(pair))
    assert "do not add up" in taran.error(*command)


def test_a_blind_defence_is_no_attack_and_gives_nothing_away():
    def lowest_in_defence(observations, masks):
        defending = observations[:, observation_slices("blind")["turn"]][:, 1] > 0.5
        return np.where(defending[:, None], np.eye(20)[0], highest(observations, masks))

    highest = load("highest", "blind")
    for standing in tournament([lowest_in_defence, "highest"], 100, game="blind").standings:
        assert (standing.style["leads_strongest"], standing.style["gives_away"]) == (1, None)


def test_leaving_a_trick_to_a_partner_is_not_giving_it_away():
    rules = {"players": 4, "partners": True}
    highest, leader = load("highest", "group", **rules), observation_slices("group", **rules)["leader"]

    def spares_its_partner(observations, masks):
        partner_leads = observations[:, leader][:, 2] > 0.5
        return np.where(partner_leads[:, None], np.eye(20)[0], highest(observations, masks))

    standings = tournament([spares_its_partner, "random"], 100, game="group", **rules).standings
    assert {s.name: s.style["gives_away"] > 0 for s in standings} == {"spares_its_partner": False, "random": True}
