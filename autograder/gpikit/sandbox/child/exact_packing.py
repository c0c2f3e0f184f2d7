"""Values on their way between a test and a student's code.

A test may look at a dtype, or at what became of a table that it passed. So more must survive here
than on the way to a stand-in.
"""

import importlib
import numbers
from collections.abc import Callable, KeysView, ValuesView
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from gpikit_assignments.coursekit.codec import SCALARS
from gpikit_assignments.coursekit.outcome import DTYPES, labels_of

from .named_copies import NamedCopy, named_copy
from .packing import MINE, TAG, Packer
from .remote import Remote

TYPED = f"{TAG}10"  # a NumPy value: its dtype, its shape, its items, and if it is a scalar
FRAME = f"{TAG}11"  # a Series or a table: its axes, its columns, and a Series's name
COMPLEX = f"{TAG}12"  # its two parts
BYTES = f"{TAG}13"  # in hexadecimal
EXACT = f"{TAG}14"  # a number or a view of the standard library's: its type's name, and its parts
OWN_TUPLE = f"{TAG}15"  # a notebook's named tuple: its name, its fields, its parts, and itself
# A test may well ask for a list or a float, so none of these may arrive as one.
FROM_PARTS: dict[str, Callable[[Any], Any]] = {
    "range": lambda parts: range(*parts),
    "Fraction": lambda parts: Fraction(*parts),
    "Decimal": Decimal,
    "keys": lambda parts: dict.fromkeys(parts).keys(),
    "values": lambda parts: dict(enumerate(parts)).values(),
}
A_COPY_DOES_TOO = {"__init__", "__missing__", "__repr__", "__str__"}


