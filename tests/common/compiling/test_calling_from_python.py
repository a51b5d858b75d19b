import numba
import pytest
from helpers import ROOT, run_python

from taran_rl.envs._taran.cards import laid_by
from taran_rl.envs._taran.plays import strengths_of
from taran_rl.envs._taran.rules import final_reward


def test_a_part_of_a_kernel_works_or_raises():
    assert [final_reward(4, 2), final_reward(3, 3), final_reward(0, 4)] == [1, 0, -1]
    assert laid_by(0x060504030201, 19) == 0x060504
    with pytest.raises(IndexError):
        laid_by(0x060504030201, 25)
    with pytest.raises(TypeError):
        strengths_of(0x060504030202)  # Python has no lanes
    with pytest.raises(numba.TypingError):
        final_reward("four", 2)


@pytest.mark.slow
@pytest.mark.parametrize("view", ["aec_view", "batch_view"])
def test_stepped_rules_run_in_python_and_play_the_same_games(view):
    code = f"""
import sys, release
entered = set()
sys.setprofile(lambda frame, *_: entered.add(frame.f_code.co_name))
print(*(release.view_digest({view!r}, name) for name in ("taran-lots", "war")))
print({{"_settle", "trick_winner", "_lay_pair"}} <= entered)"""
    path = str(ROOT / "tests" / "support")
    *compiled, entered = run_python(code, PYTHONPATH=path).split()
    assert entered == "False"
    assert run_python(code, PYTHONPATH=path, TARAN_STEP_THROUGH="rules").split() == [*compiled, "True"]
