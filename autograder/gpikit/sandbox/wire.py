"""Messages from a worker: JSON, then the raw bytes of the arrays in it. Never pickle.

A student's process can write anything here, so `decode` gives plain data or raises WireError.
"""

import contextlib
import functools
import json
import math
import struct
from collections.abc import Callable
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
SHORT = 1000  # bytes of JSON. Such layouts come again and again, and are parsed only once.
FIELD_TYPES = [str, str, str, str, bool, bool, int, str, int]  # of an outcome, after its value
Builder = Callable[[bytes], Any]  # makes a value from the message that holds its arrays


class WireError(Exception):
    pass


def encode_outcome(outcome: Outcome) -> bytes:
    return _framed(f'["{outcome.kind}",', _by_columns(outcome.value), _other_fields(outcome[2:]))


@functools.lru_cache(maxsize=64)
def _other_fields(fields: tuple[Any, ...]) -> str:
    return "," + json.dumps(fields)[1:]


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
    return _framed("", message, "")


def _framed(before: str, value: Any, after: str) -> bytes:
    chunks: list[bytes] = []
    text = f"{before}{_layout(value, chunks)}{after}".encode()
    arrays = b"".join(chunks)
    return HEAD.pack(len(text), len(arrays)) + text + arrays


def _layout(value: Any, chunks: list[bytes]) -> str:
    """As JSON, with only the shape of each array. Its bytes are added to the `chunks`."""
    if type(value) is np.ndarray:
        kind = "f" if value.dtype.kind == "f" else "i"
        chunks.append(np.asarray(value, DTYPES[kind]).tobytes())
        return f'{{"{kind}":{list(value.shape)}}}'
    if type(value) is list and not SCALARS.issuperset(map(type, value)):
        return f"[{','.join([_layout(part, chunks) for part in value])}]"
    if type(value) is dict:
        return f'{{"columns":{_layout(value["columns"], chunks)}}}'
    if type(value) is Foreign:
        return json.dumps({"foreign": value.description})
    return "null" if value is None else json.dumps(value)


def length(head: bytes | bytearray) -> int:
    """Of the whole message that starts with these bytes."""
    text, arrays = HEAD.unpack_from(head)
    return int(HEAD.size + text + arrays)


def read(stream: BinaryIO, most: float = math.inf) -> bytes:
    head = stream.read(HEAD.size)
    if len(head) < HEAD.size or length(head) > most:
        raise EOFError
    return head + stream.read(length(head) - HEAD.size)


class _Layout:
    """The JSON part of a message. Text from an untrusted sender is cut short and made printable."""

    def __init__(self, text: bytes, trusted: bool) -> None:
        self.trusted, self.room = trusted, MAX_ITEMS + ENVELOPE
        self.end = HEAD.size + len(text)  # of the arrays so far

    def builder(self, node: Any, depth: int = 0) -> Builder:
        if type(node) is list:
            self._take(len(node), depth - 3)
            if SCALARS.issuperset(map(type, node)):
                return lambda _: list(node)
            parts = [self.builder(part, depth + 1) for part in node]
            return lambda data: [part(data) for part in parts]
        if type(node) is not dict:
            plain = printable(node) if type(node) is str and not self.trusted else node
            return lambda _: plain
        ((tag, content),) = node.items()
        if tag == "foreign":
            foreign = Foreign(printable(str(content)))
            return lambda _: foreign
        if tag == "columns":
            return self._rows(content)
        shape, dtype, start = tuple(content[: MAX_DEPTH + 1]), DTYPES[tag], self.end
        if any(type(axis) is not int or axis < 0 for axis in shape):
            raise WireError("an array has an impossible shape")
        # An empty array can still have a huge axis.
        size, extent = math.prod(shape), math.prod(filter(None, shape))
        self._take(size // ARRAY_ITEMS if size else extent, len(shape))
        self.end += size * dtype.itemsize
        return lambda data: np.ndarray(shape, dtype, data, start)

    def _rows(self, content: list[dict[str, list[int]]]) -> Builder:
        shapes = [column.get("f") or column["i"] for column in content]
        if len({shape[0] for shape in shapes}) != 1 or min(map(len, shapes)) < 2:
            raise WireError("a column is not an array of arrays")
        columns = self.builder(content)
        return lambda data: list(map(list, zip(*columns(data), strict=True)))

    def _take(self, items: int, depth: int) -> None:
        self.room -= items
        if self.room < 0 or depth > MAX_DEPTH:
            raise WireError("a message is too large or too deeply nested")


def _parsed(text: bytes, trusted: bool, is_outcome: bool) -> tuple[Builder, int]:
    """And the length that the message must have."""
    layout = _Layout(text, trusted)
    try:
        node = json.loads(text.decode())
        if not is_outcome:
            return layout.builder(node), layout.end
        kind, value, *rest = node
        if [*map(type, rest)] != FIELD_TYPES:
            raise WireError("a reply is not an outcome")
        ending, build, fields = Ending(kind), layout.builder(value), layout.builder(rest)(b"")
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise WireError("a message is malformed") from error
    return lambda data: Outcome(ending, build(data), *fields), layout.end


_parsed_once = functools.lru_cache(maxsize=4096)(_parsed)


def decode(data: bytes, trusted: bool = False, is_outcome: bool = False) -> Any:
    if len(data) < HEAD.size or length(data) != len(data):
        raise WireError("a message has the wrong length")
    text = data[HEAD.size : HEAD.size + HEAD.unpack_from(data)[0]]
    build, end = (_parsed_once if len(text) < SHORT else _parsed)(text, trusted, is_outcome)
    if end > len(data):
        raise WireError("a message lacks some of its arrays")
    return build(data)


def decode_outcome(data: bytes, trusted: bool = False) -> Outcome:
    outcome: Outcome = decode(data, trusted, True)
    return outcome
