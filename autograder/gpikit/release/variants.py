"""`gpikit variants`: a problem, a handout and two sheets for each student."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from ..common.errors import KitError
from ..common.files import Files, folder_name, locked, zipped
from ..common.processes import in_parallel
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson
from ..course.variants.class_table import SPARE
from ..course.variants.store import Filed, Store, Variant, draw_variant
from ..lms.people import Person
from .handout import (
    PROBLEM_FILES,
    in_a_folder,
    own_files,
    support_files,
    write_handout,
)
from .leaks import LeakSearch
from .public_data import PUBLIC_DATA_FILE
from .sheets import write_sheets

# What to do for a student who already has a variant.
Wish = Literal["keep", "refresh", "redraw"]


class Issued(StrEnum):
    """What was done for one student."""

    NEW = "new"
    REFRESHED = "refreshed"  # the same problem, in a handout that was written again
    KEPT = "kept"
    STALE = "stale"  # kept, though its handout would be written otherwise now
    RESIZED = "resized"  # kept, though problems now have another size or another source


class Support(NamedTuple):
    """The files beside the notebook, and their zip."""

    files: dict[str, bytes]
    archive: bytes


@dataclass
class Issuer:
    """Gives one student after another a variant, and makes what they share only once."""

    homework: Homework
    supports: dict[tuple[int, ...], Support] = field(default_factory=dict)  # by a problem's size

    @cached_property
    def leaks(self) -> LeakSearch:
        """Return the search that every handout must pass."""
        return LeakSearch(self.homework)

    def __call__(self, job: tuple[Person, Wish]) -> Issued:
        """Give one person a variant and a handout, as far as the wish asks for new ones."""
        person, wish = job
        store = Store(self.homework)
        old = _stored_variant(store, person.id)
        variant = self._variant_for(person.id, old, wish)
        is_new = variant is not old

        lesson = Lesson(self.homework, variant)
        own = own_files(lesson, store)
        support = self.support(lesson)
        files = support.files | own
        folder = self.homework.release / "variants" / folder_name(person.id)
        zip_path = folder.with_name(f"{folder.name}.zip")
        if old and wish == "keep" and zipfile.is_zipfile(zip_path) and folder.exists():
            return self._state_of(old, zip_path, files)

        self.leaks.refuse_leaks(own)
        if is_new:
            if old:
                store.keep(old)
            # The problem is stored before its handout exists, so that no handout can be ungradable.
            store.write(store.path_of(person.id), variant)
        if person.name or is_new or wish == "keep":  # or the sheet would lose its name
            write_sheets(self.homework, variant, person.name)
        archive = zipped(in_a_folder(self.homework, own), support.archive)
        write_handout(folder, files, archive, store.staff / "set-aside")
        return Issued.NEW if is_new else Issued.REFRESHED

    def _variant_for(self, student: str, old: Variant | None, wish: Wish) -> Variant:
        if old is None:
            return draw_variant(self.homework, student)
        if wish == "redraw":
            return draw_variant(self.homework, student, old.issue + 1)
        return old

    def _state_of(self, kept: Variant, zip_path: Path, files: Files) -> Issued:
        """Return how a variant that is kept differs from what would be issued now."""
        is_instructors = bool(kept.problem.about)
        if is_instructors != bool(self.homework.assignment.own_problem):
            return Issued.RESIZED
        if not is_instructors and kept.problem.size != self.homework.size:
            return Issued.RESIZED
        return Issued.KEPT if _holds(self.homework, zip_path, files) else Issued.STALE

    def support(self, lesson: Lesson) -> Support:
        """Return the files beside this lesson's notebook."""
        size = tuple(lesson.variant.problem.size.values())
        if size not in self.supports:
            files = support_files(lesson)
            self.leaks.refuse_leaks(files)
            self.supports[size] = Support(files, zipped(in_a_folder(self.homework, files)))
        return self.supports[size]


def _stored_variant(store: Store, student: str) -> Variant | None:
    path = store.path_of(student)
    if not path.exists():
        return None
    variant = store.read(path)
    if variant.student != student:
        raise KitError(
            f"The ids {student} and {variant.student} differ only in case. Spell it as before."
        )
    return variant


def _holds(homework: Homework, zip_path: Path, files: Files) -> bool:
    """Return whether the zip has all of these files, by their checksums."""
    try:
        with zipfile.ZipFile(zip_path) as archive:
            checksums = {entry.filename: entry.CRC for entry in archive.infolist()}
    except (OSError, zipfile.BadZipFile):
        return False
    for name, data in in_a_folder(homework, files).items():
        if checksums.get(name) != zlib.crc32(data):
            return False
    return True


