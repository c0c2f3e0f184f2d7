"""The members of the groups that a download numbers and a worksheet names.

A group keeps its number when it is renamed, but a worksheet has only its present name. So a name is
joined to a number within a snapshot. A worksheet that came alone is joined to the earlier ones:
by a group's time, else by its members, and else by its name.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ...lms.people import Id
from ...submissions.identity import Register, Student
from ...submissions.upload import Upload
from ..storage.facts import Roster
from .rosters import reader_of
from .snapshots import Snapshots

Members = dict[Id, list[Student]]  # by the number of their group


def members_by_number(
    worksheets: Sequence[Roster],
    uploads: Sequence[Upload],
    snapshots: Snapshots,
    register: Register,
) -> Members:
    """Return the members of each numbered group, by the worksheets, which come oldest first."""
    members: Members = {}
    times: dict[Id, str] = {}  # of each number's last change, as the last worksheet worded it
    joined_before: set[object] = set()
    for worksheet in worksheets:
        groups = _groups_in(worksheet, register)
        if not groups:
            continue
        folders = _folder_names(groups, worksheet)
        changed = {row.groups[0]: row.handed_in for row in worksheet.people if row.groups}
        its_download = snapshots.uploads.get(worksheet.id, ())
        # A folder that came with an earlier worksheet may be from an old zip, with its old name.
        new = [upload for upload in its_download if _folder_of(upload) not in joined_before]
        joined_before.update(map(_folder_of, its_download))

        numbers = _joined_by_name(folders, new)
        numbers |= _joined_by_time(changed, times, numbers)
        numbers |= _joined_by_members(groups, members, numbers)
        numbers |= _joined_by_any_download(
            groups, folders, its_download or uploads, members, numbers
        )
        members = _with_moves(members, groups, numbers)
        times |= {number: changed[name] for name, number in numbers.items()}
    return members


def _folder_of(upload: Upload) -> object:
    return upload.id, upload.senders


def _joined_by_time(
    changed: Mapping[str, str], before: Mapping[Id, str], joined: Mapping[str, Id]
) -> dict[str, Id]:
    """Return the numbers of the other groups whose time is one that only one number had."""
    found = {}
    for name, time in changed.items():
        numbers = [number for number, its_time in before.items() if its_time == time]
        is_its_own = time and len(numbers) == 1 and list(changed.values()).count(time) == 1
        if is_its_own and name not in joined and numbers[0] not in joined.values():
            found[name] = numbers[0]
    return found


def _groups_in(worksheet: Roster, register: Register) -> dict[str, list[Student]]:
    groups = defaultdict(list)
    for row in worksheet.people:
        for name in row.groups:
            groups[name].append(register.by_person[row])
    return groups


def _folder_names(groups: Iterable[str], worksheet: Roster) -> dict[str, str]:
    """Return what a download calls each group, apart from those that it would call alike."""
    by_folder = defaultdict(list)
    for name in groups:
        by_folder[reader_of(worksheet).folder_of_group(name)].append(name)
    return {names[0]: folder for folder, names in by_folder.items() if len(names) == 1}


def _numbers_by_folder(uploads: Iterable[Upload]) -> dict[str, set[Id]]:
    numbers = defaultdict(set)
    for upload in uploads:
        for sender in upload.senders:
            if sender.ids:
                numbers[" ".join(sender.name.split())].add(sender.ids[0])
    return numbers


def _joined_by_name(folders: Mapping[str, str], download: Iterable[Upload]) -> dict[str, Id]:
    numbers = _numbers_by_folder(download)
    joined = {}
    for name, folder in folders.items():
        if len(numbers[folder]) == 1:
            (joined[name],) = numbers[folder]
    return joined


def _joined_by_members(
    groups: Mapping[str, list[Student]], before: Members, joined: Mapping[str, Id]
) -> dict[str, Id]:
    """Return the numbers of the other groups that have just the members that a number had."""
    free = {}
    for number, students in before.items():
        if number not in joined.values():
            free[frozenset(students)] = number
    found = {}
    for name, students in groups.items():
        if name not in joined and frozenset(students) in free:
            found[name] = free[frozenset(students)]
    return found


def _joined_by_any_download(
    groups: Mapping[str, list[Student]],
    folders: Mapping[str, str],
    uploads: Iterable[Upload],
    before: Members,
    joined: Mapping[str, Id],
) -> dict[str, Id]:
    """Return the numbers that the remaining names have had, unless those were other people's.

    The name may since have passed to another group. `flags.on_groups` asks if the times say so.
    """
    numbers = _numbers_by_folder(uploads)
    found = {}
    for name, folder in folders.items():
        fitting = []
        for number in numbers[folder] - set(joined.values()):
            if not before.get(number) or not set(before[number]).isdisjoint(groups[name]):
                fitting.append(number)
        if name not in joined and len(fitting) == 1:
            found[name] = fitting[0]
    claims = list(found.values())
    return {name: number for name, number in found.items() if claims.count(number) == 1}


def _with_moves(
    before: Members, groups: Mapping[str, list[Student]], numbers: Mapping[str, Id]
) -> Members:
    """Return the members once everyone in a worksheet is in the group that it gives them."""
    listed: set[Student] = set()
    for students in groups.values():
        listed.update(students)
    members = {}
    for number, students in before.items():
        members[number] = [student for student in students if student not in listed]
    for name, number in numbers.items():
        members[number] = members.get(number, []) + groups[name]
    return members
