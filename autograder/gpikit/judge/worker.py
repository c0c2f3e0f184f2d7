"""One worker as the judge sees it: a request, a reply, and limits enforced from outside."""

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

from gpikit_assignments.coursekit.outcome import TIMED_OUT, Outcome

from ..errors import GraderError
from ..limits import MB
from ..worker import wire
from ..worker.child import STOP
from .nursery import Nursery

TICK = 0.02  # seconds between two looks at a worker
SECONDS_A_BYTE = 2e-7  # a huge result can be quick to send and slow to read
SECONDS_A_START = 0.04  # and a crash is quick to cause and slow to clear up
GRACE = 0.1  # to say where it was, after it is told to stop
# Wall time is only a backstop. A worker that gets this little of the machine cannot be judged.
STARVED_FACTOR, STARVED_SECONDS = 30, 30


class Clock:
    """A submission's time: what its workers computed, and what they chose to wait.

    Waiting for a free processor is neither, so a loaded machine costs a student nothing.
    """

    def __init__(self, seconds: float) -> None:
        self.left = seconds
        self.next_tick = time.monotonic() + TICK


class _BreachError(Exception):
    """The worker must be killed. The message says what its code did."""


class Worker:
    def __init__(
        self,
        nursery: Nursery,
        clock: Clock,
        files: Mapping[str, bytes] = {},
        preload: Sequence[str] = (),
        peer: socket.socket | None = None,
    ) -> None:
        self.nursery, self.clock, self.limits = nursery, clock, nursery.limits
        self.line, theirs = socket.socketpair()
        with theirs:
            self.pid, self.scratch = nursery.fork([theirs, *filter(None, [peer])], preload)
        self.alive = True
        clock.left -= SECONDS_A_START
        self.process = psutil.Process(self.pid)
        self.helper: Worker | None = None  # the worker that runs its stand-ins
        self.cpu, self.bytes_read = 0.0, 0
        self.unsent, self.received = memoryview(b""), bytearray()
        self.line.setblocking(False)
        self.poll = select.poll()
        try:
            self.most_memory = self.process.memory_info().rss + 2 * self.limits.memory_mb * MB
            self.own_bytes, self.own_files = self._fill_scratch(files)
            ready = self.ask([], STARVED_SECONDS)
            if ready.kind != "returned":
                raise GraderError(f"a worker could not be confined: {ready.message}")
        except BaseException:
            self.close()
            raise

    def _fill_scratch(self, files: Mapping[str, bytes]) -> tuple[int, int]:
        for name, data in files.items():
            # A name may be too long, or be another file's folder. Code that needs it will say so.
            with contextlib.suppress(FileExistsError, NotADirectoryError, IsADirectoryError):
                (self.scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (self.scratch / name).write_bytes(data)
        return sum(map(len, files.values())), sum(name.count("/") + 1 for name in files)

    def ask(self, request: list[Any], seconds: float, audit: bool = False) -> Outcome:
        self.send(wire.encode([request]))
        return self.reply(seconds, audit)

    def send(self, series: bytes) -> None:
        """It is written while the first reply is awaited, as the worker may refuse to read."""
        self.unsent = memoryview(series)

    def reply(self, seconds: float, audit: bool = False) -> Outcome:
        """Whatever the student's code does, this is an outcome. The worker may be dead after it.

        An `audit` counts files and threads at once, so that later code is not blamed for them.
        """
        try:
            outcome = wire.decode_outcome(self._exchange(seconds))
            if audit:
                self._audit()
            return outcome
        except _BreachError as breach:
            self.close()
            return Outcome("stopped", message=str(breach))
        except wire.WireError:
            self.close()
            return Outcome("stopped", message="sent the grader something that is not a result")
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            code = self.close()
            how = f"exit code {code}" if code >= 0 else signal.strsignal(-code)
            return Outcome("stopped", message=f"ended the Python process ({how})")

    def _exchange(self, seconds: float) -> bytes:
        clock, deadline = self.clock, self.clock.left - seconds
        starved = time.monotonic() + STARVED_FACTOR * seconds + STARVED_SECONDS
        while not (message := self._whole_message()):
            if self.unsent:
                with contextlib.suppress(BlockingIOError):
                    self.unsent = self.unsent[self.line.send(self.unsent) :]
            self.poll.register(self.line, select.POLLOUT if self.unsent else select.POLLIN)
            wait = max(0, clock.next_tick - time.monotonic())
            if self.poll.poll(1000 * wait) and not self.unsent:
                if not (chunk := self.line.recv(65536)):
                    raise EOFError
                self.received += chunk
            if time.monotonic() >= clock.next_tick:
                self._tick()
                if message := self._whole_message():
                    break
                if clock.left < deadline - GRACE:
                    raise _BreachError(TIMED_OUT)
                if clock.left < deadline:
                    self.process.send_signal(STOP)
                if time.monotonic() > starved:
                    raise GraderError("the machine is too busy to time this submission fairly")
        return message

    def _whole_message(self) -> bytes:
        if len(self.received) < wire.HEAD.size:
            return b""
        size = wire.length(self.received[: wire.HEAD.size])
        if size > self.limits.reply_mb * MB:
            raise _BreachError(f"returned more than {self.limits.reply_mb:g} MB")
        if len(self.received) < size:
            return b""
        self.bytes_read += size
        self.clock.left -= size * SECONDS_A_BYTE
        message = bytes(self.received[:size])
        del self.received[:size]
        return message

    def _tick(self) -> None:
        team = [worker for worker in (self, self.helper) if worker and worker.alive]
        computed = sum(worker._charge() for worker in team)
        resting = all(worker.process.status() != psutil.STATUS_RUNNING for worker in team)
        if resting and not computed and not self.poll.poll(0):
            self.clock.left -= min(2 * TICK, TICK + time.monotonic() - self.clock.next_tick)
        self.clock.next_tick = time.monotonic() + TICK
        if self.process.memory_info().rss > self.most_memory:
            raise _BreachError("ran out of memory")
        self._audit()

    def _charge(self) -> float:
        before, self.cpu = self.cpu, sum(self.process.cpu_times()[:2])
        self.clock.left -= self.cpu - before
        return self.cpu - before

    def _audit(self) -> None:
        limits = self.limits
        if self.process.num_threads() > limits.threads:
            raise _BreachError(f"started more than {limits.threads:g} threads")
        size, count, folders = -self.own_bytes, -self.own_files, [self.scratch]
        while folders:
            try:
                for entry in os.scandir(folders.pop()):
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    folders += [Path(entry.path)] * entry.is_dir(follow_symlinks=False)
                    if size > limits.written_mb * MB or count > limits.written_files:
                        room = f"{limits.written_mb:g} MB or {limits.written_files:g} files"
                        raise _BreachError(f"wrote more than {room}")
            except (FileNotFoundError, NotADirectoryError):
                continue  # removed meanwhile
            except OSError as error:
                raise _BreachError("made a folder that cannot be measured") from error

    def close(self) -> int:
        """Kill it, and give its exit code."""
        if not self.alive:
            return 0
        self.alive = False
        with contextlib.suppress(psutil.Error):
            self._charge()
        try:
            return self.nursery.end(self.pid)
        except GraderError:
            with contextlib.suppress(psutil.Error):
                self.process.kill()
            raise
        finally:
            self.line.close()
            if self.helper:
                self.helper.close()
