"""One worker as the judge sees it: requests, replies, and limits enforced from outside."""

import contextlib
import select
import signal
import socket
import time
from collections.abc import Iterable, Mapping, Sequence

import psutil

from gpikit_assignments.coursekit.outcome import OUT_OF_MEMORY, TIMED_OUT, Outcome

from ..common.errors import GraderError
from ..common.files import MB
from . import messages, wire
from .child.service import STOP
from .fork_server import ForkServer
from .limits import Limits, excess, stopped
from .messages import Begin, Request
from .stopwatch import Stopwatch

TICK = 0.02  # seconds between two looks at a worker
SECONDS_A_BYTE = 2e-7  # a huge result can be quick to send and slow to read
GRACE = 0.1  # to say where it was, after it is told to stop
START_SECONDS = 30
# A call between the student's code and a test or a stand-in costs both processes about the same.
# So for each second that the staff's side computes, up to so many are not the student's.
CROSSING = 3


class Worker:
    """A confined process that runs student code, and is killed if it breaks a limit."""

    def __init__(
        self,
        server: ForkServer,
        files: Mapping[str, bytes] = {},
        preload: Sequence[str] = (),
        peers: Sequence[socket.socket] = (),
    ) -> None:
        """Start one with `files` in its scratch folder. `peers` lead to other workers."""
        self.server = server
        self.line, theirs = socket.socketpair()
        with theirs:
            self.pid, self.scratch = server.fork([theirs, *peers], preload)
        self.alive = True
        self.process = psutil.Process(self.pid)
        self.lender: Worker | None = None  # runs its stand-ins
        self.examiner: Worker | None = None  # runs the tests
        self.cpu_to_get_ready = 0.0  # an examiner's or a lender's, for which no student is charged
        self.staffs_cpu = 0.0  # of those two, at the last look
        self.waived = 0.0  # of all the seconds on the stopwatch
        self.stopwatch = Stopwatch(self._cpu)
        self.next_tick = time.monotonic() + TICK
        self.bytes_read = 0
        self.unsent = memoryview(b"")
        self.received = bytearray()
        self.line.setblocking(False)
        self.poll = select.poll()
        self.limits = _with_room_for(files, server.limits)
        try:
            self.most_memory = self.process.memory_info().rss + 2 * self.limits.memory_mb * MB
            self._fill_scratch(files)
            ready = self.ask(Begin(tuple(self.limits)), START_SECONDS)
            if not ready.returned:
                raise GraderError(ready.message)
        except BaseException:
            self.close()
            raise

    def _fill_scratch(self, files: Mapping[str, bytes]) -> None:
        for name, data in files.items():
            # A name may be another file's folder. Code that needs it will say so.
            with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (self.scratch / name).write_bytes(data)

    @property
    def charged(self) -> float:
        """Return the seconds that count against the student so far."""
        return self.stopwatch.seconds - self.waived

    def ask(self, request: Request, seconds: float) -> Outcome:
        """Send one request, and return its outcome."""
        self.send([request])
        return self.reply(seconds)

    def send(self, series: Iterable[Request] | bytes) -> None:
        """Queue a series of requests.

        It is written while the first reply is awaited, as the worker may refuse to read.
        """
        if not isinstance(series, bytes):
            series = messages.encode(series)
        self.unsent = memoryview(series)

    def send_now(self, series: Iterable[Request]) -> None:
        """Write a series of requests at once, to a worker that runs only the staff's code."""
        self.line.settimeout(START_SECONDS)
        with contextlib.suppress(OSError):  # if it has died, its reply says so
            self.line.sendall(messages.encode(series))
        self.line.setblocking(False)

    def get_ready(self, requests: Iterable[Request], seconds: float = START_SECONDS) -> None:
        """Have the staff's own code do these first, at no student's cost."""
        for request in requests:
            outcome = self.ask(request, seconds)
            if not outcome.returned:
                why = f"{outcome.error} {outcome.message}"
                raise GraderError(f"the staff's own code cannot be loaded: {why}")
        self.cpu_to_get_ready = self._own_cpu()

    def reply(self, seconds: float, spare: float = 0) -> Outcome:
        """Return the next outcome, whatever the student's code does. It may leave a dead worker.

        Up to `spare` seconds more are allowed for passing calls to and from the staff's code.
        """
        try:
            outcome = self._await(seconds, spare)
        except wire.WireError:
            outcome = stopped("sent the grader something that is not a result")
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            code = self.close()
            how = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
            outcome = stopped(f"ended the Python process ({how})")
        if outcome.stopped and not outcome.timed_out:
            self.close()  # it may still hold whatever broke the limit
        return outcome

    def _await(self, seconds: float, spare: float) -> Outcome:
        """Write, read and watch until there is a reply, or a reason to kill the worker."""
        self.stopwatch.rest()
        start = self.stopwatch.seconds
        waived_before = self.waived
        staffs_cpu_before = self.staffs_cpu
        while True:
            outcome = self._next_reply()
            if outcome:
                return outcome
            self._write_some()
            is_ready = self._wait_for_the_line()
            if time.monotonic() >= self.next_tick:
                extra = min(spare, CROSSING * (self.staffs_cpu - staffs_cpu_before))
                deadline = start + seconds + extra
                breach = self._inspect(deadline)
                self.waived = waived_before + min(extra, self.stopwatch.seconds - start)
                if breach and not self._has_a_reprieve(deadline):
                    self.close()
                    return breach
            if is_ready and not self.unsent:
                self._read_some()

    def _write_some(self) -> None:
        if self.unsent:
            with contextlib.suppress(BlockingIOError):
                sent = self.line.send(self.unsent)
                self.unsent = self.unsent[sent:]

    def _read_some(self) -> None:
        chunk = self.line.recv(2**18)
        if not chunk:
            raise EOFError
        self.received += chunk

    def _wait_for_the_line(self) -> bool:
        """Wait until the next tick at most, and return whether the line is ready."""
        self.poll.register(self.line, select.POLLOUT if self.unsent else select.POLLIN)
        if self.stopwatch.competing:
            seconds = 0.0  # the judge must keep busy
        else:
            seconds = max(0, self.next_tick - time.monotonic())
        return bool(self.poll.poll(1000 * seconds))

    def _has_a_reprieve(self, deadline: float) -> bool:
        """Return whether a reply is on its way, and is no more than a second late.

        What was seen may then be the work of a later request.
        """
        return bool(self.poll.poll(0)) and self.stopwatch.seconds <= deadline + 1

    def _next_reply(self) -> Outcome | None:
        """Return the next reply, if all of it has arrived."""
        if len(self.received) < wire.HEAD.size:
            return None
        size = wire.length(self.received)
        if size > self.limits.reply_mb * MB:
            return stopped(f"returned more than {self.limits.reply_mb:g} MB")
        if len(self.received) < size:
            return None
        self.bytes_read += size
        self.stopwatch.other += size * SECONDS_A_BYTE
        message = bytes(self.received[:size])
        del self.received[:size]
        return wire.decode_outcome(message)

    def _inspect(self, deadline: float) -> Outcome | None:
        """Return why the worker must be killed, if it must."""
        self.next_tick = time.monotonic() + TICK
        told_to_stop = self.stopwatch.seconds > deadline
        self.stopwatch.update()
        if told_to_stop and self.stopwatch.seconds > deadline + GRACE:
            return TIMED_OUT
        if self.stopwatch.seconds > deadline and not self.poll.poll(0):
            self.process.send_signal(STOP)
        if self.process.memory_info().rss > self.most_memory:
            return OUT_OF_MEMORY
        return excess(self.limits, str(self.scratch), self.process.num_threads())

    def _cpu(self) -> float:
        lenders = self.lender._cpu_since_ready() if self.lender else 0
        examiners = self.examiner._cpu_since_ready() if self.examiner else 0
        self.staffs_cpu = lenders + examiners
        # Passing calls to a lender is the grader's cost, so only the busier of the two counts.
        return max(self._own_cpu(), lenders) + examiners

    def _cpu_since_ready(self) -> float:
        return self._own_cpu() - self.cpu_to_get_ready

    def _own_cpu(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system

    def close(self) -> int:
        """Kill it, and return its exit code."""
        if not self.alive:
            return 0
        self.alive = False
        try:
            return self.server.end(self.pid)
        except GraderError:
            with contextlib.suppress(psutil.Error):
                self.process.kill()
            raise
        finally:
            self.line.close()
            for helper in (self.lender, self.examiner):
                if helper:
                    helper.close()


def _with_room_for(files: Mapping[str, bytes], limits: Limits) -> Limits:
    """Return limits under which these files, and their folders, do not count as written."""
    size = sum(len(data) for data in files.values())
    entries = sum(name.count("/") + 1 for name in files)
    return limits._replace(
        written_mb=limits.written_mb + size / MB,
        written_files=limits.written_files + entries,
    )
