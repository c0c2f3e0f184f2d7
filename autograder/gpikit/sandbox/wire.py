"""Messages from a worker: plain data as JSON, then the raw bytes of its arrays. Never pickle.

A student's process can write anything here, so `decode` gives plain data or raises WireError.
"""

import functools
import json
import math
import struct
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np

from gpikit_assignments.coursekit.cases import Labelled
from gpikit_assignments.coursekit.codec import SCALARS, encoded
from gpikit_assignments.coursekit.outcome import (
    ARRAY_ITEMS,
    DTYPES,
    MAX_DEPTH,
    MAX_ITEMS,
    Ending,
    Foreign,
    Outcome,
    printable,
)

HEAD = struct.Struct("<II")  # the lengths of the two parts
ENVELOPE = 64  # items of a message that are not its value
SHORT = 1000  # bytes of JSON. Such layouts come again and again, and are parsed only once.
LONG = 100_000  # The same goes for a few of up to this size, as right answers have one layout.
FIELD_TYPES = [
    str,
    str,
    str,
    str,
    bool,
    bool,
    int,
    str,
    int,
    list,
]  # of an outcome, after its value
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
Builder = Callable[[bytes], Any]  # makes a value from the message that holds its arrays


class WireError(Exception):
    """A message is not plain data within the limits."""


def encode_outcome(outcome: Outcome) -> bytes:
    """Return the message that tells the judge of an outcome."""
    return encode([outcome.kind.value, outcome.value, *outcome[2:-1], list(outcome.record)])


def encode(message: Any) -> bytes:
    """Return the message that holds this plain data."""
    chunks = []

    def set_aside(array: np.ndarray) -> Any:
        kind = array.dtype.kind
        chunks.append(np.asarray(array, DTYPES[kind]).tobytes())
        return [kind, *array.shape]

    text = json.dumps(encoded(message, set_aside)).encode()
    arrays = b"".join(chunks)
    return HEAD.pack(len(text), len(arrays)) + text + arrays


def length(head: bytes | bytearray) -> int:
    """Return the length of the whole message that starts with these bytes."""
    text, arrays = HEAD.unpack_from(head)
    return int(HEAD.size + text + arrays)


def read(stream: BinaryIO) -> bytes:
    """Return the next message."""
    head = stream.read(HEAD.size)
    if len(head) < HEAD.size:
        raise EOFError
    return head + stream.read(length(head) - HEAD.size)


class _Layout:
    """Turns the JSON part of a message into a builder. An outcome's is held to the limits."""

    def __init__(self, text: bytes, is_outcome: bool) -> None:
        self.room = MAX_ITEMS + ENVELOPE if is_outcome else math.inf
        self.deepest = MAX_DEPTH + 3 if is_outcome else math.inf
        self.end = HEAD.size + len(text)  # of the arrays so far

    def builder(self, node: Any, depth: int = 0) -> Builder:
        """Return what makes the value that this node stands for."""
        if type(node) is list:
            self._take(len(node), depth)
            if SCALARS.issuperset(map(type, node)):
                return lambda _: list(node)
            parts = [self.builder(part, depth + 1) for part in node]
            return lambda data: [part(data) for part in parts]
        if type(node) is not dict:
            return lambda _: node
        ((tag, content),) = node.items()
        if type(content) is not list:
            raise WireError("a message is malformed")
        if tag == "array":
            return self._array(*content)
        if tag == "Foreign":
            foreign = Foreign(printable(str(content[0])))
            return lambda _: foreign
        if tag == "Labelled":
            parts_of = self.builder(content, depth)
            return lambda data: _labelled(*parts_of(data))
        if tag == "dict":
            keys_and_values = []
            for key, value in content:
                keys_and_values += [key, value]
            flat = self.builder(keys_and_values, depth)
            return lambda data: _dict_of(flat(data))
        if tag == "tuple":
            items = self.builder(content, depth)
            return lambda data: tuple(items(data))
        raise WireError("a message has an unknown tag")

    def _array(self, kind: str, *shape: int) -> Builder:
        if len(shape) > MAX_DEPTH or any(type(axis) is not int or axis < 0 for axis in shape):
            raise WireError("an array has an impossible shape")
        dtype = np.dtype(DTYPES[kind])
        size = math.prod(shape)
        if size:
            self._take(size // ARRAY_ITEMS, depth=0)
        else:  # an empty array can still have a huge axis
            self._take(math.prod(axis for axis in shape if axis), depth=0)
        start = self.end
        self.end += size * dtype.itemsize
        return lambda data: np.ndarray(shape, dtype, data, start)

    def _take(self, items: int, depth: int) -> None:
        """Count these items, and raise WireError if the message is past a limit."""
        self.room -= items
        if self.room < 0 or depth > self.deepest:
            raise WireError("a message is too large or too deeply nested")


def _labelled(values: Any, axes: Any) -> Labelled:
    has_axes = type(axes) is list and all(type(axis) is list for axis in axes)
    if not has_axes or type(values) not in (np.ndarray, list, Foreign):
        raise WireError("a table is malformed")
    for axis in axes:
        for label in axis:
            if not SCALARS.issuperset(map(type, label if type(label) is tuple else [label])):
                raise WireError("a label is malformed")
    return Labelled(values, axes)


def _dict_of(flat: list[Any]) -> dict[Any, Any]:
    """Return the dict with these keys and values in turn."""
    keys = flat[::2]
    # Keys that were chosen to collide would take the judge minutes to put into a dict.
    if len(set(map(hash, keys))) < len(keys) // 4:
        raise WireError("the keys of a dict collide")
    return dict(zip(keys, flat[1::2], strict=True))


def _parsed(text: bytes, is_outcome: bool) -> tuple[Builder, int]:
    """Return what builds the message, and the length that the message must have."""
    layout = _Layout(text, is_outcome)
    node = json.loads(text.decode())
    if not is_outcome:
        return layout.builder(node), layout.end
    kind, value, *rest = node
    if [type(field) for field in rest] != FIELD_TYPES:
        raise WireError("a reply is not an outcome")
    fields: list[Any] = [printable(field) if type(field) is str else field for field in rest]
    ending = Ending(kind)
    build = layout.builder(value)
    return lambda data: Outcome(ending, build(data), *fields), layout.end


_short_parsed_once = functools.lru_cache(maxsize=4096)(_parsed)
_long_parsed_once = functools.lru_cache(maxsize=32)(_parsed)


def _parser_for(length: int) -> Callable[[bytes, bool], tuple[Builder, int]]:
    if length < SHORT:
        return _short_parsed_once
    return _long_parsed_once if length < LONG else _parsed


def decode(data: bytes, is_outcome: bool = False) -> Any:
    """Return the plain data in a message. Its arrays are read-only."""
    if len(data) < HEAD.size or length(data) != len(data):
        raise WireError("a message has the wrong length")
    text_length, _ = HEAD.unpack_from(data)
    text = data[HEAD.size : HEAD.size + text_length]
    parse = _parser_for(text_length)
    try:
        build, end = parse(text, is_outcome)
        if end > len(data):
            raise WireError("a message lacks some of its arrays")
        return build(data)
    except MALFORMED as error:
        raise WireError("a message is malformed") from error


def decode_outcome(data: bytes) -> Outcome:
    """Return the outcome in a worker's reply."""
    outcome: Outcome = decode(data, is_outcome=True)
    return outcome
