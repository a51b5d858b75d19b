"""No blind or group game reaches the table, by any way in."""

import json
import re

import pytest
from helpers import ROOT
from starlette.testclient import TestClient

from taran_rl.envs._core.catalogue import make_game
from taran_rl.eval import match
from taran_rl.table._games.host import Host
from taran_rl.table._games.saved_game import SavedGame
from taran_rl.table._web.app import make_app


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(Host, "_warm_up", lambda *_: None)
    return Host(None, ["bait"], tmp_path, seed=0)


def test_a_request_cannot_turn_the_attack_face_down(host):
    client = TestClient(make_app(host), "http://127.0.0.1:8765")
    assert "face=down" in client.post("/_api/taran/new", json={"rules": {"face": "down"}}).json()["error"]
    assert client.get("/_api/table").json()["games"]["taran"] is None


def test_a_blind_save_is_set_aside(host, tmp_path):
    saved = SavedGame.dealt(make_game("blind"), [None, "bait"], 0)
    (tmp_path / "taran.json").write_text(json.dumps(saved.document()))
    overview = host.overview()
    assert overview["games"]["taran"] is None
    assert "cannot handle the game blind" in overview["notices"][0]


@pytest.mark.parametrize("game", ["blind", "group"])
def test_their_records_are_refused(game, host, tmp_path):
    match("bait", "random", 1, game=game, record=tmp_path / "games.jsonl")
    with pytest.raises(ValueError, match=f"the table cannot handle the game {game}"):
        host.open_record((tmp_path / "games.jsonl").read_bytes(), 1, check_all=True)


def test_the_form_has_a_field_for_each_rule_that_it_is_sent(host):
    fields = set(re.findall(r'name="(\w+)"', (ROOT / "table/static/index.html").read_text()))
    assert host.overview()["usual"]["rules"].keys() <= fields
    assert host.start("taran", {})["next"]["rules"].keys() <= fields
