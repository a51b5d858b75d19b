"""Matches in a group."""

import pytest

from taran_rl.eval import match, read_records

GROUP = "--game", "group", "--games", 600


@pytest.mark.parametrize("players", [4, 6])
def test_a_partner_leaves_the_first_agent_one_seat(players, tmp_path):
    options = {"game": "group", "players": players, "partners": True}
    result = match("thrifty", "bait", 2, partner="random", record=tmp_path / "games.jsonl", **options)
    first, second = (record.players for record in read_records(tmp_path / "games.jsonl"))
    assert first == ("thrifty", "bait", "random", "bait", "random", "bait")[:players]
    assert second == ("bait", "thrifty", "bait", "random", "bait", "random")[:players]
    assert (result.agents, result.partner) == (("thrifty", "bait"), "random")
    alone, copied, hindered = (match("thrifty", "bait", 600, partner=p, **options) for p in (None, "thrifty", "random"))
    assert hindered.interval[1] < alone.score == copied.score


@pytest.mark.parametrize("game", ["taran", "group"])
def test_a_partner_needs_a_game_with_partners(game):
    with pytest.raises(ValueError, match=f"nobody has a partner in {game}"):
        match("bait", "random", game=game, partner="bait")


def test_the_command_speaks_of_par_in_a_free_for_all(taran):
    text = taran.text("match", "random", "thrifty", *GROUP)
    assert "among copies of thrifty at group, where par is 0.333: below par" in text
    assert "does not say how thrifty does among copies of random" in text
    assert ("shared wins" in text, "is better" in text) == (True, False)
    assert "Every round of 3 games" in taran.text("match", "bait", "bait", *GROUP)


def test_the_command_names_the_partner(taran):
    rules = "--rule", "players=4", "--rule", "partners=true"
    assert "thrifty with bait is better" in taran.text(
        "match", "thrifty", "random", "--partner", "bait", *GROUP, *rules
    )
