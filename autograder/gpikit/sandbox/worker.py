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
from .limits import excess, stopped
from .messages import Begin, Request
from .stopwatch import Stopwatch

TICK = 0.02  # seconds between two looks at a worker
SECONDS_A_BYTE = 2e-7  # a huge result can be quick to send and slow to read
GRACE = 0.1  # to say where it was, after it is told to stop
START_SECONDS = 30


class Worker:
    def __init__(
        self,
        server: ForkServer,
        files: Mapping[str, bytes] = {},
        preload: Sequence[str] = (),
        peer: socket.socket | None = None,
    ) -> None:
        self.server = server
        self.line, theirs = socket.socketpair()
        with theirs:
            self.pid, self.scratch = server.fork([theirs, *filter(None, [peer])], preload)
        self.alive = True
        self.process = psutil.Process(self.pid)
        self.lender: Worker | None = None  # runs its stand-ins
        self.stopwatch, self.next_tick = Stopwatch(self._cpu), time.monotonic() + TICK
        self.bytes_read = 0
        self.unsent, self.received = memoryview(b""), bytearray()
        self.line.setblocking(False)
        self.poll = select.poll()
        self.limits = server.limits._replace(
            written_mb=server.limits.written_mb + sum(map(len, files.values())) / MB,
            written_files=server.limits.written_files + sum(n.count("/") + 1 for n in files),
        )
        try:
            self.most_memory = self.process.memory_info().rss + 2 * self.limits.memory_mb * MB
            self._fill_scratch(files)
            if not (ready := self.ask(Begin(tuple(self.limits)), START_SECONDS)).returned:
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

    def ask(self, request: Request, seconds: float) -> Outcome:
        self.send([request])
        return self.reply(seconds)

    def send(self, series: Iterable[Request] | bytes) -> None:
        """It is written while the first reply is awaited, as the worker may refuse to read."""
        self.unsent = memoryview(series if isinstance(series, bytes) else messages.encode(series))

    def reply(self, seconds: float) -> Outcome:
        """Whatever the student's code does, this is an outcome. The worker may be dead after it."""
        try:
            outcome = self._await(self.stopwatch.seconds + seconds)
        except wire.WireError:
            outcome = stopped("sent the grader something that is not a result")
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            code = self.close()
            how = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
            outcome = stopped(f"ended the Python process ({how})")
        if outcome.stopped and not outcome.timed_out:
            self.close()  # it may still hold whatever broke the limit
        return outcome

    def _await(self, deadline: float) -> Outcome:
        self.stopwatch.rest()
        while not (outcome := self._next_reply()):
            if self.unsent:
                with contextlib.suppress(BlockingIOError):
                    self.unsent = self.unsent[self.line.send(self.unsent) :]
            self.poll.register(self.line, select.POLLOUT if self.unsent else select.POLLIN)
            wait = 0 if self.stopwatch.competing else max(0, self.next_tick - time.monotonic())
            ready = self.poll.poll(1000 * wait)
            if time.monotonic() >= self.next_tick:
                breach = self._inspect(deadline)
                # With a reply on its way, what was seen may be the work of a later request.
                if breach and (not self.poll.poll(0) or self.stopwatch.seconds > deadline + 1):
                    self.close()
                    return breach
            if ready and not self.unsent:
                if not (chunk := self.line.recv(2**18)):
                    raise EOFError
                self.received += chunk
        return outcome

    def _next_reply(self) -> Outcome | None:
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
        """Why the worker must be killed, if it must."""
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
        # Passing calls to and fro is the grader's cost, so only the busier of the two is charged.
        return max(sum(w.process.cpu_times()[:2]) for w in (self, self.lender) if w)

    def close(self) -> int:
        """Kill it, and give its exit code."""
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
            if self.lender:
                self.lender.close()
