"""The members of a staff's class that a stand-in offers."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gpikit_assignments.coursekit.codec import SCALARS


class Member(NamedTuple):
    """One member of a class, with the function that does its work."""

    name: str
    kind: str  # "method", "property" or "static"
    function: Callable[..., Any]


def members_of(kind: type) -> Iterator[Member]:
    """Yield the class's methods and properties, with those that it inherits."""
    for name in dir(kind):
        member = inspect.getattr_static(kind, name)
        if name in ("__setattr__", "__delattr__", "__init_subclass__", "__subclasshook__"):
            continue
        if isinstance(member, property) and member.fget:
            yield Member(name, "property", member.fget)
        elif isinstance(member, staticmethod | classmethod) and not name.startswith("__"):
            yield Member(name, "static", getattr(kind, name))
        elif inspect.isfunction(member):
            yield Member(name, "method", member)


def constants_of(kind: type) -> dict[str, Any]:
    """Return the public numbers and strings that the class itself holds."""
    constants = {}
    for name in dir(kind):
        if not name.startswith("_"):
            value = inspect.getattr_static(kind, name)
            if type(value) in SCALARS:
                constants[name] = value
    return constants
