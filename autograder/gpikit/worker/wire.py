"""Messages between processes: JSON, then the raw bytes of the arrays in it. Never pickle.

A student's process can write anything here, so `decode` gives plain data or raises WireError.
"""

import json
import math
import struct
from typing import Any, BinaryIO

import numpy as np

from gpikit_assignments.coursekit.outcome import MAX_DEPTH, MAX_ITEMS, Foreign, Outcome, printable

HEAD = struct.Struct("<II")  # the lengths of the two parts
DTYPES = {"f": np.dtype(np.float64), "i": np.dtype(np.int64)}
ENVELOPE = 64  # items of a message that are not its value


class WireError(Exception):
    pass


def encode(message: Any) -> bytes:
    chunks: list[bytes] = []

    def special(value: Any) -> dict[str, Any]:
        if isinstance(value, Foreign):
            return {"foreign": value.description}
        kind = "f" if value.dtype.kind == "f" else "i"
        chunks.append(np.asarray(value, DTYPES[kind]).tobytes())
        return {kind: value.shape}

    text = json.dumps(message, default=special, check_circular=False).encode()
    arrays = b"".join(chunks)
    return HEAD.pack(len(text), len(arrays)) + text + arrays


def length(head: bytes) -> int:
    """Of the whole message that starts with these bytes."""
    return int(HEAD.size + sum(HEAD.unpack_from(head)))


def read(stream: BinaryIO, most: float = math.inf) -> bytes:
    head = stream.read(HEAD.size)
    if len(head) < HEAD.size or length(head) > most:
        raise EOFError
    return head + stream.read(length(head) - HEAD.size)


def decode(data: bytes, trusted: bool = False) -> Any:
    """Text from an untrusted sender is cut short and made printable."""
    if len(data) < HEAD.size or length(data) != len(data):
        raise WireError("a message has the wrong length")
    offset = HEAD.size + HEAD.unpack_from(data)[0]
    room = MAX_ITEMS + ENVELOPE

    def revive(node: Any, depth: int) -> Any:
        nonlocal offset, room
        kind = type(node)
        room -= 1
        if room < 0 or depth > MAX_DEPTH + 2:
            raise WireError("a message is too large or too deeply nested")
        if kind is list:
            return [revive(part, depth + 1) for part in node]
        if kind is str:
            return node if trusted else printable(node)
        if kind is not dict:
            return node
        ((tag, shape),) = node.items()
        if tag == "foreign":
            return Foreign(printable(str(shape)))
        # An empty array can still have a huge axis.
        room -= math.prod(max(1, n.__index__()) for n in shape[: MAX_DEPTH + 1])
        if room < 0 or len(shape) > MAX_DEPTH or min(shape, default=0) < 0:
            raise WireError("an array has an impossible shape")
        array: np.ndarray = np.ndarray(shape, DTYPES[tag], data, offset)
        offset += array.nbytes
        return array

    try:
        return revive(json.loads(data[HEAD.size : offset].decode()), 0)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise WireError("a message is malformed") from error


_FIELD_TYPES = [str, str, str, str, bool, bool, int]


def decode_outcome(data: bytes) -> Outcome:
    fields = decode(data)
    if not isinstance(fields, list) or [type(field) for field in fields[2:]] != _FIELD_TYPES:
        raise WireError("a reply is not an outcome")
    if not isinstance(fields[0], str) or fields[0] not in (
        "returned",
        "raised",
        "missing",
        "stopped",
    ):
        raise WireError("a reply is of no known kind")
    return Outcome(*fields)
