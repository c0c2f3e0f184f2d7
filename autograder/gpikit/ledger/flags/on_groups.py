"""The question on a group whose name may have passed to another since the download."""

from collections.abc import Iterator, Sequence

from ...submissions.identity import Student
from ..attempts.attempt import Attempt
from ..lateness.case import Case
from ..lateness.changes import Change, change_in
from ..lateness.worksheets import Worksheet, file_times
from ..students.directory import Directory
from .flag import Answer, Flag, letter
from .kinds import FlagKind
from .on_owners import ownership, theirs, typed_owners
from .on_time import on_an_offset


def on_a_group(case: Case, group_work: Sequence[Attempt], directory: Directory) -> Iterator[Flag]:
    """Yield a question if only a name joins a group to its folder, and the times disagree.

    `group_work` holds the attempts of all numbered groups.
    """
    attempt = case.attempt
    if attempt not in group_work or attempt.is_assigned or not file_times(attempt):
        return
    its_uploads = [other for other in group_work if other.senders[0].ids == attempt.senders[0].ids]
    changes = []
    for sheet in case.worksheets:
        change = change_in(sheet, attempt.owners)
        if change:
            changes.append(change)
    if not changes or any(_confirms(change, its_uploads, case) for change in changes):
        return
    last = changes[-1]
    if last.sheet.possible_offsets:
        yield on_an_offset(last.sheet, case.replies)
        return
    is_anothers = any(last.has_the_time_of(other) for other in group_work)
    if last.site_times and not last.precedes(attempt) and not is_anothers:
        return

    text = (
        f"attempt {attempt} has the name of their group, but not its time in the worksheet. If "
        "groups were renamed, grade a new download with a new worksheet as --roster"
    )
    fact = ownership(attempt, [owner.person for owner in attempt.owners])
    answers = [Answer("it is theirs", "theirs", [fact], for_all="each is the group's of that name")]
    for place, members in enumerate(_groups_at_its_time(attempt, last.sheet)):
        answers.append(theirs(attempt, members, letter(place)))
    yield Flag(FlagKind.GROUP_IN_DOUBT, text, answers, typed_owners(attempt, directory))


def _confirms(change: Change, uploads: Sequence[Attempt], case: Case) -> bool:
    """Return whether a worksheet shows one group with these owners, which sent one of these."""
    if len({row.person.groups for row in change.rows}) > 1:
        return False
    for upload in uploads:
        is_one_snapshot = case.snapshots.came_together(change.sheet.roster.id, upload.id)
        if is_one_snapshot or change.has_the_time_of(upload):
            return True
    return False


def _groups_at_its_time(attempt: Attempt, sheet: Worksheet) -> list[list[Student]]:
    """Return the members of each group whose row has the time of the attempt's file."""
    groups: dict[object, list[Student]] = {}
    for student, row in sheet.rows.items():
        change = change_in(sheet, [student])
        if change and change.has_the_time_of(attempt):
            groups.setdefault(row.person.groups, []).append(student)
    return list(groups.values())
