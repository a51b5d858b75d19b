"""A real `taran play` process."""

import contextlib
import json
import subprocess

from helpers import TARAN


@contextlib.contextmanager
def serving(saves, *options, port=0, command=TARAN):
    """Yields the address. The process is killed at the end, with no chance to tidy up."""
    arguments = [*command, "play", "--no-browser", "--json", "--port", port, "--saves", saves, *options]
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.PIPE, text=True, cwd=saves) as process:
        try:
            yield json.loads("".join(process.stdout.readline() for _ in range(4)))["url"]
        finally:
            process.kill()
