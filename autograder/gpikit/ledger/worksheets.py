"""Which attempt each row of a Moodle worksheet is about.

A row has the time of a student's last change, on the clock of whoever downloaded the worksheet. The
download has the time of each file, on the site's clock. Neither names its zone, but the two clocks
differ by the same amount for the whole class. That amount is found, and then the times must agree.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from ..course.lateness import CLOCKS_CHANGE_IN, HOUR, WIDEST
from ..lms import moodle
from ..lms.dates import moment_in
from ..lms.moodle_status import Timeliness, timeliness_in
from ..lms.people import Person
from ..submissions.identity import Register, Student
from ..submissions.upload import Container, Upload
from .attempts import Attempt
from .facts import Roster
from .log import Log

MINUTE = timedelta(minutes=1)
STEP = 15 * MINUTE  # zones differ by multiples of this. Pressing Save may take as long, too.


@dataclass(eq=False)
class Row:
    """What one worksheet says of one student who has handed something in."""

    person: Person
    worksheet: str  # its id
    time: datetime
    follows: Sequence[str]  # the worksheets that the ledger held when this one came
    has_an_override: bool  # its due date is not the class's
    has_a_due_date: bool  # a worksheet shows that Moodle was given one
    ahead: timedelta | None = None  # of the site's clock, if that is known
    attempts: list[Attempt] = field(default_factory=list)  # that it is about

    @property
    def verdict(self) -> Timeliness:
        return timeliness_in(self.person.status)

    @property
    def site_time(self) -> datetime:
        """Its time on the site's clock, as nearly as that is known."""
        return self.time - (self.ahead or timedelta())


class _File(NamedTuple):
    attempt: Attempt
    upload: Upload
    time: datetime


@cache
def moment(text: str) -> datetime | None:
    """Return the time that a worksheet's cell words, if it can be read."""
    found = moment_in(text)
    return datetime.fromisoformat(found) if found else None


def rows_by_student(
    rosters: Sequence[Roster], register: Register, attempts: Sequence[Attempt], log: Log
) -> dict[Student, list[Row]]:
    """Return each student's rows, each with the attempts that it is known to be about."""
    rows: dict[Student, list[Row]] = defaultdict(list)
    has_a_due_date = any(map(_shows_a_due_date, rosters))
    last = last_rows(rosters, register)
    for roster in rosters:
        for row in _rows_in(roster, has_a_due_date):
            student = register.by_person[row.person]
            # A row from before a change of group is about the other group's work.
            if student not in last or row.person.groups == last[student].groups:
                rows[student].append(row)
    if not rows:
        return {}
    files = [file for attempt in attempts for file in _files_of(attempt)]
    pairs = [(row, file) for file in files for owner in file.attempt.owners for row in rows[owner]]
    _find_offsets(pairs)
    _link_by_time(pairs, files)
    _link_by_command(pairs, log)
    return dict(rows)


def last_rows(rosters: Sequence[Roster], register: Register) -> dict[Student, Person]:
    """Return each student's row in the last worksheet that has them."""
    last = {}
    for roster in rosters:
        for person in roster.people:
            if person.status:
                last[register.by_person[person]] = person
    return last


def _shows_a_due_date(roster: Roster) -> bool:
    for person in roster.people:
        verdict = timeliness_in(person.status)
        if person.due or verdict.is_late or verdict.extension:
            return True
    return False


def _rows_in(roster: Roster, has_a_due_date: bool) -> Iterator[Row]:
    usual = usual_due_in(roster)
    for person in roster.people:
        if time := moment(person.handed_in):
            yield Row(person, roster.id, time, roster.follows, person.due != usual, has_a_due_date)


def usual_due_in(roster: Roster) -> str:
    """Return the due date that most of a worksheet has. Of two, the earlier is no override."""
    counts = Counter(person.due for person in roster.people)
    return min(counts, key=lambda due: (-counts[due], moment(due) or datetime.min), default="")


