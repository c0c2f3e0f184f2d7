"""A worksheet's rows by student, and what is known of its clock.

A row has the time of a student's last change, on the clock of whoever downloaded the worksheet. The
download has the time of each file, on the site's clock. Neither names its zone.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from ...course.settings.late_rule import MINUTE, WIDEST, LateRule
from ...lms.people import Person
from ...lms.system import Progress
from ...submissions.identity import Register, Student
from ..attempts.attempt import Attempt
from ..attempts.work import Work
from ..storage.facts import Roster, Topic
from ..storage.replies import Replies
from ..students.rosters import Rosters, are_on_one_clock, reader_of
from .clocks import SAME, Clock

QUARTER = 15 * MINUTE  # zones differ by multiples of this
Offsets = tuple[timedelta, ...]  # two, if one zone changed its clocks before the other
Fits = dict[timedelta, set[Student]]  # by offset, those whose row then has the time of their file


class Row(NamedTuple):
    """A row is what one worksheet says of one student."""

    person: Person
    progress: Progress


@dataclass(frozen=True, eq=False)
class Worksheet:
    """A worksheet is the system's word on each student's work at one moment."""

    roster: Roster
    rows: Mapping[Student, Row]
    has_due_dates: bool  # in a column. A row without one then has no due date.
    has_a_deadline: bool  # some worksheet shows that the system was given one
    due: datetime | None  # of the whole class, as the lateness that the rows state gives it
    clock: Clock
    offsets: Offsets  # by which its clock is ahead of the files', if that is known
    possible_offsets: Fits  # if several fit

    def rows_of(self, students: Iterable[Student]) -> list[Row]:
        """Return the rows that it has for these students."""
        return [self.rows[student] for student in students if student in self.rows]

    def due_for(self, progress: Progress) -> datetime | None:
        """Return a student's own due date, if the worksheet shows it."""
        return progress.extension or progress.due or self.due

    def has_no_due_date_for(self, progress: Progress) -> bool:
        """Return whether an override has turned this student's due date off."""
        return self.has_due_dates and progress.due is None


def file_times(attempt: Attempt, even_if_copied: bool = False) -> list[datetime]:
    """Return the minutes, on the site's clock, that its downloads give its last file.

    A file that was unpacked or copied may or may not have kept its time.
    """
    times = []
    for upload in attempt.sightings:
        is_wanted = upload.time_is_the_systems or even_if_copied
        if attempt.system.worksheets and upload.time and is_wanted:
            times.append(datetime.fromisoformat(upload.time).replace(second=0))
    return times


def worksheets_in(
    rosters: Rosters,
    register: Register,
    works: Mapping[Student, Work],
    replies: Replies,
    rule: LateRule | None,
) -> list[Worksheet]:
    """Return the worksheets, the oldest first."""
    rows = {roster.id: _rows_in(roster, register) for roster in rosters.worksheets}
    has_a_deadline = any(_shows_a_deadline(its_rows.values()) for its_rows in rows.values())
    fits = {id: _fitting_offsets(its_rows, works) for id, its_rows in rows.items()}
    known_offsets = _known_offsets(fits, replies)

    worksheets = []
    for roster in rosters.worksheets:
        its_rows = rows[roster.id]
        has_due_dates = any(row.progress.due for row in its_rows.values())
        due = None if has_due_dates else _due_by_lateness(its_rows.values())
        on_its_clock = [roster.id]
        on_its_clock += [each.id for each in rosters.worksheets if are_on_one_clock(each, roster)]
        offsets = _said_offsets(on_its_clock, replies)
        if not offsets:
            offsets = _shown_offsets(fits[roster.id], known_offsets, its_rows, works)
        worksheet = Worksheet(
            roster=roster,
            rows=its_rows,
            has_due_dates=has_due_dates,
            has_a_deadline=has_a_deadline,
            due=due,
            clock=_clock_of(roster, on_its_clock, its_rows.values(), due, replies, rule),
            offsets=offsets,
            possible_offsets={} if offsets else fits[roster.id],
        )
        worksheets.append(worksheet)
    return worksheets


def _rows_in(roster: Roster, register: Register) -> dict[Student, Row]:
    progress_of = reader_of(roster).progress
    return {register.by_person[row]: Row(row, progress_of(row)) for row in roster.people}


def _shows_a_deadline(rows: Iterable[Row]) -> bool:
    return any(progress.due or progress.is_late or progress.extension for _, progress in rows)


