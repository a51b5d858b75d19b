import os
import subprocess
import sys
from pathlib import Path

import pytest

from taran_rl._common.files import replacing
from taran_rl._common.folders import writing_to
from taran_rl._common.leftovers import claiming, keep_scratch, scratch_folder

HOLDER = """
import pathlib, sys
from taran_rl._common.files import replacing
from taran_rl._common.leftovers import claiming, scratch_folder
path = pathlib.Path("out/theirs")
with scratch_folder() as folder, claiming(path, ""), replacing(path):
    (folder / "work").touch()
    print(folder, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temp"))
    monkeypatch.chdir(tmp_path)


def next_run():
    with scratch_folder(), claiming(Path("out/ours"), ""):
        pass


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_the_next_run_spares_the_living_and_tidies_after_the_dead(end):
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        folder = Path(holder.stdout.readline().decode().strip())
        next_run()
        assert (os.listdir(folder), len(os.listdir("out"))) == (["work"], 2)
        with (
            pytest.raises(ValueError, match=r"another process is writing .*; wait"),
            claiming(Path("out/theirs"), "wait"),
        ):
            pass
        getattr(holder, end)()
        holder.wait()
    next_run()
    assert os.listdir("temp") == os.listdir("out") == []


def test_a_kept_scratch_folder_stays():
    with scratch_folder() as folder:
        (folder / "work").touch()
        keep_scratch(folder)
    next_run()
    assert os.listdir(folder) == ["work"]


def test_taking_a_folder_spares_a_file_that_is_being_written_there():
    path = Path("out/games.jsonl")
    with claiming(path, ""), replacing(path) as file:
        Path("out/.other.json.1.partial").touch()
        with writing_to(path.parent):
            file.write(b"whole")
    assert (path.read_text(), set(os.listdir("out")) - {".lock"}) == ("whole", {path.name})
