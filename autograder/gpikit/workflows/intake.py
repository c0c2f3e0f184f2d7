"""The facts that `gpikit grade` finds in what it is given: a roster, attempts, and their order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..common.errors import KitError
from ..course.homework import Homework
from ..course.settings.schema import TERM
from ..ledger.attempts.ordering import later_than
from ..ledger.flags.on_attempts import ordering
from ..ledger.grades import Grades
from ..ledger.storage.facts import Fact, Order, Roster, roster_of
from ..ledger.students.rosters import as_the_newest, reader_of
from ..lms.people import Person
from ..lms.roster import RosterFile, read_class_table
from ..reports.staff.commands import Commands
from ..submissions.candidates import Fetch, candidates
from ..submissions.upload import Upload
from .update import Update


def roster_in(file: RosterFile, grades: Grades) -> Roster:
    """Return the roster in this file, as a correction of those that the ledger holds."""
    table, system = read_class_table(file.path, file.id_column)
    origin = str(file.path).encode(errors="replace").decode()
    held = grades.rosters.oldest_first
    roster = roster_of(
        tuple(system.people(table).values()), origin, tuple(each.id for each in held)
    )
    for each in held:
        if each.id == roster.id:
            return each
    return replace(roster, system=system.name) if system.worksheets else roster


def take_in_roster(update: Update, file: RosterFile, command: str) -> None:
    """Store a roster as a step of its own."""
    with update.ledger.transaction():
        update.ledger.record(command, [roster_in(file, update.replay())])
        refuse_foreign_worksheets(update.replay())


def is_contradicted(roster: Roster, grades: Grades) -> bool:
    """Return whether the ledger holds this roster, and a later one that says otherwise.

    It may be an old file that is passed again, or a new one after a change was taken back.
    """
    held = grades.rosters.oldest_first
    if roster not in held or held[-1].people == roster.people:
        return False
    said = {person.ids: _about(person, roster) for person in roster.people}
    for later in held[held.index(roster) + 1 :]:
        for person in later.people:
            if person.ids in said and said[person.ids] != _about(person, later):
                return True
    return False


def _about(person: Person, roster: Roster) -> object:
    """Return those parts of a roster's row that can change a total."""
    progress = reader_of(roster).progress(person) if roster.system else None
    return person.groups, progress if progress and (
        progress.changed or progress.extension
    ) else None


def as_the_latest(roster: Roster, grades: Grades) -> Sequence[Fact]:
    """Return the facts which say that a roster is newer than all that the ledger holds."""
    return as_the_newest(roster, grades.rosters.oldest_first, grades.replies)


def on_a_contradicted_roster(path: Path, commands: Commands) -> str:
    """Return what to tell of such a roster."""
    command = commands.line("grade", "--roster", str(path), "--latest")
    return (
        f"{path} is older than another roster, or says the same as an earlier one. The later one "
        f"differs, and is believed. If this one is the newest, run `{command}`."
    )


def not_submissions(homework: Homework, out: Path, roster: RosterFile | None) -> set[Path]:
    """Return the paths that are no student's work, though they may lie among it."""
    paths = [out, homework.release.parent, homework.folder / TERM, *homework.folder.glob("grades*")]
    paths += [path.parent for path in homework.folder.glob("*/questions")]
    if roster:
        paths.append(roster.path)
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
        raise KitError(
            f"{where} holds the assignment {other}. Grade it with --assignment {other}, unless a "
            "student has uploaded the wrong homework: it would then replace their work there."
        )


def refuse_a_misplaced_upload(
    uploads: Sequence[Upload], update: Update, later_homeworks: Sequence[str]
) -> None:
    """Raise KitError if one student's upload may be an old notebook, sent for a later homework.

    It would replace their finished work, and be charged as very late.
    """
    if len({upload.senders for upload in uploads}) != 1:
        return
    held = update.replay().all_attempts
    new = {upload.id for upload in uploads if upload.system and upload.id not in held}
    if not new:
        return
    name = update.place.homework.name
    for standing in update.supposing(uploads).everyone:
        has_work = any(attempt.is_work for attempt in standing.attempts if attempt.id not in new)
        if has_work and any(attempt.id in new for attempt in standing.attempts):
            raise KitError(
                f"This is a notebook of {name}, for which {standing.id} has work already. Nothing "
                f"was done. If it was uploaded for {name}, add `--assignment {name}`. If it was "
                f"for {' or '.join(later_homeworks)}, ask them for the right notebook."
            )


def refuse_foreign_worksheets(grades: Grades) -> None:
    """Raise KitError if a worksheet and the download are of different assignments."""
    senders: list[Person] = []
    for attempt in grades.attempts.values():
        senders += attempt.senders
    for roster in grades.rosters.worksheets:
        if reader_of(roster).disagree(roster.people, senders):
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
                    yield ordering(earlier, later, said)