def _due_by_lateness(rows: Iterable[Row]) -> datetime | None:
    """Return the due date, if all rows that state their lateness to the minute give the same."""
    dues = set()
    for _, progress in rows:
        if progress.changed and progress.late_by and not progress.extension:
            least, most = progress.late_by
            if most - least < MINUTE:
                dues.add(progress.changed - least // MINUTE * MINUTE)
    return dues.pop() if len(dues) == 1 else None


def _files_of(student: Student, works: Mapping[Student, Work]) -> list[datetime]:
    times = []
    for attempt in (*works[student].attempts, *works[student].withdrawn):
        times += file_times(attempt)
    return times


def _fitting_offsets(rows: Mapping[Student, Row], works: Mapping[Student, Work]) -> Fits:
    """Return the offsets under which some row has the very minute of one of its student's files.

    An offset is left out if another explains all the rows that it does, and more.
    """
    fits: Fits = defaultdict(set)
    copies = defaultdict(set)  # by offset, the attempts that fit with the time of a copied file
    for student, (_, progress) in rows.items():
        for attempt in (*works[student].attempts, *works[student].withdrawn):
            for offset in _offsets_between(progress, file_times(attempt)):
                fits[offset].add(student)
            for offset in _offsets_between(progress, file_times(attempt, even_if_copied=True)):
                copies[offset].add(attempt)
    for offset, attempts in copies.items():
        # The time of a copying can fit one row by chance.
        if len(attempts) > 1:
            for attempt in attempts:
                fits[offset].update(attempt.owners)
    needed = {}
    for offset, students in sorted(fits.items()):
        if not any(students < others for others in fits.values()):
            needed[offset] = students
    return needed


def _offsets_between(progress: Progress, times: Iterable[datetime]) -> list[timedelta]:
    """Return each difference between a row and these times that two zones could have."""
    if not progress.changed:
        return []
    offsets = [progress.changed - time for time in times]
    return [offset for offset in offsets if abs(offset) <= WIDEST and not offset % QUARTER]


def _known_offsets(fits: Mapping[str, Fits], replies: Replies) -> set[timedelta]:
    """Return the offsets that some worksheet of this homework is known to have."""
    known: set[timedelta] = set()
    for id, its_fits in fits.items():
        said = _said_offsets([id], replies)
        if said or len(its_fits) == 1:
            known.update(said or its_fits)
    return known


def _said_offsets(worksheets: Sequence[str], replies: Replies) -> Offsets:
    for id in worksheets:
        said = replies.said(Topic.OFFSET, id)
        if said:
            return tuple(int(minutes) * MINUTE for minutes in said.split())
    return ()


def _shown_offsets(
    fits: Fits, known: set[timedelta], rows: Mapping[Student, Row], works: Mapping[Student, Work]
) -> Offsets:
    """Return the offset that the files show, or none if they leave a choice."""
    if len(fits) == 1:
        return tuple(fits)
    as_before = known.intersection(fits)
    if len(as_before) == 1:
        return tuple(as_before)
    # Some rows have the very times of their files, and none says that the clocks differ.
    if timedelta() in fits and not _is_any_before_its_files(rows, works):
        return (timedelta(),)
    return ()


def _is_any_before_its_files(rows: Mapping[Student, Row], works: Mapping[Student, Work]) -> bool:
    for student, (_, progress) in rows.items():
        times = _files_of(student, works)
        if progress.changed and times and progress.changed < min(times):
            return True
    return False


def _clock_of(
    roster: Roster,
    on_its_clock: Sequence[str],
    rows: Iterable[Row],
    due: datetime | None,
    replies: Replies,
    rule: LateRule | None,
) -> Clock:
    """Return the worksheet's clock. It is the course's if it shows the course's due date.

    Another due date may mean another zone, or a deadline that was moved, so that shows nothing.
    """
    words = f"the times of {roster.origin}"
    for id in on_its_clock:
        zone = replies.said(Topic.ZONE, id)
        if zone:
            return Clock(roster.id, words, zone)
    if rule is None:
        return Clock(roster.id, words, zone="")
    courses_due = rule.in_zone(rule.due).replace(tzinfo=None)
    if any(_is_due_at(courses_due, progress) for _, progress in rows):
        return Clock(roster.id, words, SAME)
    ahead = due - courses_due if due and abs(due - courses_due) <= WIDEST else None
    return Clock(roster.id, words, zone="", ahead_if_due_agrees=ahead)


def _is_due_at(due: datetime, progress: Progress) -> bool:
    """Return whether a row has this due date, or a lateness that counts from it."""
    if progress.due:
        return progress.due == due
    if not progress.changed or not progress.late_by or progress.extension:
        return False
    least, most = progress.late_by
    return least // MINUTE * MINUTE <= progress.changed - due <= most
