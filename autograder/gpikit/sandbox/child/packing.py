"""Any value as plain data, on its way between a student's process and the staff's functions.

Plain data travels as it is. So does the state of an object whose class both sides have, and that of
the standard collections. Anything else, such as a function or a library's environment, stays where
it is, and the other side gets a `Remote` for it. Nothing is ever unpickled.
"""

import collections
import functools
import importlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.codec import SCALARS
from gpikit_assignments.coursekit.outcome import DTYPES, is_same

from .identities import Identities
from .remote import Remote, Table, Use

# A tuple that begins with one of these stands for something that is not plain data.
TAG = "\0"
OBJECT = f"{TAG}0"  # of a class that both sides have: its module, its name, and the object's state
NAMED = f"{TAG}1"  # a named tuple: its module, name, fields and parts
STANDARD = f"{TAG}2"  # a standard collection: its type's name, its items, and its maxlen or factory
TABLE = f"{TAG}3"  # a dict of another class: its items, and the way to look up a missing key
PANDAS = f"{TAG}4"  # a DataFrame or a Series: the arguments of `_frame`
KEPT = f"{TAG}5"  # a large read-only array: its handle, and the array if it is new
MINE = f"{TAG}6"  # an object that stays with the sender: its handle
YOURS = f"{TAG}7"  # an object of the receiver's: its handle
NUMBERED = f"{TAG}8"  # a copy of a value that can change: its number, and its state
GENERATOR = f"{TAG}9"  # one of NumPy's: its state, in hexadecimal
COLLECTIONS = (set, frozenset, collections.deque, collections.Counter, collections.OrderedDict)
STANDARD_TYPES = {kind.__name__: kind for kind in (*COLLECTIONS, collections.defaultdict)}
UNCHANGING = (tuple, frozenset, range, bytes, complex, np.generic)
LARGE = 10_000  # numbers. A read-only array of so many is sent only once.


def _looked_up(table: dict[Any, Any], key: Any) -> tuple[Any, bool]:
    return table[key], key in table


def number_and_state(packed: Any) -> tuple[int | None, Any]:
    """Return the number of a packed value, if it has one, and the rest of it."""
    if _tag_of(packed) == NUMBERED:
        return packed[1], packed[2]
    return None, packed


def detached(packed: Any) -> Any:
    """Return plain data with arrays of its own. Those that arrive keep their message alive."""
    kind = type(packed)
    if kind is np.ndarray:
        return packed.copy()
    if kind is dict:
        return {key: detached(part) for key, part in packed.items()}
    if kind in SCALARS or SCALARS.issuperset(map(type, packed)):
        return packed
    return kind(map(detached, packed))


def _tag_of(packed: Any) -> str:
    """Return the tag of a packed value, which is empty for plain data."""
    if type(packed) is tuple and packed and type(packed[0]) is str and packed[0].startswith(TAG):
        return packed[0]
    return ""


