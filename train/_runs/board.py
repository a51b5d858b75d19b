"""The TensorBoard log of a run."""

import contextlib
import os
import socket
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


class Board:
    """Writes at once, in the caller's thread. In the thread of TensorBoard's writer, a full disk is a traceback."""

    def __init__(self, folder: Path, steps_done: int) -> None:
        """Goes on after `steps_done`. What a killed run logged beyond those is dropped."""
        folder.mkdir(exist_ok=True)
        # TensorBoard reads files in the order of their names, which hold the second, then the host and the
        # process. Read too early, the new file would be purged by the old one.
        while any(folder.glob(f"{_name_for_now()}.*")):
            time.sleep(0.05)
        self._path = folder / f"{_name_for_now()}.{socket.gethostname()}.{os.getpid()}"
        self._append({"file_version": "brain.Event:2"}, {"step": steps_done + 1, "session_log": {"status": "START"}})

    def add(self, figures: Mapping[str, float], steps: int) -> None:
        values = [{"tag": name, "simple_value": figure} for name, figure in figures.items()]
        self._append({"step": steps, "summary": {"value": values}})

    def _append(self, *events: dict[str, Any]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        with _naming(self._path), open(self._path, "ab") as file:
            for fields in events:
                RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())


def _name_for_now() -> str:
    return f"events.out.tfevents.{int(time.time()):010d}"


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        error.filename = str(path)
        raise
