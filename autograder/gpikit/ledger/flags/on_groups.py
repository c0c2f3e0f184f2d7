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
    changes = []
    for sheet in case.worksheets:
        change = change_in(sheet, attempt.owners)
        if change:
            changes.append(change)
    if not changes or _is_theirs(changes, group_work, case):
        return
    last = changes[-1]
    if last.sheet.possible_offsets:
        yield on_an_offset(last.sheet, case.replies)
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


def _is_theirs(changes: Sequence[Change], group_work: Sequence[Attempt], case: Case) -> bool:
    """Return whether the owners' rows show that the attempt is from their group."""
    attempt = case.attempt
    uploads = [other for other in group_work if other.senders[0].ids == attempt.senders[0].ids]
    last = changes[-1]
    came_with = [change for change in changes if _came_with(change, uploads, case)]
    if came_with == [last] or any(last.has_the_time_of(upload) for upload in uploads):
        return True
    if any(last.has_the_time_of(other) for other in group_work):
        return False
    for change in changes:
        is_same_group = change.rows[0].person.groups == last.rows[0].person.groups
        has_its_time = any(change.has_the_time_of(upload) for upload in uploads)
        if is_same_group and (change in came_with or has_its_time):
            return True
    # Their last change may have been a press of Submit, or an upload that is not here yet.
    return bool(last.site_times) and not last.precedes(attempt)


def _came_with(change: Change, uploads: Sequence[Attempt], case: Case) -> bool:
    worksheet = change.sheet.roster.id
    return any(case.snapshots.came_together(worksheet, upload.id) for upload in uploads)


def _groups_at_its_time(attempt: Attempt, sheet: Worksheet) -> list[list[Student]]:
    """Return the members of each group whose row has the time of the attempt's file."""
    groups: dict[object, list[Student]] = {}
    for student, row in sheet.rows.items():
        change = change_in(sheet, [student])
        if change and change.has_the_time_of(attempt):
            groups.setdefault(row.person.groups, []).append(student)
    return list(groups.values())
