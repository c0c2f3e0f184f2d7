"""What one process holds in place of an object that stays in the other."""

from collections.abc import Callable, Iterator
from typing import Any

Use = Callable[..., Any]  # has the other side do something with one of its objects


class Remote:
    """An object in the other process."""

    def __init__(self, use: Use) -> None:
        vars(self)["_use"] = use  # a plain assignment would be passed on

    def __call__(self, *given: Any, **named: Any) -> Any:
        return self._use("call", given, named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self._use("getattr", name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._use("setattr", name, value)

    def __delattr__(self, name: str) -> None:
        self._use("delattr", name)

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
