"""Names for what a homework's grades are made from, by which an old overview is told."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from .. import __version__
from ..common.names import digest_of_bytes, name_of
from ..course.builds.as_built import FROZEN_FOR_ALL
from ..course.builds.records import files_under, record_paths
from ..course.settings.schema import TERM, Settings
from ..ledger.elsewhere import Earlier, Elsewhere
from ..ledger.folder import copies_beside
from ..lms.people import Person
from .overview import Line


def of_settings(course_folder: Path, name: str, settings: Settings) -> str:
    """Return a name for a homework's part of course.toml, and for the instructor's files."""
    tables = [repr(settings.get(key)) for key in (*FROZEN_FOR_ALL, TERM, name)]
    return name_of(__version__, tables, _versions(files_under(course_folder / name)))


def of_own(settings: str, release: Path, out: Path, extent: str, own_sheet: bytes | None) -> str:
    """Return a name for all that is a homework's own. `settings` is from `of_settings`."""
    builds = [digest_of_bytes(path.read_bytes()) for path in record_paths(release)[-1:]]
    copies = _versions(copies_beside(out))
    return name_of(settings, builds, extent, digest_of_bytes(own_sheet or b""), copies)


def _versions(paths: Iterable[Path]) -> list[object]:
    return [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]


def of_students(class_lists: Iterable[str], elsewhere: Elsewhere) -> str:
    """Return a name for who is who. `class_lists` are the names of all that the course has."""
    said = [elsewhere.identities, elsewhere.leavers, elsewhere.replies]
    return name_of(sorted(class_lists), repr(said))


def of_days(earlier: Sequence[Earlier], lines: Sequence[Line]) -> str:
    """Return a name for all in the earlier homeworks that can change a total in these lines."""
    late = [line for line in lines if line.days]
    if not late:
        return ""
    ids = _ids_in(line.person for line in late)
    parts: list[object] = []
    for homework in earlier:
        parts.append([homework.assignment, homework.students is None])
        parts.append([homework.has_a_download, homework.apart])
        there = _ids_in(work.person for work in homework.students or ())
        # One who has no work there under these ids may be anybody who was late there.
        has_a_newcomer = any(there.isdisjoint(_ids_in([line.person])) for line in late)
        for work in homework.students or ():
            may_be_theirs = has_a_newcomer or not work.is_listed
            has_spent = work.days or work.is_in_doubt
            if (may_be_theirs and has_spent) or not ids.isdisjoint(_ids_in([work.person])):
                parts.append(repr(work))
    return name_of(parts)


def _ids_in(persons: Iterable[Person]) -> set[str]:
    return {id.value.casefold() for person in persons for id in person.ids}
