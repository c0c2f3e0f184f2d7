"""Ending an endless loop on the student's own machine, on every system."""

import contextlib
import ctypes
import io
import threading
import time
from collections.abc import Iterator
from typing import Any
from unittest import mock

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
    with (
        mock.patch("builtins.print", _print_to_files),
        mock.patch("time.sleep", lambda _: None),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        yield


def _print_to_files(*values: object, _print: Any = print, **options: Any) -> None:
    if options.get("file"):
        _print(*values, **options)
