"""Runs tasks here or in other processes, with few in flight at a time."""

import collections
import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from taran_rl._common.errors import InputError, check_int

Task = TypeVar("Task")
Result = TypeVar("Result")
MAX_WORKERS = 1024
# A worker has one core to itself; libraries that each took every core would fight over them.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Pool:
    executor: Executor | None  # None: work is done in this process
    in_flight: int = 1

    def in_order(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        if self.executor is None:
            yield from map(work, tasks)
            return
        pending: collections.deque[Future[Result]] = collections.deque()
        for task in tasks:
            pending.append(self.executor.submit(work, task))
            if len(pending) >= self.in_flight:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def as_finished(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[tuple[Task, Result]]:
        if self.executor is None:
            yield from ((task, work(task)) for task in tasks)
            return
        pending: dict[Future[Result], Task] = {}
        for task in tasks:
            pending[self.executor.submit(work, task)] = task
            if len(pending) >= self.in_flight:
                yield from _take_finished(pending)
        while pending:
            yield from _take_finished(pending)


def _take_finished(pending: dict[Future[Result], Task]) -> Iterator[tuple[Task, Result]]:
    for future in sorted(wait(pending, return_when=FIRST_COMPLETED).done, key=lambda done: bool(done.exception())):
        yield pending.pop(future), future.result()


@contextlib.contextmanager
def open_pool(workers: int) -> Iterator[Pool]:
    if check_int("workers", workers, 1, MAX_WORKERS) == 1:
        yield Pool(None)
        return
    # Unlike the standard pool, loky can send lambdas, and needs no `__main__` guard in a user's script.
    import loky

    executor = loky.ProcessPoolExecutor(workers, env=ONE_THREAD, initializer=_start_worker, initargs=(os.getpid(),))
    try:
        yield Pool(executor, 2 * workers)
    except BrokenExecutor as error:
        raise InputError(f"a worker process died, or could not read its task: {str(error).splitlines()[0]}") from error
    finally:
        executor.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    def exit_with_parent() -> Any:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=exit_with_parent, daemon=True).start()
