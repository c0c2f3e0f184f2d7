"""The seconds that student code is charged, which do not depend on the machine's load."""

import time
from collections.abc import Callable

WINDOW = 0.1  # seconds
IDLE = 1 / 20  # of what it could have computed


class Stopwatch:
    """Counts CPU time, and the CPU time that blocked code chose not to use.

    No portable call tells a blocked process from one that waits for a processor. So when a worker
    gets next to nothing done, the judge competes with it. If the judge gets CPU time and the
    worker still takes none, the worker is blocked, and is charged what the judge got.
    """

    def __init__(self, workers_cpu: Callable[[], float]) -> None:
        self.workers_cpu = workers_cpu
        self.computed = 0.0  # the worker's CPU time
        self.other = 0.0  # what it is charged besides
        self.competing = False  # the judge must then keep busy
        self.new_window()

    @property
    def seconds(self) -> float:
        """Return all that has been charged so far."""
        return self.computed + self.other

    def new_window(self) -> None:
        """Begin a new stretch of time over which to judge whether the worker is idle."""
        self.opened = self._now()
        self.computed_then = self.computed

    def rest(self) -> None:
        """Stop competing. A reply has come, so the worker was not blocked."""
        self.competing = False
        self.new_window()

    def update(self) -> None:
        """Charge the time since the last look, and decide whether the judge must compete."""
        self.computed = self.workers_cpu()
        offered = self._now() - self.opened
        if offered < WINDOW:
            return
        idle = self.computed - self.computed_then < IDLE * offered
        if idle and self.competing:
            self.other += offered
        self.competing = idle
        self.new_window()

    def _now(self) -> float:
        return time.thread_time() if self.competing else time.monotonic()