def _files_of(attempt: Attempt) -> Iterator[_File]:
    for upload in attempt.sightings:
        if upload.system == moodle.SYSTEM.name and upload.time:
            yield _File(attempt, upload, datetime.fromisoformat(upload.time))


def _offset(row: Row, file: _File) -> timedelta:
    """Return how far the worksheet's clock is ahead, supposing that the row is about this file."""
    return (row.time - file.time + MINUTE) // STEP * STEP  # a row has no seconds


def _find_offsets(pairs: Sequence[tuple[Row, _File]]) -> None:
    """Give the rows of each worksheet the offset that most of the class agrees on, if any."""
    voters: dict[str, dict[timedelta, set[Attempt]]] = defaultdict(lambda: defaultdict(set))
    exact = set()
    for row, file in pairs:
        offset = _offset(row, file)
        if abs(offset) <= WIDEST:
            voters[row.worksheet][offset].add(file.attempt)
            if abs(row.time - file.time - offset) <= 2 * MINUTE:
                exact.add((row.worksheet, offset))
    in_all = Counter(offset for votes in voters.values() for offset in votes)
    offsets = {}
    for worksheet, votes in voters.items():
        support = {offset: (len(attempts), in_all[offset]) for offset, attempts in votes.items()}
        leaders = sorted(offset for offset in support if support[offset] == max(support.values()))
        is_alone_and_exact = len(votes) == 1 and (worksheet, leaders[0]) in exact
        is_supported = max(support[leaders[0]]) > 1 or is_alone_and_exact
        # Two parts of a class differ by an hour if one zone changed its clocks before the other.
        is_split = leaders[-1] - leaders[0] == HOUR and len(votes[leaders[0]]) > 1
        if is_supported and (len(leaders) == 1 or is_split):
            offsets[worksheet] = leaders[0]
    for row, _ in pairs:
        row.ahead = offsets.get(row.worksheet)


def _link_by_time(pairs: Sequence[tuple[Row, _File]], files: Sequence[_File]) -> None:
    timed = [(row, file, row.ahead) for row, file in pairs if row.ahead is not None]
    for row, file, ahead in timed:
        if _offset(row, file) == ahead:
            row.attempts.append(file.attempt)
    linked = {(row.worksheet, attempt) for row, _, _ in timed for attempt in row.attempts}
    made_after = _last_times(files)
    for row, file, ahead in timed:
        if row.attempts or row.verdict.is_reopened or (row.worksheet, file.attempt) in linked:
            continue
        is_an_hour_off = abs(_offset(row, file) - ahead) == HOUR
        clocks_changed = is_an_hour_off and ahead and row.time.month in CLOCKS_CHANGE_IN
        # The download was made after this change and has no newer file, so Submit was pressed.
        # If that made the work late, a person should look.
        made = made_after.get(file.upload.container, file.time)
        was_submitted = file.time < row.site_time <= made and not row.verdict.is_late
        if clocks_changed or was_submitted:
            row.attempts.append(file.attempt)


def _last_times(files: Sequence[_File]) -> dict[Container | None, datetime]:
    """Return, for each download, a time before which it cannot have been made."""
    last: dict[Container | None, datetime] = {}
    for _, upload, time in files:
        if upload.container and upload.time_is_the_systems:
            last[upload.container] = max(time, last.get(upload.container, time))
    return last


def _link_by_command(pairs: Sequence[tuple[Row, _File]], log: Log) -> None:
    """Where the files have lost their times, link a worksheet to the download it came with."""
    together = set()
    for step in log.in_force:
        worksheets = [fact.id for fact in step.facts if isinstance(fact, Roster)]
        together |= {(id, fact.id) for id in worksheets for fact in step.facts}
    for row, file in pairs:
        has_lost_its_time = not file.upload.time_is_the_systems
        if has_lost_its_time and row.ahead is None and (row.worksheet, file.attempt.id) in together:
            row.attempts.append(file.attempt)
