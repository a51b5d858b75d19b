"""How long the table takes to answer a move against the champion, over HTTP, with its save."""

import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from urllib.parse import urlparse

from bench_footprint import TARAN
from timing import verdict


def answer_times(url: str, games: int) -> Iterator[float]:
    connection = http.client.HTTPConnection(urlparse(url).netloc)

    def post(path: str, **body: object) -> dict:
        connection.request("POST", f"/_api/taran/{path}", json.dumps(body).encode())
        return json.load(connection.getresponse())

    for _ in range(games):
        view = post("new")
        while not view["frame"]["end"]:
            start = time.perf_counter()
            view = post("move", revision=view["revision"], action=0)
            yield 1000 * (time.perf_counter() - start)


def measure() -> Iterator[bool]:
    with tempfile.TemporaryDirectory() as saves:
        command = [sys.executable, *TARAN, "play", "--no-browser", "--port", "0", "--saves", saves]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                times = list(answer_times(server.stdout.readline().split()[-1], 40))
            finally:
                server.terminate()
    figure = f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms of {len(times)}"
    yield verdict("a move at the table", figure, "100 ms", max(times) < 100)
