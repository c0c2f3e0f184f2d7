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
_work: Callable[[Any], Any]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_parallel(
    work: Callable[[Job], Result], jobs: Sequence[Job], processes: int
) -> Iterator[Result]:
    """Results as they come. Each process has one copy of `work`, which may keep what it learns."""
    processes = min(processes, len(jobs))
    if processes <= 1:
        return map(work, jobs)
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    before = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(processes, context, _begin, (work, context.Value("i", os.getpid())))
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
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


def _do(job: Any) -> Any:
    return _work(job)