class Packer:
    """One side's memory of what has crossed."""

    remote_kind = Remote

    def __init__(self, given: Collection[str], use: Use, is_the_staffs: bool = False) -> None:
        """`given` are the modules that both sides have. `use` takes a handle, and an operation."""
        self.given = given
        self.use = use
        self.lent: dict[str, type] = {}  # the graded classes that are stood in for, by name
        self.mine: dict[int, Any] = {}  # by their handles
        self.remotes: dict[int, Remote] = {}
        self.handles: dict[int, int] = {}  # of the remotes and the kept arrays, by their own ids
        self.kept: dict[int, np.ndarray] = {}
        self.look_ups: dict[int, Any] = {}  # by the id of a table
        self.identities = Identities(is_the_staffs)
        self._unseen = 0  # how many values were packed in a state that the other side has not seen

    def pack(self, value: Any, around: tuple[int, ...] = ()) -> Any:
        """Return plain data that stands for the value. `around` are the ids of what holds it."""
        if type(value) in SCALARS:
            return value
        state = self._pack_state(value, around)
        if type(state) in SCALARS or isinstance(value, UNCHANGING) or self.is_a_reference(state):
            return state
        identity = self.identities.of_value(value)
        if identity is None:
            identity = self.identities.add(value, state)
            self._unseen += 1
        elif not is_same(identity.agreed, state):
            identity.agreed = state
            self._unseen += 1
        return NUMBERED, identity.number, state

    def changes_in(self, values: Iterable[Any]) -> list[Any]:
        """Return the packed state of each value that has changed since it crossed, to be sent."""
        changes = []
        for value in values:
            unseen_before = self._unseen
            packed = self.pack(value)
            if self._unseen > unseen_before:
                changes.append(packed)
        return changes

    def take(self, changes: Iterable[Any]) -> None:
        """Make the other side's changes here."""
        for packed in changes:
            self.unpack(packed)

    def _pack_state(self, value: Any, around: tuple[int, ...]) -> Any:
        """Return plain data for what a value holds now, without saying which value it is."""
        kind = type(value)
        if id(value) in self.handles:
            return YOURS, self.handles[id(value)]
        if kind is np.ndarray and value.dtype.kind in DTYPES:
            return self._pack_array(value)
        if isinstance(value, np.generic):
            return value.item()
        if kind is np.random.Generator and type(value.bit_generator) is np.random.PCG64:
            return GENERATOR, _state_of(value)
        if id(value) not in around:  # one that holds itself stays here
            packed = self._pack_container(value, (*around, id(value)))
            if packed is not None:
                return packed
        self.mine[id(value)] = value
        return MINE, id(value)

    def is_a_reference(self, packed: Any) -> bool:
        """Return whether it stands for an object that was not copied."""
        return _tag_of(packed) in (MINE, YOURS, KEPT)

    def _pack_array(self, array: np.ndarray) -> Any:
        if array.size < LARGE or array.flags.writeable:
            return array.copy()  # as it is now
        if id(array) in self.mine:
            return KEPT, id(array), None
        self.mine[id(array)] = array
        self._unseen += 1
        return KEPT, id(array), array

    def _pack_container(self, value: Any, around: tuple[int, ...]) -> Any:
        """Return plain data for a value whose contents can travel, and None for any other."""
        kind = type(value)
        if kind is list or kind is tuple:
            return kind([self.pack(part, around) for part in value])
        if kind is dict:
            return {self.pack(key, around): self.pack(part, around) for key, part in value.items()}
        if kind in STANDARD_TYPES.values():
            return self._pack_standard(value, around)
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return self._pack_named_tuple(value, around)
        if kind is range:
            return list(value)
        place = self._place_of(kind)
        if place:
            return OBJECT, *place, self._pack_state(vars(value), around)
        if isinstance(value, dict):
            items = self._pack_state(dict(value), around)
            return TABLE, items, self.pack(self._look_up_in(value))
        if isinstance(value, list):
            return self._pack_state(list(value), around)
        if kind.__module__.startswith("pandas") and kind.__name__ in ("DataFrame", "Series"):
            return PANDAS, self.pack(_parts_of_a_frame(value), around)
        if hasattr(kind, "__array__") and np.asarray(value).dtype.kind in DTYPES:
            return np.asarray(value)
        return None

    def _pack_standard(self, value: Any, around: tuple[int, ...]) -> Any:
        items = dict(value) if isinstance(value, dict) else list(value)
        option = getattr(value, "maxlen", None) or getattr(value, "default_factory", None)
        state = self._pack_state(items, around)
        return STANDARD, type(value).__name__, state, self.pack(option, around)

    def _pack_named_tuple(self, value: Any, around: tuple[int, ...]) -> Any:
        kind = type(value)
        module = kind.__module__ if kind.__module__ in self.given else ""
        parts = self._pack_state(list(value), around)
        return NAMED, module, kind.__name__, tuple(kind._fields), parts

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

    def unpack(self, packed: Any) -> Any:
        """Return the value. One that has crossed before is given its new state in place."""
        if type(packed) in SCALARS:
            return packed
        number, state = number_and_state(packed)
        if number is None:
            return self._unpack_state(state, None)
        identity = self.identities.of_number(number)
        if identity is None:
            value = self._unpack_state(state, None)
            self.identities.add(value, state, number)
            return value
        old = identity.value
        if is_same(identity.agreed, state):
            # What this side has done to it since then stands. But its parts may have crossed on
            # their own, so that this state is new to them.
            self._unpack_state(state, None)
            return old
        value = self._unpack_state(state, old)
        if value is old:
            identity.agreed = state
        return value

    def _unpack_state(self, state: Any, old: Any) -> Any:
        """Return a value in this state: `old`, if that can take it, and otherwise a new one."""
        if type(state) is np.ndarray:
            return _array_in(state, old)
        if type(state) is dict:
            return self._unpack_dict(state, old)
        if _tag_of(state):
            return self._unpack_other(state[0], state[1:], old)
        parts = [self.unpack(part) for part in state]
        if type(state) is list and isinstance(old, list):
            old[:] = parts
            return old
        return type(state)(parts)

    def _unpack_dict(self, state: dict[Any, Any], old: Any) -> dict[Any, Any]:
        items = {self.unpack(key): self.unpack(part) for key, part in state.items()}
        if not isinstance(old, dict):
            return items
        # Code may be in the middle of a loop over it, which must not see its keys go and come.
        if list(old) != list(items):
            old.clear()
        for key, value in items.items():
            old[key] = value
        return old

    def _unpack_other(self, tag: str, content: tuple[Any, ...], old: Any) -> Any:
        if tag == GENERATOR:
            return _generator_in(content[0], old)
        if tag == YOURS:
            return self.mine[content[0]]
        if tag == PANDAS:
            return _frame(**self.unpack(content[0]))
        if tag == TABLE:
            if not isinstance(old, dict):
                old = Table()
                old.look_up = self.unpack(content[1])
            return self._unpack_dict(content[0], old)
        if tag == MINE:
            return self.remote(*content)
        if tag == KEPT:
            return self._kept(*content)
        if tag == STANDARD:
            return self._standard(old, *content)
        if tag == NAMED:
            module, name, fields, parts = content
            kind = self._class(module, name) if module else _named_tuple(name, fields)
            return tuple.__new__(kind, self.unpack(parts))
        module, name, state = content
        kind = self._class(module, name)
        value = old if isinstance(old, kind) else object.__new__(kind)
        self._unpack_dict(state, vars(value))
        return value

    def remote(self, handle: int) -> Remote:
        """Return what stands for the other side's object of this handle."""
        if handle not in self.remotes:
            self.remotes[handle] = self.remote_kind(functools.partial(self.use, handle))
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
            value = _empty(kind, self.unpack(option))
        if isinstance(value, dict):
            return self._unpack_dict(packed, value)
        items = self.unpack(packed)
        value.clear()
        if kind is set:
            value.update(items)
        else:
            value.extend(items)
        return value

    def _class(self, module: str, name: str) -> Any:
        """Return a lent class, or one of a given module. No other module is ever imported."""
        if not module:
            return self.lent[name]
        if module in self.given:
            kind = getattr(importlib.import_module(module), name)
            if isinstance(kind, type) and kind.__module__ == module:
                return kind
        raise TypeError(f"{module}.{name} is not a class that was handed out")


