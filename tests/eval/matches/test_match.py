import numpy as np
import pytest

from taran_rl.agents import load
from taran_rl.eval import match, read_records


def test_a_match_against_oneself_is_exactly_even():
    result = match("random", "random", 501)
    assert (result.games, result.score, result.games_saved) == (502, 0.5, None)
    assert match("random", "random", 501, paired=False).score != 0.5


@pytest.mark.parametrize("paired", [True, False])
def test_the_figures_are_those_of_the_games_played(paired, tmp_path):
    result = match("thrifty", "bait", 300, paired=paired, record=tmp_path / "games.jsonl")
    records = list(read_records(tmp_path / "games.jsonl"))
    seats = np.array([record.players.index("thrifty") for record in records])
    scores = (np.array([record.reward for record in records]) * (1 - 2 * seats) + 1) / 2
    attacked = np.array([record.deal["attacker"] for record in records]) == seats
    assert (result.wins, result.draws, result.losses) == tuple((scores == value).sum() for value in (1, 0.5, 0))
    assert result.by_seat["player_1"].score == pytest.approx(scores[seats == 1].mean())
    assert result.by_role["attacker"].score == pytest.approx(scores[attacked].mean())
    assert sum(result.tricks) == pytest.approx(np.mean([len(record.actions) / 2 for record in records]))
    assert all((one.deal == other.deal) == paired for one, other in zip(records[::2], records[1::2], strict=True))
    if paired:
        pairs = scores.reshape(-1, 2).mean(axis=1)
        assert result.games_saved == round(scores.var() / pairs.var() * 150) - 300 > 0


def test_every_game_begun_is_finished():
    assert match("thrifty", "random", 3000, finish="deck").score == match("thrifty", "random", 3000).score


@pytest.mark.parametrize("paired", [True, False])
def test_intervals_cover_a_far_longer_run_at_their_stated_rate(paired):
    truth = match("bait", "thrifty", 400_000, seed=10**6).score
    intervals = [match("bait", "thrifty", 32, seed=seed, paired=paired).interval for seed in range(400)]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93


def test_early_stopping():
    clear = match("thrifty", "random", until_significant=True)
    assert (clear.stopped, clear.games < 200, clear.interval[0] > 0.5) == ("significant", True, True)
    even = match("bait", "bait", 500, until_significant=True)
    assert (even.stopped, even.games) == ("games", 500)
    precise = match("thrifty", "bait", precision=0.01)
    assert precise.stopped == "precision"
    assert 0.009 < max(abs(end - precise.score) for end in precise.interval) <= 0.01


def test_workers_change_nothing(tmp_path):
    thrifty = load("thrifty")

    def mine(observations, masks):
        return thrifty(observations, masks)

    one, two = (match(mine, "random", precision=0.02, workers=n, record=tmp_path / f"{n}") for n in (1, 2))
    assert one == two
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize("name", ["random", "random@greedy", "thrifty", "counter"])
def test_a_built_in_agents_shortcut_changes_nothing(name):
    agent = load(name)
    quick, plain = (match(spec, "bait", 2000) for spec in (agent, lambda *both: agent(*both)))
    assert (quick.by_seat, quick.tricks) == (plain.by_seat, plain.tricks)
