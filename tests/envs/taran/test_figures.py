"""The figures of docs/rules.md, which an independent implementation gave."""

import pytest

from taran_rl.eval import match


@pytest.mark.parametrize(
    ("first", "second", "score", "draws"),
    [
        ("highest", "random", 0.778, 0.25),
        ("thrifty", "random", 0.856, 0.21),
        ("bait", "random", 0.802, 0.32),
        ("thrifty", "highest", 0.687, 0.34),
        ("bait", "highest", 0.581, 0.65),
        ("bait", "thrifty", 0.483, 0.61),
    ],
)
def test_baseline_scores(first, second, score, draws):
    result = match(first, second, 200_000)
    assert result.score == pytest.approx(score, abs=0.004)
    assert result.draws / result.games == pytest.approx(draws, abs=0.009)
