"""The facts that `gpikit grade` finds in what it is given: a roster, attempts, and their order."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..common.errors import KitError
from ..common.names import name_of
from ..course.homework import Homework
from ..ledger.attempts import Attempt
from ..ledger.facts import Order, Roster, named, roster_of
from ..ledger.grades import Grades
from ..ledger.ordering import later_than
from ..lms import moodle
from ..lms.moodle_status import timeliness_in
from ..lms.people import Person
from ..lms.roster import read_roster
from ..submissions.candidates import Fetch, candidates
from ..submissions.upload import Upload


def roster_in(path: Path, grades: Grades) -> Roster:
    """Return the roster in this file, as a correction of those that the ledger holds."""
    origin = str(path).encode(errors="replace").decode()
    follows = tuple(held.id for held in grades.rosters)
    roster = roster_of(tuple(read_roster(path)), origin, follows)
    for held in grades.rosters:
        if held.id == roster.id:
            return held
    return roster


def is_contradicted(roster: Roster, grades: Grades) -> bool:
    """Return whether the ledger holds this roster, and a later one that says otherwise.

    It may be an old file that is passed again, or a new one after a change was taken back.
    """
    if roster not in grades.rosters or grades.rosters[-1].people == roster.people:
        return False
    said = {person.ids: _about(person) for person in roster.people}
    for later in grades.rosters:
        if roster.id not in later.follows:
            continue
        for person in later.people:
            if person.ids in said and said[person.ids] != _about(person):
                return True
    return False


def _about(person: Person) -> object:
    """Return those parts of a roster's row that can change a total."""
    return person.groups, person.handed_in, timeliness_in(person.status), person.due


def as_the_latest(roster: Roster, grades: Grades) -> Roster:
    """Return a roster that the ledger holds as a new one, which follows all others."""
    follows = tuple(held.id for held in grades.rosters)
    return replace(roster, id=name_of(roster.id, sorted(follows)), follows=follows)


def on_a_contradicted_roster(path: Path) -> str:
    """Return what to tell of such a roster."""
    return (
        f"{path} says the same as an earlier roster, and a later one differs and is believed. If "
        f"this one is the newest, run `gpikit grade --roster {shlex.quote(str(path))} --latest`."
    )


def not_submissions(homework: Homework, out: Path, roster: Path | None) -> set[Path]:
    """Return the paths that are no student's work, though they may lie among it."""
    paths = [out, homework.release.parent, *homework.folder.glob("grades*")]
    paths += [path.parent for path in homework.folder.glob("*/questions")]
    if roster:
        paths.append(roster)
    return {path.resolve() for path in paths}


def require_this_assignment(
    uploads: Sequence[Upload], where: str, homework: Homework, fetch: Fetch
) -> None:
    """Raise KitError if these uploads hold no work at all, or only another assignment's."""
    if all(upload.stray for upload in uploads):
        raise KitError(f"There is no notebook, script or zip of a student in {where}.")
    others: set[str] = set()
    for upload in uploads:
        found = candidates(upload, fetch, homework)
        if found.works:
            return
        others |= found.assignments
    if others:
        other = min(others)
        raise KitError(f"{where} holds the assignment {other}. Grade it with --assignment {other}.")


def refuse_foreign_worksheets(grades: Grades) -> None:
    """Raise KitError if a Moodle worksheet and the download are of different assignments."""
    senders: list[Person] = []
    for attempt in grades.attempts.values():
        senders += attempt.senders
    for roster in grades.rosters:
        if moodle.is_another_assignments(roster.people, senders):
            raise KitError(
                f"{roster.origin} and the download number the same students differently, so "
                "one is another assignment's. If it came earlier, `gpikit undo` its step."
            )


def orders_for_latest(uploads: Sequence[Upload], grades: Grades) -> Iterator[Order]:
    """Yield the facts which say that these came after all else that their students handed in."""
    ids = {upload.id for upload in uploads}
    said = grades.log.decisions(Order)
    for standing in grades.everyone:
        named_now = [attempt for attempt in standing.attempts if attempt.id in ids]
        others = [attempt for attempt in standing.attempts if attempt.id not in ids]
        if not named_now or not others:
            continue
        after = later_than(standing.attempts)
        for later in named_now:
            for earlier in others:
                is_settled = later in after[earlier] and earlier not in after[later]
                if not is_settled:
                    yield _order(earlier, later, said)


def _order(earlier: Attempt, later: Attempt, said: Sequence[Order]) -> Order:
    """Return the fact that these came in this order, in place of any that says the opposite."""
    contrary = []
    for order in said:
        if order.earlier == later.id and order.later == earlier.id:
            contrary.append(order.id)
    return named(Order(earlier=earlier.id, later=later.id, replaces=tuple(contrary)))
