"""A worker's end of a socket."""

import os

from .. import wire


class Connection:
    """Sends and receives whole messages, and blocks until that is done."""

    def __init__(self, fd: int) -> None:
        self.fd = fd
        self.reader = os.fdopen(fd, "rb", closefd=False)

    def send(self, data: bytes) -> None:
        """Write one message."""
        rest = memoryview(data)
        while rest:
            written = os.write(self.fd, rest)
            rest = rest[written:]

    def receive(self) -> bytes:
        """Wait for one message, and return it."""
        return wire.read(self.reader)
