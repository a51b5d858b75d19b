import os
import sys
from types import SimpleNamespace

import pytest

from taran_rl._common import workers


def test_a_dead_worker_is_one_line_with_the_advice():
    one_line = r"\Aa worker process died[^\n]*; try again\Z"
    with pytest.raises(ValueError, match=one_line), workers.open_pool(1, isolated=True, advice="try again") as pool:
        list(pool.as_finished(os._exit, [9]))


def test_on_windows_a_worker_waits_on_its_parents_handle(monkeypatch):
    waited = []
    winapi = SimpleNamespace(
        SYNCHRONIZE="synchronize",
        INFINITE="for ever",
        OpenProcess=lambda access, inherit, process: (access, process),
        WaitForSingleObject=lambda *arguments: waited.append(arguments),
    )
    monkeypatch.setitem(sys.modules, "_winapi", winapi)
    monkeypatch.setattr(workers, "sys", SimpleNamespace(platform="win32"))
    workers._wait_for_end_of(123)
    assert waited == [(("synchronize", 123), "for ever")]
