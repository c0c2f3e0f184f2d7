"""Messages from a worker: JSON, then the raw bytes of the arrays in it. Never pickle.

A student's process can write anything here, so `decode` gives plain data or raises WireError.
"""

import contextlib
import json
import math
import struct
from typing import Any, BinaryIO

import numpy as np

from gpikit_assignments.coursekit.outcome import (
    ARRAY_ITEMS,
    MAX_DEPTH,
    MAX_ITEMS,
    Ending,
    Foreign,
    Outcome,
    printable,
)

HEAD = struct.Struct("<II")  # the lengths of the two parts
DTYPES = {"f": np.dtype(np.float64), "i": np.dtype(np.int64)}
SCALARS = {int, float, bool, type(None)}
ENVELOPE = 64  # items of a message that are not its value


class WireError(Exception):
    pass


def encode_outcome(outcome: Outcome) -> bytes:
    return encode([outcome.kind, _by_columns(outcome.value), *outcome[2:]])


def _by_columns(value: Any) -> Any:
    """A long list of like tuples, such as a history, travels many times faster by column."""
    if type(value) is not list:
        return value
    if len(value) > 1 and all(type(row) is list and row for row in value):
        with contextlib.suppress(ValueError):  # ragged
            columns = [np.array(column) for column in zip(*value, strict=True)]
            if all(c.ndim > 1 and c.size and c.dtype.kind in "if" for c in columns):
                return {"columns": columns}
    return [_by_columns(part) for part in value] if len(value) < 5 else value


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


def length(head: bytes | bytearray) -> int:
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
        if kind is str:
            return node if trusted else printable(node)
        if kind is list:
            room -= len(node)
            if room < 0 or depth > MAX_DEPTH + 3:
                raise WireError("a message is too large or too deeply nested")
            return [part if type(part) in SCALARS else revive(part, depth + 1) for part in node]
        if kind is not dict:
            return node
        ((tag, content),) = node.items()
        if tag == "foreign":
            return Foreign(printable(str(content)))
        if tag == "columns":
            columns = revive(content, depth + 1)
            if not all(isinstance(column, np.ndarray) and column.ndim > 1 for column in columns):
                raise WireError("a column is not an array of arrays")
            return list(map(list, zip(*columns, strict=True)))
        array: np.ndarray = np.ndarray(content, DTYPES[tag], data, offset)
        offset += array.nbytes
        # An empty array can still have a huge axis.
        room -= array.size // ARRAY_ITEMS if array.size else math.prod(filter(None, array.shape))
        if room < 0 or array.ndim > MAX_DEPTH:
            raise WireError("an array is too large")
        return array

    try:
        return revive(json.loads(data[HEAD.size : offset].decode()), 0)
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        RecursionError,
        OverflowError,
    ) as error:
        raise WireError("a message is malformed") from error


_FIELD_TYPES = [str, str, str, str, bool, bool, int, str, int]


def decode_outcome(data: bytes, trusted: bool = False) -> Outcome:
    fields = decode(data, trusted)
    if not isinstance(fields, list) or [type(field) for field in fields[2:]] != _FIELD_TYPES:
        raise WireError("a reply is not an outcome")
    if not isinstance(fields[0], str) or fields[0] not in tuple(Ending):
        raise WireError("a reply is of no known kind")
    return Outcome(Ending(fields[0]), *fields[1:])
