"""Each recipe, with its real library."""

import re
import subprocess
import sys

import pettingzoo
import pytest
from helpers import IDS, ROOT, aec

pytestmark = pytest.mark.slow
RECIPES = sorted((ROOT / "examples").glob("with_*.py"))


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda path: path.stem)
def test_a_recipe_trains_and_beats_random(recipe, tmp_path):
    done = subprocess.run([sys.executable, recipe], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"scores [\d.]+ \[([\d.]+),", done.stdout)[1]) > 0.55


def test_torchrl_samples_from_the_masks_of_the_parallel_view():
    from torchrl.envs import PettingZooWrapper

    def rollout(**options):
        env = pettingzoo.make("parallel", IDS["taran"], on_illegal="raise", finish="deck", **options)
        return PettingZooWrapper(env, use_mask=True, categorical_actions=True, seed=0).rollout(20)

    assert len(rollout(idle_action=True)) == 12
    with pytest.raises(RuntimeError, match="multinomial"):
        rollout()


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