def _state_of(generator: np.random.Generator) -> str:
    """Return it as one string, which is quick to send. A random helper gets it at every step."""
    state: Any = generator.bit_generator.state
    numbers = (*state["state"].values(), state["has_uint32"], state["uinteger"])
    return " ".join(f"{number:x}" for number in numbers)


def _generator_in(text: str, old: Any) -> np.random.Generator:
    """Return `old` in this state if it is a generator, and otherwise a new one."""
    state, increment, has_half, half = (int(number, 16) for number in text.split())
    generator = old if isinstance(old, np.random.Generator) else np.random.default_rng(0)
    generator.bit_generator.state = {
        "bit_generator": "PCG64",
        "state": {"state": state, "inc": increment},
        "has_uint32": has_half,
        "uinteger": half,
    }
    return generator


def _empty(kind: type, option: Any) -> Any:
    """Return an empty standard collection. `option` is a deque's maxlen, or a default factory."""
    if kind is collections.deque:
        return collections.deque(maxlen=option)
    if kind is collections.defaultdict:
        return collections.defaultdict(option)
    return kind()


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
    """Return `old` with these numbers written into it if they fit, and otherwise a new array."""
    if isinstance(old, np.ndarray) and old.shape == packed.shape:
        if old.dtype.kind.replace("u", "i") == packed.dtype.kind and old.flags.writeable:
            old[...] = packed
            return old
    return packed.copy()
