"""The dependencies that no other quick test reaches, for `make test-lowest`."""

import io
import sys

import httpx
import pytest
from serving import serving

from taran_rl._common.progress import progress_bar


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_rich_draws_a_bar_on_a_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    with progress_bar("Playing", 10, shown=True) as report:
        report(5, "[halfway]")
    assert "[halfway]" in sys.stderr.getvalue()


@pytest.mark.slow
def test_uvicorn_serves_the_table(tmp_path):
    with serving(tmp_path) as url:
        assert "<html" in httpx.get(url, timeout=120, trust_env=False).text
