import os
import subprocess
import time
from pathlib import Path

import pytest
from helpers import TARAN

from taran_rl._common.leftovers import claiming
from taran_rl.eval import match, read_records

FAILING = """
from taran_rl.agents import strategy
moves = 0

@strategy
def sound(view):
    return view.plays[0]

@strategy
def failing(view):
    global moves
    moves += 1
    assert moves < {at}
    return view.plays[0]
"""


def games_in(path):
    return [(record.deal, record.actions, record.reward) for record in read_records(path)]


@pytest.mark.parametrize(
    ("at", "workers", "kept"),
    [(300, 1, 32), (185, 1, None), pytest.param(300, 2, None, marks=pytest.mark.slow)],
    ids=["in a later stretch", "in the first one's last trick", "on a worker"],
)
def test_the_games_finished_before_a_failure_are_kept(taran, at, workers, kept):
    Path("mine.py").write_text(FAILING.format(at=at))
    error = taran.error("match", "mine.py:failing", "bait", "--games", 200, "--record", "cut", "--workers", workers)
    match("mine.py:sound", "bait", 200, record="whole")
    cut, whole = games_in("cut"), games_in("whole")
    assert "mine.py:failing failed" in error
    assert f"the {len(cut)} finished games are kept in cut" in error
    assert len(cut) >= (kept or 2)
    assert all(game in whole for game in cut)


def test_a_failure_before_any_game_ends_says_so(taran):
    with pytest.raises(ValueError, match="no game was finished, so there is no record"):
        match(lambda *_: 1 / 0, "bait", record="new")
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("claimed", "command"),
    [
        ("games", ("match", "bait", "bait", "--record", "games")),
        ("out/card-taran.json", ("benchmark", "bait", "--quick", "--out", "out")),
        ("out/control.json", ("control", "--out", "out")),
    ],
)
def test_the_later_of_two_commands_with_one_output_refuses(taran, claimed, command):
    with claiming(Path(claimed), ""):
        assert f"another process is writing {Path(claimed)}" in taran.error(*command)


@pytest.mark.slow
def test_a_running_match_holds_its_record_and_a_killed_one_is_tidied(taran):
    with subprocess.Popen([*TARAN, "match", "bait", "bait", "--games", str(10**9), "--record", "games"]) as first:
        while not any(Path().glob(".*.partial")) and first.poll() is None:
            time.sleep(0.02)
        try:
            assert "another process is writing" in taran.error("match", "bait", "bait", "--record", "games")
        finally:
            first.kill()
    match("bait", "bait", 2, record="games")
    assert os.listdir() == ["games"]


@pytest.mark.parametrize("agent", ["bait", "random"])
def test_self_play_repeats_each_game_unless_unpaired(taran, agent):
    match(agent, agent, 10, record="paired")
    match(agent, agent, 10, record="unpaired", paired=False)
    assert games_in("paired")[::2] == games_in("paired")[1::2]
    assert len(set(map(str, games_in("unpaired")))) == 10
