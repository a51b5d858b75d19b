"""Python's last sweep for garbage, at exit. Among Numba's many objects it takes a good part of a short command."""

import atexit
import gc


def skip_last_sweep() -> None:
    """For a process that runs only our code, which closes its own files."""
    atexit.register(gc.freeze)


def keep_last_sweep() -> None:
    """For one that runs a user's. Without the sweep, a log that their module keeps open may never be written out."""
    atexit.unregister(gc.freeze)
