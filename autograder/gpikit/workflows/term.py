"""Keeping the homeworks in step with each other, before and after a command on one of them."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..common.errors import KitError
from ..course.builds.as_built import built_homework
from ..reports.staff.commands import Commands
from ..term.folders import usual_folder
from ..term.term import Graded, Term
from .summary import Place, Summary
from .writing import run


class Trouble(NamedTuple):
    """A homework could not be brought up to date. Totals that depend on it wait."""

    name: str
    error: KitError


def place_in(term: Term, name: str, out: Path | None = None) -> Place:
    """Return the built homework with this folder of grades, or else with its usual one."""
    homework = built_homework(term.folder, name)
    commands = Commands(term.options(name, out))
    return Place(homework, out or usual_folder(term.folder, name), commands)


def place_of_graded(term: Term, graded: Graded) -> Place:
    """Return the built homework of a folder of grades."""
    return Place(built_homework(term.folder, graded.name), graded.out, Commands(graded.options))


class Catching:
    """This brings homeworks up to date, and yields what there is to tell of each."""

    def __init__(self, course_folder: Path) -> None:
        self.term = Term(course_folder)
        self._troubled: set[str] = set()

    def before(self, names: Iterable[str]) -> Iterator[Summary | Trouble]:
        """Make ready all that these homeworks take from the others."""
        names = list(names)
        for other in self.term.graded:
            has_an_earlier_format = other not in names and not self.term.said(other).extent
            if has_an_earlier_format:
                yield from self._write(other)
        for name in names:
            yield from self._earlier_than(name)

    def after(self) -> Iterator[Summary | Trouble]:
        """Write again each homework whose grades another may have changed."""
        if len(self.term.in_use) > 1:
            yield from self._each(Term.is_behind_the_others)

    def everything(self) -> Iterator[Summary | Trouble]:
        """Write again each homework whose overview is out of date."""
        yield from self.before([])
        yield from self._each(lambda term, name: not term.is_up_to_date(name))

    def _each(self, is_due: Callable[[Term, str], bool]) -> Iterator[Summary | Trouble]:
        for name in list(self.term.graded):
            if not is_due(self.term, name):
                continue
            yield from self._earlier_than(name)
            if is_due(self.term, name):  # the earlier ones may have turned out as they were
                yield from self._write(name)

    def _earlier_than(self, name: str) -> Iterator[Summary | Trouble]:
        for earlier in self.term.due_before(name):
            if earlier in self.term.graded and not self.term.has_todays_lateness(earlier):
                yield from self._write(earlier)

    def _write(self, name: str) -> Iterator[Summary | Trouble]:
        if name in self._troubled:
            return
        try:
            yield run(place_of_graded(self.term, self.term.graded[name]))
        except KitError as error:
            self._troubled.add(name)
            yield Trouble(name, error)
        self.term = Term(self.term.folder)
