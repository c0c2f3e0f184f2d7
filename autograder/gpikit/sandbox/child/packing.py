"""Any value as plain data, on its way between a student's process and the staff's functions.

Plain data travels as it is. So does the state of an object whose class both sides have, and that of
the standard collections. Anything else, such as a function or a library's environment, stays where
it is, and the other side gets a `Remote` for it. Nothing is ever unpickled.
"""

import collections
import functools
import importlib
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.codec import SCALARS
from gpikit_assignments.coursekit.outcome import DTYPES

# A tuple that begins with one of these stands for something that is not plain data.
OBJECT, NAMED, STANDARD, TABLE, PANDAS, KEPT, MINE, YOURS, ARGUMENT = (f"\0{n}" for n in range(9))
COLLECTIONS = (set, frozenset, collections.deque, collections.Counter, collections.OrderedDict)
STANDARD_TYPES = {kind.__name__: kind for kind in (*COLLECTIONS, collections.defaultdict)}
LARGE = 10_000  # entries. A read-only array of so many is sent only once.
Use = Callable[..., Any]  # has the other side do something with one of its objects


class Remote:
    """An object in the other process."""

    def __init__(self, use: Use) -> None:
        vars(self)["_use"] = use

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._use("call", given, named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._use("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._use("setattr", name, value)

    def __getitem__(self, key: Any) -> Any:
        return self._use("getitem", key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._use("setitem", key, value)

    def __contains__(self, item: Any) -> bool:
        return bool(self._use("contains", item))

    def __len__(self) -> int:
        return int(self._use("len"))

    def __bool__(self) -> bool:
        return bool(self._use("bool"))

    def __iter__(self) -> Iterator[Any]:
        iterator: Iterator[Any] = self._use("iter")
        return iterator

    def __next__(self) -> Any:
        return self._use("next")


class Table(dict[Any, Any]):
    """A copy of a dict of the other side's own class. That side says what a missing key gives."""

    look_up: Callable[[Any], tuple[Any, bool]]

    def __missing__(self, key: Any) -> Any:
        value, is_stored = self.look_up(key)
        if is_stored:
            self[key] = value
        return value


def _looked_up(table: dict[Any, Any], key: Any) -> tuple[Any, bool]:
    return table[key], key in table


class Packer:
    """One side's memory of what has crossed."""

    def __init__(self, given: Collection[str], use: Use) -> None:
        """`given` are the modules that both sides have. `use` takes a handle, and an operation."""
        self.given, self.use = given, use
        self.lent: dict[str, type] = {}  # the graded classes that are stood in for, by name
        self.mine: dict[int, Any] = {}  # by their handles
        self.remotes: dict[int, Remote] = {}
        self.handles: dict[int, int] = {}  # of the remotes and the kept arrays, by their own ids
        self.kept: dict[int, np.ndarray] = {}
        self.look_ups: dict[int, Any] = {}  # by the id of a table
        # While a reply is packed or unpacked, the arguments of its call. It may refer to them.
        self.arguments: Sequence[Any] = ()

    def pack(self, value: Any, around: tuple[int, ...] = ()) -> Any:
        """Return plain data that stands for the value. `around` are the ids of what holds it."""
        kind = type(value)
        if kind in SCALARS:
            return value
        if id(value) in self.handles:
            return YOURS, self.handles[id(value)]
        for place, argument in enumerate(self.arguments):
            if argument is value and around and id(value) not in around:
                return ARGUMENT, place
        if kind is np.ndarray and value.dtype.kind in DTYPES:
            return self._pack_array(value)
        if isinstance(value, np.generic):
            return value.item()
        if id(value) not in around:  # one that holds itself stays here
            packed = self._pack_container(value, (*around, id(value)))
            if packed is not None:
                return packed
        self.mine[id(value)] = value
        return MINE, id(value)

    def _pack_array(self, array: np.ndarray) -> Any:
        if array.size < LARGE or array.flags.writeable:
            return array
        is_new = id(array) not in self.mine
        self.mine[id(array)] = array
        return KEPT, id(array), array if is_new else None

    def _pack_container(self, value: Any, around: tuple[int, ...]) -> Any:
        kind = type(value)
        if kind is list or kind is tuple:
            return kind([self.pack(part, around) for part in value])
        if kind is dict:
            return {self.pack(key, around): self.pack(part, around) for key, part in value.items()}
        if kind in STANDARD_TYPES.values():
            items = dict(value) if isinstance(value, dict) else list(value)
            option = getattr(value, "maxlen", None) or getattr(value, "default_factory", None)
            return STANDARD, kind.__name__, self.pack(items, around), self.pack(option, around)
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            module = kind.__module__ if kind.__module__ in self.given else ""
            parts = self.pack(list(value), around)
            return NAMED, module, kind.__name__, tuple(kind._fields), parts
        if kind is range:
            return list(value)
        if place := self._place_of(kind):
            return OBJECT, *place, self.pack(vars(value), around)
        if isinstance(value, dict):
            return TABLE, self.pack(dict(value), around), self.pack(self._look_up_in(value))
        if isinstance(value, list):
            return self.pack(list(value), around)
        if kind.__module__.startswith("pandas") and kind.__name__ in ("DataFrame", "Series"):
            return PANDAS, self.pack(_parts_of_a_frame(value), around)
        if hasattr(kind, "__array__") and np.asarray(value).dtype.kind in DTYPES:
            return np.asarray(value)
        return None

    def _look_up_in(self, table: dict[Any, Any]) -> Any:
        if isinstance(table, Table):
            return table.look_up
        return self.look_ups.setdefault(id(table), functools.partial(_looked_up, table))

    def _place_of(self, kind: type) -> tuple[str, str] | None:
        """Return where the other side finds this class, if all of an object's state is in sight."""
        for name, lent in self.lent.items():
            if issubclass(kind, lent):
                return "", name
        modules = {base.__module__ for base in kind.__mro__[:-1]} - {"abc", "typing"}
        if modules and modules <= set(self.given) and not getattr(kind, "__slots__", ()):
            return kind.__module__, kind.__name__
        return None

    def unpack(self, packed: Any, old: Any = None) -> Any:
        """Return the value. Where it can, it changes `old` into that value, in place."""
        kind = type(packed)
        if kind in SCALARS:
            return packed
        if kind is np.ndarray:
            return _array_in(packed, old)
        if kind is dict:
            return self._unpack_dict(packed, old)
        if kind is tuple and packed and type(packed[0]) is str and packed[0].startswith("\0"):
            return self._unpack_other(packed[0], packed[1:], old)
        olds = old if isinstance(old, list | tuple) and len(old) == len(packed) else None
        parts = [self.unpack(part, olds[n] if olds else None) for n, part in enumerate(packed)]
        if kind is list and isinstance(old, list):
            old[:] = parts
            return old
        return kind(parts)

    def _unpack_dict(self, packed: dict[Any, Any], old: Any) -> dict[Any, Any]:
        target = old if isinstance(old, dict) else {}
        entries = {}
        for packed_key, part in packed.items():
            key = self.unpack(packed_key)
            entries[key] = self.unpack(part, target.get(key))
        target.clear()
        for key, value in entries.items():
            target[key] = value
        return target

    def _unpack_other(self, tag: str, content: tuple[Any, ...], old: Any) -> Any:
        if tag == YOURS:
            return self.mine[content[0]]
        if tag == ARGUMENT:
            return self.arguments[content[0]]
        if tag == PANDAS:
            return _frame(**self.unpack(content[0]))
        if tag == TABLE:
            if not isinstance(old, dict):
                old = Table()
                old.look_up = self.unpack(content[1])
            return self._unpack_dict(content[0], old)
        if tag == MINE:
            return self._remote(*content)
        if tag == KEPT:
            return self._kept(*content)
        if tag == STANDARD:
            return self._standard(old, *content)
        if tag == NAMED:
            module, name, fields, parts = content
            kind = self._class(module, name) if module else _named_tuple(name, fields)
            return tuple.__new__(kind, self.unpack(tuple(parts), old))
        module, name, state = content
        kind = self._class(module, name)
        value = old if isinstance(old, kind) else object.__new__(kind)
        self.unpack(state, vars(value))
        return value

    def _remote(self, handle: int) -> Remote:
        if handle not in self.remotes:
            self.remotes[handle] = Remote(functools.partial(self.use, handle))
            self.handles[id(self.remotes[handle])] = handle
        return self.remotes[handle]

    def _kept(self, handle: int, array: np.ndarray | None) -> np.ndarray:
        if array is not None:
            self.kept[handle] = array.copy()  # which is aligned, and so quick to compute with
            self.kept[handle].setflags(write=False)
            self.handles[id(self.kept[handle])] = handle
        return self.kept[handle]

    def _standard(self, old: Any, name: str, packed: Any, option: Any) -> Any:
        kind: Any = STANDARD_TYPES[name]
        if kind is frozenset:
            return frozenset(self.unpack(packed))
        value = old
        if type(old) is not kind:
            options = {"deque": ((), self.unpack(option)), "defaultdict": (self.unpack(option),)}
            value = kind(*options.get(name, ()))
        if isinstance(value, dict):
            return self._unpack_dict(packed, value)
        items = self.unpack(packed)
        value.clear()
        (value.update if kind is set else value.extend)(items)
        return value

    def _class(self, module: str, name: str) -> Any:
        if not module:
            return self.lent[name]
        kind = getattr(importlib.import_module(module), name) if module in self.given else None
        if not isinstance(kind, type) or kind.__module__ != module:
            raise TypeError(f"{module}.{name} is not a class that was handed out")
        return kind


def _parts_of_a_frame(frame: Any) -> dict[str, Any]:
    """Return a DataFrame or a Series of pandas's as the arguments of `_frame`."""
    labels = {"index": frame.index.tolist(), "levels": list(frame.index.names)}
    if frame.ndim == 1:
        return {"data": frame.tolist(), "name": frame.name, **labels}
    return {"data": frame.to_dict("list"), "name": None, **labels}


def _frame(data: Any, name: Any, index: list[Any], levels: list[Any]) -> Any:
    pandas = importlib.import_module("pandas")
    labels = pandas.Index(index).set_names(levels)
    if isinstance(data, dict):
        return pandas.DataFrame(data, labels)
    return pandas.Series(data, labels, name=name)


@functools.cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return collections.namedtuple(name, fields)


def _array_in(packed: np.ndarray, old: Any) -> Any:
    if isinstance(old, np.ndarray) and old.shape == packed.shape:
        if old.dtype.kind.replace("u", "i") == packed.dtype.kind and old.flags.writeable:
            old[...] = packed
            return old
    return packed.copy()
