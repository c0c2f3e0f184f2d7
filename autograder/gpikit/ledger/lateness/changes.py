"""Which attempt the change in a worksheet's row is about.

A change is an upload, but also a press of Submit or Save, which leaves the files' times alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ...course.settings.late_rule import MINUTE
from ...lms.system import Progress
from ...submissions.identity import Student
from ..attempts.attempt import Attempt
from ..storage.facts import Topic
from .case import Case
from .worksheets import Row, Worksheet, file_times

# What a person can say of a change: the work counts at its time, or at that of its own file.
AS_STATED, FILE_TIME = "as-stated", "file-time"


@dataclass(frozen=True, eq=False)
class Change:
    """This is the last change that one worksheet shows of a student's, or a group's, work."""

    sheet: Worksheet
    rows: Sequence[Row]  # one for each member

    @property
    def text(self) -> str:
        """Return its time as the worksheet words it."""
        return self.rows[0].person.handed_in

    @property
    def progress(self) -> Progress:
        """Return what the first of its rows says."""
        return self.rows[0].progress

    @property
    def time(self) -> datetime:
        """Return its time on the worksheet's clock."""
        assert self.progress.changed
        return self.progress.changed

    @property
    def site_times(self) -> list[datetime]:
        """Return what its time may be on the site's clock, or nothing if that is not known."""
        return [self.time - offset for offset in self.sheet.offsets]

    def has_the_time_of(self, attempt: Attempt) -> bool:
        """Return whether it came in the very minute of the attempt's last file."""
        return not set(self.site_times).isdisjoint(file_times(attempt, even_if_copied=True))

    def precedes(self, attempt: Attempt) -> bool:
        """Return whether it is known to have come before the attempt's last file."""
        files = file_times(attempt)
        return bool(self.site_times and files) and max(self.site_times) < min(files)

    def since(self, site_time: datetime) -> timedelta:
        """Return how long after this time it came, at the least. Its own time must be known."""
        return max(timedelta(), min(self.site_times) - site_time)


def change_in(sheet: Worksheet, students: Sequence[Student]) -> Change | None:
    """Return what the worksheet shows of their work. The time of a reopening is no change."""
    rows = []
    for row in sheet.rows_of(students):
        if row.progress.changed and not row.progress.is_reopened:
            rows.append(row)
    return Change(sheet, rows) if rows else None


def said_of(change: Change, attempt: Attempt, case: Case) -> str:
    """Return what a person has said of this change and this attempt, if anything."""
    return case.replies.said(Topic.CHANGE, attempt.id, change.text)


def is_shown_to_be_about(change: Change, attempt: Attempt, case: Case) -> bool:
    """Return whether the times, or a person, show that the change left this attempt in place."""
    if said_of(change, attempt, case) or change.has_the_time_of(attempt):
        return True
    if not change.site_times or change.precedes(attempt):
        return False
    for download in case.snapshots.downloads.get(attempt.id, ()):
        was_made_later = max(change.site_times) + MINUTE <= download.not_before
        if was_made_later and not _shows_an_earlier_change(download.worksheets, change, case):
            return True
    return False


def _shows_an_earlier_change(worksheets: Sequence[str], change: Change, case: Case) -> bool:
    """Return whether the worksheet of a snapshot says that this change was still to come."""
    for sheet in case.worksheets:
        then = change_in(sheet, case.attempt.owners) if sheet.roster.id in worksheets else None
        if then and then.site_times and max(then.site_times) < min(change.site_times):
            return True
    return False


def changes_about(
    attempts: Sequence[Attempt], changes: Sequence[Change], case: Case
) -> list[Change]:
    """Return those of a student's changes, the oldest first, that are about any of these attempts.

    Failing other evidence, a worksheet is about the download that it came with. That does not hold
    for work that was already submitted, since its next change is no first press of Submit.
    """
    texts = set()
    for change in changes:
        if any(is_shown_to_be_about(change, attempt, case) for attempt in attempts):
            texts.add(change.text)
    for change in changes:
        own = [other for other in changes if other.text in texts]
        was_submitted = any(not other.progress.is_draft for other in own)
        if not was_submitted and any(_came_with(change, attempt, case) for attempt in attempts):
            texts.add(change.text)
    return [change for change in changes if change.text in texts]


def _came_with(change: Change, attempt: Attempt, case: Case) -> bool:
    is_one_snapshot = case.snapshots.came_together(change.sheet.roster.id, attempt.id)
    return is_one_snapshot and not change.precedes(attempt)
