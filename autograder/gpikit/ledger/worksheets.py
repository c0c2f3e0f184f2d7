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
    """A row is what one worksheet says of one student who has handed something in."""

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
        """Return what Moodle's status says of the work's timeliness."""
        return timeliness_in(self.person.status)

    @property
    def site_time(self) -> datetime:
        """Return its time on the site's clock, as nearly as that is known."""
        if self.ahead is None:
            return self.time
        return self.time - self.ahead


class _File(NamedTuple):
    """One sighting of an attempt in a Moodle download has this time."""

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
    files: list[_File] = []
    for attempt in attempts:
        files += _files_of(attempt)
    pairs = []  # each file with each row that could be about it
    for file in files:
        for owner in file.attempt.owners:
            for row in rows[owner]:
                pairs.append((row, file))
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
        time = moment(person.handed_in)
        if time:
            yield Row(
                person=person,
                worksheet=roster.id,
                time=time,
                follows=roster.follows,
                has_an_override=person.due != usual,
                has_a_due_date=has_a_due_date,
            )


def usual_due_in(roster: Roster) -> str:
    """Return the due date that most of a worksheet has. Of two, the earlier is no override."""
    counts = Counter(person.due for person in roster.people)

    def commonest_then_earliest(due: str) -> tuple[int, datetime]:
        return -counts[due], moment(due) or datetime.min

    return min(counts, key=commonest_then_earliest, default="")


def _files_of(attempt: Attempt) -> Iterator[_File]:
    for upload in attempt.sightings:
        if upload.system == moodle.SYSTEM.name and upload.time:
            yield _File(attempt, upload, datetime.fromisoformat(upload.time))


def _offset(row: Row, file: _File) -> timedelta:
    """Return how far the worksheet's clock is ahead, supposing that the row is about this file."""
    return (row.time - file.time + MINUTE) // STEP * STEP  # a row has no seconds


def _find_offsets(pairs: Sequence[tuple[Row, _File]]) -> None:
    """Give the rows of each worksheet the offset that most of the class agrees on, if any."""
    # By worksheet: the attempts that suggest each offset, and the offsets that fit to the minute.
    voters: dict[str, dict[timedelta, set[Attempt]]] = defaultdict(lambda: defaultdict(set))
    exact: dict[str, set[timedelta]] = defaultdict(set)
    for row, file in pairs:
        offset = _offset(row, file)
        if abs(offset) <= WIDEST:
            voters[row.worksheet][offset].add(file.attempt)
            if abs(row.time - file.time - offset) <= 2 * MINUTE:
                exact[row.worksheet].add(offset)
    worksheets_with: Counter[timedelta] = Counter()
    for votes in voters.values():
        worksheets_with.update(votes.keys())
    offsets = {}
    for worksheet, votes in voters.items():
        offsets[worksheet] = _agreed_offset(votes, exact[worksheet], worksheets_with)
    for row, _ in pairs:
        row.ahead = offsets.get(row.worksheet)


def _agreed_offset(
    votes: dict[timedelta, set[Attempt]], exact: set[timedelta], worksheets_with: Counter[timedelta]
) -> timedelta | None:
    """Return the offset that wins one worksheet's vote. The other worksheets break a tie."""
    support = {}
    for offset, attempts in votes.items():
        support[offset] = len(attempts), worksheets_with[offset]
    most = max(support.values())
    leaders = sorted(offset for offset in support if support[offset] == most)
    first = leaders[0]
    is_seconded = len(votes[first]) > 1 or worksheets_with[first] > 1
    is_alone_and_exact = len(votes) == 1 and first in exact
    if not is_seconded and not is_alone_and_exact:
        return None
    # Two parts of a class differ by an hour if one zone changed its clocks before the other.
    is_split = leaders[-1] - first == HOUR and len(votes[first]) > 1
    if len(leaders) == 1 or is_split:
        return first
    return None


def _link_by_time(pairs: Sequence[tuple[Row, _File]], files: Sequence[_File]) -> None:
    """Link each row to the files whose time agrees with it, or else differs for a known reason."""
    linked = set()
    for row, file in pairs:
        if row.ahead is not None and _offset(row, file) == row.ahead:
            row.attempts.append(file.attempt)
            linked.add((row.worksheet, file.attempt))
    made_after = _last_times(files)
    for row, file in pairs:
        if row.ahead is None or row.attempts or row.verdict.is_reopened:
            continue
        if (row.worksheet, file.attempt) in linked:
            continue
        is_an_hour_off = abs(_offset(row, file) - row.ahead) == HOUR
        clocks_changed = is_an_hour_off and row.ahead and row.time.month in CLOCKS_CHANGE_IN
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
        for worksheet in worksheets:
            for fact in step.facts:
                together.add((worksheet, fact.id))
    for row, file in pairs:
        has_lost_its_time = not file.upload.time_is_the_systems
        if has_lost_its_time and row.ahead is None and (row.worksheet, file.attempt.id) in together:
            row.attempts.append(file.attempt)
