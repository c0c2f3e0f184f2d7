"""A worker's end of a socket."""

import os

from .. import wire


class Connection:
    def __init__(self, fd: int) -> None:
        self.fd, self.reader = fd, os.fdopen(fd, "rb", closefd=False)

    def send(self, data: bytes) -> None:
        """Write one message."""
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(self.fd, rest) :]

    def receive(self) -> bytes:
        """Wait for one message, and return it."""
        return wire.read(self.reader)
