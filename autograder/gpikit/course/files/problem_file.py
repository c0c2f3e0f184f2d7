"""problem.py: the numbers that each student works on."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gpikit_assignments.coursekit.expecting import PLAIN, NotPlainError, as_plain

from .given import Given
from .running import blaming, called_with, complaint, run

USUAL_STORY = "This is the course's own problem."


class ProblemFile:
    """An assignment's problem.py.

    An instructor's is run only to draw problems, so the autograder needs none of its imports.
    """

    def __init__(self, path: Path, given: Given) -> None:
        self.path = path
        self.given = given

    @cached_property
    def namespace(self) -> dict[str, Any]:
        """Run the file, and return the names that it defines."""
        namespace = run(self.path, {}, self.given)
        if not inspect.isfunction(namespace.get("problem")):
            raise complaint(self.path, 1, "it needs a function problem(rng)")
        return namespace

    @property
    def line(self) -> int:
        """Return the line on which the function `problem` begins."""
        return int(self.namespace["problem"].__code__.co_firstlineno)

    def draw(self, offered: Mapping[str, Any]) -> dict[str, Any]:
        """Return one problem's numbers, or raise UnfitError to be called again."""
        with blaming(self.path, self.line), self.given.at_hand():
            return _plain_numbers(called_with(self.namespace["problem"], offered))

    def story(self, numbers: Mapping[str, Any]) -> str:
        """Return what students are told of this problem, in Markdown."""
        if self.has("story"):
            story = str(self.ask("story", numbers))
        else:
            story = inspect.cleandoc(self.namespace.get("__doc__") or "")
        return story or USUAL_STORY

    def has(self, name: str) -> bool:
        """Return whether the file defines one of the optional functions."""
        function = self.namespace.get(name)
        return inspect.isfunction(function) and function.__code__.co_filename == str(self.path)

    def ask(self, name: str, *arguments: Any) -> Any:
        """Return what one of the optional functions gives."""
        with blaming(self.path), self.given.at_hand():
            return self.namespace[name](*arguments)


def _plain_numbers(numbers: object) -> dict[str, Any]:
    """Return what `problem` returned as plain data, or raise ValueError."""
    if not isinstance(numbers, Mapping):
        raise ValueError(f"problem must return a dict, not {numbers!r:.30}")
    for key in numbers:
        if not f"my_{key}".isidentifier():
            raise ValueError(f"{key!r} cannot be a key, as my_{key} cannot be a variable")
    try:
        return {str(key): as_plain(value) for key, value in numbers.items()}
    except NotPlainError as error:
        raise ValueError(f"problem returns a {error}, but may only return {PLAIN}") from None
