"""All that the next turn of a loop can depend on, as a digest."""

import ast
import dis
import functools
import hashlib
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ...common.code_names import names_in

# These modules keep nothing from one call to the next, apart from what `IMPURE` names.
PURE_MODULES = {"numpy", "numpy.linalg", "math", "itertools", "copy"}
IMPURE = {
    *(
        "random",
        "matlib",
        "empty",
        "empty_like",
        "datetime64",
        "load",
        "loadtxt",
        "genfromtxt",
        "fromfile",
    ),
    *("input", "open", "id", "hash", "eval", "exec", "globals", "locals", "vars"),
    *("getattr", "setattr", "__import__"),
}
SCALARS = (type(None), bool, int, float, complex, str, bytes, range, type(...))
MOST_ITEMS, MOST_BYTES = 2000, 200_000  # of a state. A larger one would take too long.
# In a loop's head, these could come back to its line in the middle of a turn.
ITERATING = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
SUSPENDING = (ast.Yield, ast.YieldFrom, ast.Await, ast.Import, ast.ImportFrom)
# Within these, a `return` or a `raise` may leave the loop running.
NOT_A_WAY_OUT = (ast.Try, ast.TryStar, ast.With, ast.FunctionDef, ast.AsyncFunctionDef)


class UnknowableError(Exception):
    """The loop may depend on something that cannot be seen, such as a random generator."""


class Loop:
    """A `while` loop, and the names that it depends on."""

    def __init__(self, node: ast.While) -> None:
        self.node = node

    @functools.cached_property
    def _names(self) -> tuple[list[str], set[str]]:
        """Return the names that it mentions, and those of them that it only ever adds to."""
        node = self.node
        names = names_in(node)
        is_one_line = node.body[0].lineno == node.lineno
        if is_one_line or _has(node.test, ITERATING) or _has(node, SUSPENDING):
            raise UnknowableError
        _require_pure(names.variables + names.attributes)
        mentions = Counter(names.variables)
        additions: Counter[str] = Counter()
        for inner in ast.walk(node):
            additions.update(_mentions_in_an_addition(inner))
        deciding = mentions - additions - _mentions_on_the_way_out(node)
        only_added_to = set(additions) - set(deciding)
        return list(mentions), only_added_to

    def state_in(self, frame: FrameType) -> tuple[bytes, int]:
        """Return the digest of its state, and its size in items. It may raise UnknowableError."""
        names, only_added_to = self._names
        scope = ChainMap(dict(frame.f_locals), frame.f_globals)
        # A history or a count of rounds grows for ever, and decides nothing.
        ignored = {name for name in only_added_to if type(scope.get(name)) in (list, int)}
        digest = _Digest()
        digest.add(frame.f_lasti)
        digest.add_named([name for name in names if name not in ignored], scope)
        return digest.hash.digest(), MOST_ITEMS - digest.items_left


def _has(tree: ast.AST, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(node, kinds) for node in ast.walk(tree))


def _mentions_in_an_addition(node: ast.AST) -> list[str]:
    """Return the name that a statement such as `history.append(V)` or `n = n + 1` adds to."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"))):
            return [name]
        case ast.AugAssign(ast.Name(name), ast.Add()):
            return [name]
        case ast.Assign([ast.Name(name)], ast.BinOp(ast.Name(same), ast.Add())) if name == same:
            return [name, name]
    return []


def _mentions_on_the_way_out(loop: ast.While) -> Counter[str]:
    """Count the names in a statement such as `return V, history`, which ends the loop anyhow."""
    mentions: Counter[str] = Counter()
    if _has(loop, NOT_A_WAY_OUT):
        return mentions
    for node in ast.walk(loop):
        if isinstance(node, ast.Return | ast.Raise):
            mentions.update(names_in(node).variables)
    return mentions


def _require_pure(names: Iterable[str]) -> None:
    if not IMPURE.isdisjoint(names):
        raise UnknowableError


class _Digest:
    """Takes in values, with all that can be reached from them."""

    def __init__(self) -> None:
        self.hash = hashlib.blake2b()
        self.places: dict[int, int] = {}  # where each container was first met, by its id
        self.items_left, self.bytes_left = MOST_ITEMS, MOST_BYTES

    def add_named(self, names: Iterable[str], scope: Mapping[str, Any]) -> None:
        """Take in the values of those names that the scope has. The others are built in."""
        for name in names:
            if name in scope:
                self._write(name.encode())
                self.add(scope[name])

    def add(self, value: Any) -> None:
        """Take in one value."""
        kind = type(value)
        self.items_left -= 1
        self._write(kind.__name__.encode())
        if kind is int:
            self._write(hex(value).encode())
        elif kind in SCALARS:
            self._write(ascii(value).encode())
        elif isinstance(value, np.number | np.bool_):
            self._write(value.tobytes())
        elif id(value) in self.places:
            self.add(self.places[id(value)])
        else:
            self.places[id(value)] = len(self.places)
            self._add_an_object(value)

    def _add_an_object(self, value: Any) -> None:
        kind = type(value)
        if kind is np.ndarray and value.dtype.kind in "biuf" and value.nbytes < self.bytes_left:
            self._write(f"{value.dtype} {value.shape}".encode() + value.tobytes())
        elif kind in (list, tuple, frozenset):  # a set remembers where `pop` has got to
            self._add_each(value)
        elif kind is dict:
            self._add_each(value.keys())
            self._add_each(value.values())
        elif _is_a_pure_library(value):
            self.add(id(value))
        elif kind is FunctionType:
            self._add_a_function(value)
        else:
            raise UnknowableError

    def _add_each(self, values: Iterable[Any]) -> None:
        for value in values:
            self.add(value)
        self._write(b"end")

    def _add_a_function(self, function: FunctionType) -> None:
        self.add(id(function.__code__))
        self._add_each([function.__defaults__, function.__kwdefaults__, function.__dict__])
        try:
            self._add_each([cell.cell_contents for cell in function.__closure__ or ()])
        except ValueError:  # a variable of the function round it has no value yet
            raise UnknowableError from None
        self.add_named(_names_of(function.__code__), function.__globals__)

    def _write(self, data: bytes) -> None:
        self.bytes_left -= len(data)
        if self.bytes_left < 0 or self.items_left < 0:
            raise UnknowableError
        self.hash.update(len(data).to_bytes(4) + data)


def _is_a_pure_library(value: Any) -> bool:
    """Return whether this is one of the pure modules, or a function from one."""
    if type(value) is ModuleType:
        return value.__name__ in PURE_MODULES
    if isinstance(value, np.ufunc):
        return True
    # Only these are asked for their names. An object of the student's might answer with code.
    if type(value) not in (FunctionType, BuiltinFunctionType, type(np.linalg.solve)):
        return False
    return value.__module__ in PURE_MODULES and value.__name__ not in IMPURE


@functools.lru_cache(maxsize=256)
def _names_of(code: CodeType) -> tuple[str, ...]:
    """Return the names in a function's code, and in all that is nested in it."""
    _require_pure(code.co_names)
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and step.argval not in PURE_MODULES:
            raise UnknowableError
    names = code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _names_of(constant)
    return names
