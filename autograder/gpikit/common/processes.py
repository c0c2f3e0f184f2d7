"""Spreading jobs over processes that do not outlive this one."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from typing import Any, TypeVar

from .errors import KitError

Job = TypeVar("Job")
Result = TypeVar("Result")
_work: Callable[[Any], Any]  # in a process of the pool, what it does with each job


def usable_cores() -> int:
    """Return how many cores this process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_parallel(
    work: Callable[[Job], Result], jobs: Sequence[Job], processes: int
) -> Iterator[Result]:
    """Return the results of the jobs, as they come.

    Each process has one copy of `work`, which may keep what it learns.
    """
    processes = min(processes, len(jobs))
    if processes <= 1:
        return map(work, jobs)
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    before = set(multiprocessing.active_children())
    turn = context.Value("i", os.getpid())  # counts through the cores, from an arbitrary one
    pool = ProcessPoolExecutor(processes, context, initializer=_begin, initargs=(work, turn))
    # The processes are forked here and now, before a progress bar can start its thread.
    finished = as_completed([pool.submit(_do, job) for job in jobs])
    ours = set(multiprocessing.active_children()) - before

    def results() -> Iterator[Result]:
        try:
            for future in finished:
                yield future.result()
        except BaseException as error:
            for process in ours:
                process.kill()
            if isinstance(error, BrokenExecutor):
                raise KitError(
                    "One of gpikit's own processes was killed. Try fewer --jobs."
                ) from None
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    return results()


def _begin(work: Callable[[Any], Any], turn: Any) -> None:
    """Prepare a new process of the pool."""
    global _work
    _work = work
    gc.freeze()  # what was inherited lives to the end, and need not be searched again and again
    if sys.platform == "linux":
        # A judge and its workers take turns. On one core that is nearly twice as quick as on two.
        cores = sorted(os.sched_getaffinity(0))
        with turn.get_lock():
            turn.value += 1
            os.sched_setaffinity(0, [cores[turn.value % len(cores)]])
        # Without this, each reply would wake the judge and interrupt the worker.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    """End this process as soon as its parent has ended."""
    parent = multiprocessing.parent_process()
    if parent:
        parent.join()
    os._exit(1)


def _do(job: Any) -> Any:
    return _work(job)
