"""Ending an endless loop on the student's own machine, on every system."""

import builtins
import contextlib
import ctypes
import io
import threading
import time
from collections.abc import Iterator
from typing import Any

from .outcome import TimeUp

WAITING = 4  # times the limit, for code that is blocked and does not compute


def _stop(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(TimeUp))


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raises TimeUp within. Like the grader's, this is computing time, whatever the load."""
    thread, done, lock = threading.get_ident(), threading.Event(), threading.Lock()
    start, computed = time.monotonic(), time.process_time()

    def watch() -> None:
        done.wait(seconds)
        while not done.is_set():
            waited = time.monotonic() - start > WAITING * seconds
            with lock:
                if not done.is_set() and (waited or time.process_time() - computed > seconds):
                    _stop(thread)  # again and again, as a bare `except` may catch it
            done.wait(0.2)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with lock:
            done.set()


@contextlib.contextmanager
def quiet() -> Iterator[None]:
    """As in the grader, nothing is printed and nothing sleeps."""
    real_print, real_sleep = builtins.print, time.sleep

    def print_to_files(*values: object, **options: Any) -> None:
        if options.get("file"):
            real_print(*values, **options)

    vars(builtins)["print"], vars(time)["sleep"] = print_to_files, lambda _: None
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        builtins.print, time.sleep = real_print, real_sleep