class ExactPacker(Packer):
    """This keeps dtypes and tables, and sends by value all that a test would compare."""

    def _pack_state(self, value: Any, around: tuple[int, ...]) -> Any:
        packed = None
        if not isinstance(value, Remote):
            packed = self._pack_exactly(value, (*around, id(value)))
        return super()._pack_state(value, around) if packed is None else packed

    def _pack_exactly(self, value: Any, around: tuple[int, ...]) -> Any:
        """Return plain data for a value that the usual way would change, or else None."""
        if type(value) is np.ndarray or isinstance(value, np.generic):
            return self._pack_typed(value, around)
        if labels_of(value):
            return self._pack_frame(value, around)
        name, parts = _name_and_parts(value)
        if name:
            return EXACT, name, self._pack_state(parts, around)
        if isinstance(value, tuple) and hasattr(type(value), "_fields"):
            return self._pack_own_tuple(value, around)
        is_a_function_too = callable(value) and hasattr(type(value), "__array__")  # a polynomial
        if _has_methods_of_its_own(value) or is_a_function_too:
            self.mine[id(value)] = value
            return MINE, id(value)
        return _as_a_scalar(value)

    def _pack_own_tuple(self, value: Any, around: tuple[int, ...]) -> Any:
        """Return plain data for a notebook's named tuple or a copy of one, and None for others."""
        if isinstance(value, NamedCopy) and value._original is not None:
            original = self.pack(value._original)
        elif type(value).__module__ == "__main__":
            self.mine[id(value)] = value
            original = MINE, id(value)
        else:
            return None
        kind: Any = type(value)
        parts = self._pack_state(list(value), around)
        return OWN_TUPLE, kind.__name__, tuple(kind._fields), parts, original

    def _pack_typed(self, value: Any, around: tuple[int, ...]) -> Any:
        is_a_usual_array = isinstance(value, np.ndarray) and value.dtype.type in DTYPES.values()
        if is_a_usual_array or isinstance(value, str) or value.dtype.names:
            return None
        if value.dtype.hasobject:
            items = self._pack_state(value.ravel().tolist(), around)
        else:
            items = value.tobytes().hex()
        return TYPED, value.dtype.str, value.shape, items, isinstance(value, np.generic)

    def _pack_frame(self, frame: Any, around: tuple[int, ...]) -> Any:
        axes = []
        for axis in frame.axes:
            levels = [axis.get_level_values(level) for level in range(axis.nlevels)]
            packed = [self._pack_column(level, around) for level in levels]
            axes.append([packed, self._pack_state(list(axis.names), around)])
        columns = [frame] if frame.ndim == 1 else [column for _, column in frame.items()]
        name = self.pack(frame.name, around) if frame.ndim == 1 else None
        return FRAME, axes, [self._pack_column(column, around) for column in columns], name

    def _pack_column(self, column: Any, around: tuple[int, ...]) -> Any:
        if isinstance(column.dtype, np.dtype):
            return [self._pack_state(column.to_numpy(), around), "", None]
        pandas = importlib.import_module("pandas")
        categories = None
        if column.dtype == "category":
            kinds = [_plain_or_text(each) for each in column.dtype.categories.tolist()]
            categories = [kinds, bool(column.dtype.ordered)]
        # A date with a zone, an interval or the like goes as its text.
        items = [None if pandas.isna(item) else _plain_or_text(item) for item in column.tolist()]
        return [items, str(column.dtype), categories]

    def _unpack_other(self, tag: str, content: tuple[Any, ...], old: Any) -> Any:
        if tag == TYPED:
            return self._typed(old, *content)
        if tag == FRAME:
            return self._frame(old, *content)
        if tag == EXACT:
            return FROM_PARTS[content[0]](self.unpack(content[1]))
        if tag == OWN_TUPLE:
            return self._own_tuple(*content)
        if tag == COMPLEX:
            return complex(*content)
        if tag == BYTES:
            return bytes.fromhex(content[0])
        return super()._unpack_other(tag, content, old)

    def _own_tuple(self, name: str, fields: Any, packed: Any, reference: Any) -> Any:
        parts = self.unpack(packed)  # on the original's side, this makes any changes to them
        original = self.unpack(reference)
        if isinstance(original, Remote):
            return named_copy(name, fields, parts, original)
        return original

    def _typed(self, old: Any, dtype: str, shape: Any, items: Any, is_a_scalar: bool) -> Any:
        if np.dtype(dtype).hasobject:
            array = np.fromiter(self.unpack(items), object).reshape(shape)
        else:
            array = np.frombuffer(bytes.fromhex(items), dtype).reshape(shape).copy()
        if is_a_scalar:
            return array[()]
        if isinstance(old, np.ndarray) and (old.dtype, old.shape) == (array.dtype, array.shape):
            if old.flags.writeable:
                old[...] = array
                return old
        return array

    def _frame(self, old: Any, axes: list[Any], columns: list[Any], name: Any) -> Any:
        pandas = importlib.import_module("pandas")
        labels = []
        for packed, names in axes:
            levels = [self._column(*level) for level in packed]
            if len(levels) > 1:
                axis = pandas.MultiIndex.from_arrays(levels)
            else:
                axis = pandas.Index(levels[0], dtype=levels[0].dtype)
            labels.append(axis.set_names(self.unpack(names)))
        data = [self._column(*packed) for packed in columns]
        if len(labels) == 1:
            frame = data[0].set_axis(labels[0])
            frame.name = self.unpack(name)
        else:
            frame = pandas.DataFrame(dict(enumerate(data)), pandas.RangeIndex(len(labels[0])))
            frame = frame.set_axis(labels[0]).set_axis(labels[1], axis=1)
        if type(old) is not type(frame):
            return frame
        old.__init__(frame)  # pandas has no other way to give a table new contents in place
        return old

    def _column(self, items: Any, dtype: str, categories: Any) -> Any:
        pandas = importlib.import_module("pandas")
        if categories:
            kind = pandas.CategoricalDtype(*categories)
            return pandas.Series(items, dtype=kind)
        values = self.unpack(items)
        return pandas.Series(values, dtype=dtype or values.dtype)


def _name_and_parts(value: Any) -> tuple[str, Any]:
    """Return what `FROM_PARTS` needs to make this value. The name is empty if it cannot."""
    if isinstance(value, range):
        return "range", [value.start, value.stop, value.step]
    if isinstance(value, Fraction):
        return "Fraction", [value.numerator, value.denominator]
    if isinstance(value, Decimal):
        return "Decimal", str(value)
    if isinstance(value, KeysView):
        return "keys", list(value)
    if isinstance(value, ValuesView):
        return "values", list(value)
    return "", None


def _has_methods_of_its_own(value: Any) -> bool:
    """Return whether it is a list or a dict of a notebook's class, which a copy would not be."""
    if not isinstance(value, list | dict):
        return False
    for kind in type(value).__mro__:
        if kind.__module__ != "__main__":
            continue
        members = {name for name, member in vars(kind).items() if _is_behaviour(name, member)}
        if members - A_COPY_DOES_TOO or getattr(value, "__dict__", None):
            return True
    return False


def _is_behaviour(name: str, member: Any) -> bool:
    return not name.startswith("_") or callable(member)


def _as_a_scalar(value: Any) -> Any:
    """Return a number or a text of any class as one of Python's own, and anything else as None."""
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, complex):
        return COMPLEX, value.real, value.imag
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return BYTES, value.hex()
    return None


def _plain_or_text(item: Any) -> Any:
    return item if type(item) in SCALARS else str(item)
