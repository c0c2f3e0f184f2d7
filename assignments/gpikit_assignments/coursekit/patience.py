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
MOST_LINES, WIDEST = 20, 200  # of what is printed


def _stop(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(TimeUp))


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise TimeUp in the block after so much computing time, whatever the machine's load."""
    thread = threading.get_ident()
    done, lock = threading.Event(), threading.Lock()
    start_on_the_clock, start_of_computing = time.monotonic(), time.process_time()

    def is_time_up() -> bool:
        has_waited = time.monotonic() - start_on_the_clock > WAITING * seconds
        return has_waited or time.process_time() - start_of_computing > seconds

    def watch() -> None:
        done.wait(seconds)
        while not done.is_set():
            with lock:
                if not done.is_set() and is_time_up():
                    _stop(thread)  # again and again, as a bare `except` may catch it
            done.wait(0.2)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        with lock:
            done.set()


class _Printed(io.StringIO):
    """Keeps the first lines that are written to it."""

    def __init__(self) -> None:
        super().__init__()
        self.is_full = False

    def write(self, text: str) -> int:
        """Keep the text, while there is room."""
        if not self.is_full:
            super().write(text[: MOST_LINES * WIDEST])
            kept = self.getvalue()
            self.is_full = kept.count("\n") > MOST_LINES or len(kept) > MOST_LINES * WIDEST
        return len(text)

    def lines(self) -> list[str]:
        """Return what was kept."""
        kept = [line[:WIDEST] for line in self.getvalue().splitlines()[:MOST_LINES]]
        return [*kept, "(and more)"] if self.is_full else kept


@contextlib.contextmanager
def quiet() -> Iterator[list[str]]:
    """Keep the block from printing and from sleeping, as the grader does.

    Afterwards, the list holds the first lines that would have been printed.
    """
    real_print, real_sleep = builtins.print, time.sleep
    printed, lines = _Printed(), list[str]()

    def print_the_start(*values: object, **options: Any) -> None:
        # Formatting arrays would take time that the grader does not charge.
        if options.get("file") or not printed.is_full:
            real_print(*values, **options)

    vars(builtins)["print"], vars(time)["sleep"] = print_the_start, lambda _: None
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            yield lines
    finally:
        builtins.print, time.sleep = real_print, real_sleep
        lines += printed.lines()