def stale_handouts(homework: Homework, store: Store, handout: Files) -> int:
    """Return how many of the separate zips differ from what would be written now."""
    common = {name: data for name, data in handout.items() if not name.startswith(PROBLEM_FILES)}
    count = 0
    for path in store.variant_files():
        lesson = Lesson(homework, store.read(path))
        files = common | own_files(lesson, store)
        if lesson.variant.problem.size != store.shared.problem.size:
            del files[PUBLIC_DATA_FILE]  # it differs with the size
        if not _holds(homework, homework.release / "variants" / f"{path.stem}.zip", files):
            count += 1
    return count


def issue_variants(
    homework: Homework,
    persons: Sequence[Person],
    wish: Wish,
    jobs: int,
    progress: Callable[[Iterator[str], int], Iterator[str]],
) -> tuple[list[str], list[str]]:
    """Give each person a variant. Return what was done for each, and any warnings."""
    with locked(homework.folder):
        store = Store(homework)
        persons = _under_filed_ids(persons, store)
        lesson = Lesson(homework, store.shared)
        if not lesson.has_problem:
            raise KitError(f"{homework.name} has no problem to vary. Give it a problem.py.")
        issuer = Issuer(homework)
        issuer.support(lesson)  # once, before processes are forked
        work = [(person, wish) for person in persons]
        done = list(progress(in_parallel(issuer, work, jobs), len(work)))
        store.add_aliases(_by_any_name(persons))
        warnings = list(_warnings(homework, done))
    return [Issued.KEPT if what == Issued.RESIZED else what for what in done], warnings


def _warnings(homework: Homework, done: Sequence[str]) -> Iterator[str]:
    store = Store(homework)  # read again, as it now has the new variants
    yield from _clashes(list(store.filed.values()))
    if Issued.STALE in done:
        yield "A stale handout predates a change of settings. --refresh writes it again."
    if Issued.RESIZED in done:
        yield "Variants of another size or problem were kept. --replace draws them again."


def _under_filed_ids(persons: Sequence[Person], store: Store) -> list[Person]:
    """Return the persons under the ids of their stored variants.

    So a student keeps their variant, whichever column a later roster leads with.
    """
    by_id = {filed.student.casefold(): filed.student for filed in store.filed.values()}
    by_email = {alias: id for alias, id in store.aliases.items() if "@" in alias}
    renamed = []
    for person in persons:
        id = _filed_id(person, by_id, by_email)
        if id != person.id:
            person = Person.plain(id, person.id, *person.aliases, name=person.name)
        renamed.append(person)
    if len({person.id for person in renamed}) < len(renamed):
        raise KitError("Two rows of the roster lead to one stored variant. Check their ids.")
    return renamed


def _filed_id(person: Person, by_id: dict[str, str], by_email: dict[str, str]) -> str:
    filed = by_id.get(person.id.casefold())
    if filed:
        return filed
    for alias in (person.id, *person.aliases):
        filed = by_email.get(alias.casefold())
        if filed:
            return filed
    return person.id


def _by_any_name(persons: Sequence[Person]) -> dict[str, str]:
    """Return each id under every name that only one person has, in lower case."""
    owners = defaultdict(set)
    for person in persons:
        for alias in (*person.aliases, person.name):
            if alias:
                owners[alias.casefold()].add(person.id)
    ids = {}
    for alias in sorted(owners):
        if len(owners[alias]) == 1:
            ids[alias] = owners[alias].pop()
    for person in persons:
        ids[person.id.casefold()] = person.id
    return ids


def _clashes(variants: Sequence[Filed | Variant]) -> Iterator[str]:
    """Yield a warning for each group of students whose first telltale is the same."""
    owners: dict[tuple[str, str], set[str]] = defaultdict(set)
    for variant in variants:
        if variant.telltales:
            name, value = next(iter(variant.telltales.items()))
            owners[name, str(value)].add(variant.student or "the shared problem")
    if len(owners) == 1 and len(variants) > 2:
        yield "All have the same numbers from problem.py, as it draws nothing from rng."
        return
    for (name, _), sharing in owners.items():
        students = sorted(student for student in sharing if not student.startswith(SPARE))
        if len(students) > 1:
            yield f"{' and '.join(students)} have the same {name}. Reissue one of them."
