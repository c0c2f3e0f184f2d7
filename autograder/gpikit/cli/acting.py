"""Which homework a command acts on, and what it then does to the others.

Where there is a choice, there is no default: the input shows it, or a person is asked.
"""

import contextlib
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .output import print_changes, say

if TYPE_CHECKING:
    from ..term.term import Term
    from ..workflows.summary import Place, Summary
    from ..workflows.term import Trouble

Evidence = Callable[["Term"], Sequence[str]]  # returns the homeworks that a command's input fits


class WhichError(KitError):
    """A command could be about several homeworks."""

    def __init__(self, names: Sequence[str], option: Sequence[str]) -> None:
        self.names = names
        self.option = option
        how = " ".join([*option, "NAME"])
        super().__init__(f"Which assignment? Add {how}, with one of: {', '.join(names)}.")

    def with_commands(self, words: Sequence[str]) -> str:
        """Return the message with a whole command for each choice."""
        lines = [shlex.join(["gpikit", *words, *self.option, name]) for name in self.names]
        return "\n  ".join(["Which assignment? Nothing was done. Run one of these:", *lines])


def is_at_a_terminal() -> bool:
    """Return whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def this_term() -> "Term":
    """Return the course in this folder."""
    from ..term.term import Term

    return Term(Path())


def name_given(assignment: str | None, out: Path | None) -> str | None:
    """Return the homework that the options name, by its name or by its folder of grades."""
    from ..ledger.folder import assignment_in

    return assignment or (assignment_in(out) if out else None)


def one_of(
    term: "Term",
    names: Sequence[str],
    evidence: Evidence | None = None,
    option: Sequence[str] = ("--assignment",),
) -> str:
    """Return the only one of these homeworks, or the one that the input shows, or else ask."""
    if len(names) < 2:
        return names[0] if names else DEFAULT_ASSIGNMENT
    fitting = evidence(term) if evidence else []
    if len(fitting) == 1:
        return fitting[0]
    names = fitting or names
    if not is_at_a_terminal():
        raise WhichError(names, option)
    return _asked(names)


def _asked(names: Sequence[str]) -> str:
    choices = {str(number): name for number, name in enumerate(names, start=1)}
    for number, name in choices.items():
        say(f"  {number}  {name}")
    while True:
        try:
            text = input("Which assignment? ").strip()
        except (EOFError, KeyboardInterrupt):
            raise KitError("Nothing was done.") from None
        if text in choices or text in names:
            return choices.get(text, text)


def name_in_use(assignment: str | None, evidence: Evidence | None = None) -> str:
    """Return the homework for a command that takes its name as an argument."""
    if assignment:
        return assignment
    term = this_term()
    return one_of(term, term.in_use, evidence, option=())


def place_in_use(
    assignment: str | None,
    out: Path | None,
    evidence: Evidence | None = None,
    may_be_new: bool = False,
) -> "Place":
    """Return the place for a command whose input may be for any homework that is in use."""
    term = this_term()
    name = name_given(assignment, out) or one_of(term, term.in_use or term.own, evidence)
    return _place(term, name, out, may_be_new)


def graded_place(
    assignment: str | None, out: Path | None, evidence: Evidence | None = None
) -> "Place":
    """Return the place for a command that only a graded homework can take."""
    term = this_term()
    graded = sorted({each.name for each in term.all_graded})
    name = name_given(assignment, out) or one_of(term, graded or term.in_use, evidence)
    return _place(term, name, out)


def graded_places(assignment: str | None, out: Path | None) -> Iterator["Place"]:
    """Yield the place that the options name, or else those of all graded homeworks."""
    from ..workflows.term import place_of_graded

    term = this_term()
    if assignment or out or not term.graded:
        yield graded_place(assignment, out)
        return
    for name in term.by_due_date(list(term.graded)):
        yield place_of_graded(term, term.graded[name])


def _place(term: "Term", name: str, out: Path | None, may_be_new: bool = False) -> "Place":
    """Return the place. One that `may_be_new` is the usual folder, even after a trial elsewhere."""
    from ..workflows.term import place_in, place_of_graded

    if name in term.graded and not out and not may_be_new:
        return place_of_graded(term, term.graded[name])
    return place_in(term, name, out)


def announce(name: str) -> None:
    """Print which homework the lines that follow are about."""
    say(f"Assignment: {name}")


@contextlib.contextmanager
def acting_on(place: "Place") -> Iterator["Place"]:
    """Say which homework a command acts on, and keep the others in step with it."""
    from ..term.folders import remember
    from ..workflows.term import Catching

    name = place.homework.name
    tell_of_others(Catching(Path()).before([name]))
    announce(name)
    yield place
    remember(Path(), name, place.out)
    catching = Catching(Path())
    term = catching.term
    if len(term.in_use) > 1:
        _tell_of_work_apart(term, name)
    tell_of_others(catching.after())


def _tell_of_work_apart(term: "Term", name: str) -> None:
    from ..reports.staff.commands import Commands

    for folder in term.apart_in_doubt(name):
        merge = Commands(term.graded[name].options).line("merge", folder)
        say(f"The term leaves out the work for {name} in {folder}. If it counts, run `{merge}`.")


def tell_of_others(outcomes: Iterable["Summary | Trouble"]) -> list[str]:
    """Print what has changed in homeworks that were not named, and return those in trouble."""
    from ..workflows.term import Trouble

    troubled = []
    for outcome in outcomes:
        if isinstance(outcome, Trouble):
            troubled.append(outcome.name)
            say(f"{outcome.name} could not be brought up to date: {outcome.error}")
        elif outcome.changes or outcome.removed or outcome.has_new_questions or outcome.old_ledgers:
            say(f"Brought up to date: {outcome.place.homework.name}")
            print_changes(outcome, with_questions=outcome.has_new_questions)
    return troubled
