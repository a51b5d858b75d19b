"""Each recipe, with its real library, on a short budget."""

import re
import subprocess
import sys

import pytest
from helpers import ROOT, aec

pytestmark = pytest.mark.slow
STEPS = {"sb3": 100_000, "batch": 200_000, "torchrl": 100_000, "tianshou": 20_000, "openspiel": 15_000}


def test_every_recipe_is_run():
    assert {path.stem for path in (ROOT / "examples").glob("with_*.py")} == {f"with_{name}" for name in STEPS}


@pytest.mark.parametrize("name", STEPS)
def test_a_recipe_trains_and_enters_a_match(name, tmp_path):
    command = [sys.executable, ROOT / "examples" / f"with_{name}.py", "--steps", str(STEPS[name])]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"scores [\d.]+ \[([\d.]+),", done.stdout)[1]) > 0.52


def test_open_spiels_own_checks_pass(monkeypatch):
    import pyspiel

    monkeypatch.syspath_prepend(ROOT / "examples")
    import with_openspiel  # noqa: F401

    pyspiel.random_sim_test(pyspiel.load_game("python_taran"), num_sims=3, serialize=False, verbose=False)


def test_the_libraries_own_pettingzoo_wrappers_work():
    from tianshou.env import PettingZooEnv
    from torchrl.envs import PettingZooWrapper

    assert len(PettingZooWrapper(aec(on_illegal="raise"), use_mask=True, categorical_actions=True).rollout(20)) >= 8
    env, done = PettingZooEnv(aec("mini")), False
    env.reset(seed=1)
    while not done:
        _, rewards, done, _, info = env.step(0)
    assert rewards[0] == -rewards[1]
    assert (rewards[0] != 0) == (info["tricks"] != info["opponent_tricks"])
