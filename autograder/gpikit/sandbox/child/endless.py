"""Ending a `while` loop early, once it is certain that it would never end by itself.

That is so if the loop comes back to its head with all that it can depend on just as it was. The
outcome is that of running out of time, only sooner. Any doubt leaves the loop to the judge's clock.
"""

import ast
import contextlib
import functools
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import FrameType
from typing import Any

from gpikit_assignments.coursekit.outcome import CELL_PREFIX, TimeUp

from .loop_state import Loop

TICK = 0.02  # seconds of computing. Code is looked at after 2, 4, 8 and so on of these.
# The most that one look takes in, so that it costs right code only a few milliseconds.
MOST_FRAMES, MOST_LINES, MOST_ITEMS = 20, 1500, 6000
# Code that uses these could notice that its local variables are being read.
SENSITIVE = {"locals", "vars", "resize"}
# Once would do, but for arrays that share memory in one turn and not in the next.
REPEATS = 3


class Watch:
    """Looks at slow code now and then, and raises TimeUp in a loop that only goes round."""

    def __init__(self, cells: Mapping[int, Sequence[ast.stmt]], may_stop: Callable[[], bool]):
        self.cells = cells
        self.may_stop = may_stop
        self.ticks: int | None = None  # since the present request began, if it is watched
        self.states: dict[tuple[FrameType, Loop], Counter[bytes]] = {}
        self.lines_left = self.items_left = 0

    def start(self) -> None:
        """Start the timer. It counts only the time that this process computes for."""
        signal.signal(signal.SIGVTALRM, self._tick)
        signal.setitimer(signal.ITIMER_VIRTUAL, TICK, TICK)

    def begin(self) -> None:
        """Watch the statement or the call that is about to be run."""
        self.ticks = 0

    def end(self) -> None:
        """Watch nothing, until the next one begins."""
        self.ticks = None
        self._look_away()

    def _tick(self, _: int, frame: FrameType | None) -> None:
        if self.ticks is None:
            return
        self.ticks += 1
        is_due = self.ticks > 1 and self.ticks.bit_count() == 1
        if is_due and sys.gettrace() is None:
            with contextlib.suppress(RecursionError):  # the student's code may be near the limit
                self._look_at(frame)

    def _look_at(self, frame: FrameType | None) -> None:
        """Follow each loop that is running, for a few turns."""
        self.states = {}
        self.lines_left, self.items_left = MOST_LINES, MOST_ITEMS
        if _may_be_woken():
            return
        for _ in range(MOST_FRAMES):
            if frame is None:
                break
            for node in self._loops_round(frame):
                self.states[frame, Loop(node)] = Counter()
                frame.f_trace = self._on_event
            frame = frame.f_back
        if self.states:
            sys.settrace(self._on_a_call)

    def _loops_round(self, frame: FrameType) -> Iterator[ast.While]:
        filename = frame.f_code.co_filename
        number = filename.removeprefix(CELL_PREFIX).removesuffix(">")
        if not filename.startswith(CELL_PREFIX) or not number.isdigit():
            return
        if not SENSITIVE.isdisjoint(frame.f_code.co_names):
            return
        for statement in self.cells.get(int(number), ()):
            for loop in _loops_in(statement):
                # A function that is defined within a loop is not the frame that runs that loop.
                if _holds(loop, frame) and loop.lineno >= frame.f_code.co_firstlineno:
                    yield loop

    def _on_a_call(self, *_: object) -> None:
        self._spend_a_line()

    def _on_event(self, frame: FrameType, event: str, _: object) -> Any:
        for own_frame, loop in list(self.states):
            if own_frame is not frame:
                continue
            if event != "line" or not _holds(loop.node, frame):
                del self.states[frame, loop]  # it has been left, if only to be entered anew
            elif frame.f_lineno == loop.node.lineno:
                self._on_a_turn(frame, loop)
        self._spend_a_line()
        return self._on_event

    def _on_a_turn(self, frame: FrameType, loop: Loop) -> None:
        try:
            state, items = loop.state_in(frame)
        except Exception:  # nothing that goes wrong here may reach the student's code
            del self.states[frame, loop]
            return
        self.items_left -= items
        seen = self.states[frame, loop]
        seen[state] += 1
        if seen[state] > REPEATS and self.may_stop():
            raise TimeUp

    def _spend_a_line(self) -> None:
        self.lines_left -= 1
        if self.lines_left < 0 or self.items_left < 0 or not self.states:
            self._look_away()

    def _look_away(self) -> None:
        if sys.gettrace() == self._on_a_call:
            sys.settrace(None)
        self.states = {}


def _may_be_woken() -> bool:
    """Return whether a thread or a timer could change what a loop is waiting for."""
    timers = [signal.getitimer(which)[0] for which in (signal.ITIMER_REAL, signal.ITIMER_PROF)]
    return threading.active_count() > 1 or any(timers)


@functools.cache
def _loops_in(statement: ast.stmt) -> list[ast.While]:
    return [node for node in ast.walk(statement) if isinstance(node, ast.While)]


def _holds(node: ast.stmt, frame: FrameType) -> bool:
    """Return whether the frame has got to one of this statement's lines."""
    return node.lineno <= (frame.f_lineno or 0) <= (node.end_lineno or 0)
