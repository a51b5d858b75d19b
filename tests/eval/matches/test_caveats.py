import shutil
from pathlib import Path

import pytest
from helpers import DATA

from taran_rl.agents import mixture
from taran_rl.eval import match
from taran_rl.eval._benchmark import score_card

TOLD = "mine was trained with tie=defender, but plays here with tie=attacker."


@pytest.fixture(autouse=True)
def _trained_with_another_rule(taran):
    shutil.copytree(DATA / "stored/v1/mlp", "mine")
    description = Path("mine/checkpoint.json")
    description.write_text(description.read_text().replace('"tie": "attacker"', '"tie": "defender"'))


def test_a_match_names_the_options_that_differ_from_training(taran):
    assert TOLD in taran.text("match", "bait", "mine", "--games", 2)
    assert taran.json("match", "mine", "mine", "--games", 2)["caveats"] == [TOLD]
    assert match("mine", "bait", 2, tie="defender").caveats == []
    assert match(mixture(["mine", "bait"]), "bait", 2).caveats == [TOLD.replace("mine", "A member of mixture")]


def test_so_does_a_tournament(taran):
    assert TOLD in taran.text("tournament", "mine", "bait", "--games", 2, "--out", "cup")
    assert TOLD in Path("cup/report.html").read_text()


@pytest.mark.slow
def test_so_does_a_score_card_which_claims_no_bound_from_too_few_games(taran, monkeypatch):
    monkeypatch.setattr(score_card, "_QUICK", score_card.Budget(2, 2, 2, 2, 2))
    assert TOLD in taran.text("benchmark", "mine", "--quick", "--out", "card")
    assert TOLD in taran.text("compare", "card/card-taran.json")
    page = Path("card/card-taran.html").read_text()
    assert (TOLD in page, page.count("no bound found"), "at least" in page) == (True, 2, False)


def test_so_does_exploit(taran):
    assert TOLD in taran.text("exploit", "mine", "--method", "local", "--games", 2)
