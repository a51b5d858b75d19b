import json
from pathlib import Path

import pytest

from taran_rl.eval import match, read_records


@pytest.fixture
def lines(taran):
    match("thrifty", "random", 4, record="games.jsonl", next_attacker="lot", finish="deck")
    return Path("games.jsonl").read_text().splitlines()


def test_replay_checks_all_and_shows_one(taran, lines):
    told = taran.text("replay", "games.jsonl", "--show", 2)
    assert told.startswith("All 4 games follow the rules. Game 2:\nrandom (player_0) against thrifty (player_1)")
    assert (told.count("attacks with"), told.count("takes it:")) == (6, 6)
    assert "from 1 to 4" in taran.error("replay", "games.jsonl", "--show", 5)
    assert "is taran" in taran.error("replay", "games.jsonl", "--game", "war")


def test_war_is_recorded_too(taran):
    taran.text("match", "random", "bait", "--game", "war", "--rule", "actions=3", "--games", 2, "--record", "war.jsonl")
    shown = taran.json("replay", "war.jsonl")
    assert len(shown["moves"]) == len(shown["record"]["actions"]) / 2 + 2


@pytest.mark.parametrize(("start", "between"), [("", "\r\n"), ("\ufeff", "\n"), ("\n", "\n \n\n"), ("", "\r")])
def test_untidy_files_read_the_same(lines, start, between):
    Path("untidy.jsonl").write_bytes((start + between.join(lines)).encode())
    assert list(read_records("untidy.jsonl")) == list(read_records("games.jsonl"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda game: game.update(reward=1 if game["reward"] < 1 else 0), "the moves give"),
        (lambda game: game["actions"].pop(), "not over"),
        (lambda game: game["actions"].append(0), "move 13 comes after the end"),
        (lambda game: game.update(actions=[19] * 12), "move 11: action 19 names an empty slot"),
        (lambda game: game.update(actions=["a"]), "move 1: action 'a' is outside"),
        (lambda game: game["deal"]["deck"].pop(), "is missing"),
        (lambda game: game["deal"].pop("trump"), "lacks 'trump'"),
        (lambda game: game.pop("players"), "lacks 'players'"),
        (lambda game: game.update(version=2), "format version 2"),
    ],
)
def test_damage_is_reported_with_its_line(taran, lines, damage, message):
    game = json.loads(lines[2])
    damage(game)
    Path("bad.jsonl").write_text("\n".join([lines[0], "", json.dumps(game)]))
    error = taran.error("replay", "bad.jsonl")
    assert "bad.jsonl, line 3" in error
    assert message in error


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no games"),
        (b'{"format"', "line 1 is damaged"),
        (b"\xff\xfe{", "not UTF-8"),
        (b"[" * 2**21, "longer"),
    ],
    ids=["empty", "cut", "cut-utf-16", "huge"],
)
def test_other_files(taran, content, message):
    Path("bad.jsonl").write_bytes(content)
    assert message in taran.error("replay", "bad.jsonl")


def test_a_record_is_never_overwritten_or_left_half_written(taran, lines):
    assert "already exists" in taran.error("match", "bait", "bait", "--record", "games.jsonl")
    with pytest.raises(ValueError, match="failed"):
        match(lambda o, m: 1 / 0, "bait", record="new.jsonl")
    assert [path.name for path in Path().iterdir()] == ["games.jsonl"]
