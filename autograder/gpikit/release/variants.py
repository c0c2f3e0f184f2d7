"""`gpikit variants`: a problem, a handout and two sheets for each student."""

import contextlib
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..common.errors import KitError
from ..common.files import Files, folder_name, locked, write_whole, zipped
from ..common.markup import rendered
from ..common.pages import page
from ..common.processes import in_parallel
from ..course.class_table import SPARE
from ..course.homework import Homework
from ..course.lesson import Lesson
from ..course.problems import Filed, Store, Variant, draw_variant
from ..lms.people import Person
from .handout import PROBLEM_FILES, in_a_folder, own_files, support_files, write_handout
from .leaks import LeakSearch

# What to do for a student who already has a variant.
Wish = Literal["keep", "refresh", "redraw"]


@dataclass
class Issuer:
    homework: Homework
    # The files beside the notebook, and their zip, by the problem's size.
    supports: dict[tuple[int, ...], tuple[dict[str, bytes], bytes]] = field(default_factory=dict)

    @cached_property
    def leaks(self) -> LeakSearch:
        return LeakSearch(self.homework)

    def __call__(self, job: tuple[Person, Wish]) -> str:
        """Says what was done: new, refreshed or kept. Stale and resized ones are kept too."""
        person, wish = job
        student = person.id
        store = Store(self.homework)
        path = store.path_of(student)
        old = store.read(path) if path.exists() else None
        if old and old.student != student:
            raise KitError(
                f"The ids {student} and {old.student} differ only in case. Spell it as before."
            )
        variant = old if old and wish != "redraw" else self._drawn(student, old)
        lesson = Lesson(self.homework, variant)
        own, (support, support_zip) = own_files(lesson, store), self.support(lesson)
        folder = self.homework.release / "variants" / folder_name(student)
        zip_path = folder.with_name(f"{folder.name}.zip")
        if old and wish == "keep" and zipfile.is_zipfile(zip_path) and folder.exists():
            is_own = bool(self.homework.assignment.own_problem)
            if is_own != bool(old.problem.about) or not (
                is_own or old.problem.size == self.homework.size
            ):
                return "resized"
            return "kept" if _holds(self.homework, zip_path, support | own) else "stale"
        self.leaks.refuse_leaks(own)
        if old and variant is not old:
            store.keep(old)
        if variant is not old:
            # The problem is stored before its handout exists, so that no handout can be ungradable.
            store.write(path, variant)
        if person.name or variant is not old or wish == "keep":  # or the sheet would lose its name
            self._write_sheets(variant, person.name)
        archive = zipped(in_a_folder(self.homework, own), support_zip)
        write_handout(folder, support | own, archive, store.staff / "set-aside")
        return "refreshed" if variant is old else "new"

    def _drawn(self, student: str, old: Variant | None) -> Variant:
        return draw_variant(self.homework, student, old.issue + 1 if old else 1)

    def support(self, lesson: Lesson) -> tuple[dict[str, bytes], bytes]:
        size = tuple(lesson.variant.problem.size.values())
        if size not in self.supports:
            files = support_files(lesson)
            self.leaks.refuse_leaks(files)
            self.supports[size] = files, zipped(in_a_folder(self.homework, files))
        return self.supports[size]

    def _write_sheets(self, variant: Variant, owner: str) -> None:
        assignment, problem = self.homework.assignment, variant.problem
        file = assignment.kits_problem or assignment.own_problem
        if file is None or not file.has("sheets"):
            return
        about = [problem.about] if file.has("adopt") else []
        for kind, text in file.ask("sheets", problem.numbers, *about).items():
            html = page(
                "sheet",
                title=f"{assignment.title}: {kind}",
                variant=variant,
                name=owner,
                body=rendered(text),
            )
            name = f"{folder_name(variant.student)}-{kind}.html"
            write_whole(self.homework.release / "staff" / "sheets" / name, html)


def _holds(homework: Homework, zip_path: Path, files: Files) -> bool:
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(zip_path) as archive:
        sums = {entry.filename: entry.CRC for entry in archive.infolist()}
        return all(sums.get(n) == zlib.crc32(d) for n, d in in_a_folder(homework, files).items())
    return False


def stale_handouts(homework: Homework, store: Store, handout: Files) -> int:
    """How many of the separate zips differ from what would be written now."""
    common = {n: d for n, d in handout.items() if not n.startswith(PROBLEM_FILES)}
    count = 0
    for path in store.variant_files():
        lesson = Lesson(homework, store.read(path))
        files = common | own_files(lesson, store)
        if lesson.variant.problem.size != store.shared.problem.size:
            del files["coursekit/checks.json"]
        count += not _holds(homework, homework.release / "variants" / f"{path.stem}.zip", files)
    return count


def issue_variants(
    homework: Homework,
    persons: Sequence[Person],
    wish: Wish,
    jobs: int,
    progress: Callable[[Iterator[str], int], Iterator[str]],
) -> tuple[list[str], list[str]]:
    """What was done for each person, and warnings, such as of a clash in the class."""
    with locked(homework.folder):
        store = Store(homework)
        # A student keeps their variant, whichever column a later roster leads with.
        filed = {variant.student.casefold(): variant.student for variant in store.filed.values()}
        known = {alias: id for alias, id in store.aliases.items() if "@" in alias}
        persons = [_as_filed(person, filed, known) for person in persons]
        if len({person.id for person in persons}) < len(persons):
            raise KitError("Two rows of the roster lead to one stored variant. Check their ids.")
        work = [(person, wish) for person in persons]
        issuer = Issuer(homework)
        if not (lesson := Lesson(homework, store.shared)).has_problem:
            raise KitError(f"{homework.name} has no problem to vary. Give it a problem.py.")
        issuer.support(lesson)  # once, before processes are forked
        done = list(progress(in_parallel(issuer, work, jobs), len(work)))
        store.add_aliases(_by_any_name(persons))
        warnings = list(_clashes([*Store(homework).filed.values()]))
        if "stale" in done:
            warnings.append(
                "A stale handout predates a change of settings. --refresh writes it again."
            )
        if "resized" in done:
            warnings.append(
                "Variants of another size or problem were kept. --replace draws them again."
            )
        return ["kept" if what == "resized" else what for what in done], warnings


def _as_filed(person: Person, filed: dict[str, str], known: dict[str, str]) -> Person:
    emails = [alias.casefold() for alias in person.aliases if "@" in alias]
    matches = [filed.get(person.id.casefold()), *map(known.get, [person.id.casefold(), *emails])]
    id = next(filter(None, matches), person.id)
    return (
        person
        if id == person.id
        else Person.plain(id, person.id, *person.aliases, name=person.name)
    )


def _by_any_name(persons: Sequence[Person]) -> dict[str, str]:
    """Each id under every name that only one person has, in lower case."""
    pairs = {(alias.casefold(), p.id) for p in persons for alias in (*p.aliases, p.name) if alias}
    counts = Counter(alias for alias, _ in pairs)
    unique = {alias: id for alias, id in sorted(pairs) if counts[alias] == 1}
    return unique | {person.id.casefold(): person.id for person in persons}


def _clashes(variants: Sequence[Filed | Variant]) -> Iterator[str]:
    owners: dict[tuple[str, str], set[str]] = defaultdict(set)
    for variant in variants:
        for name, value in list(variant.telltales.items())[:1]:
            owners[name, str(value)].add(variant.student or "the shared problem")
    if len(owners) == 1 and len(variants) > 2:
        yield "All have the same numbers from problem.py, as it draws nothing from rng."
        return
    for (name, _), students in owners.items():
        if len(students := {s for s in students if not s.startswith(SPARE)}) > 1:
            yield f"{' and '.join(sorted(students))} have the same {name}. Reissue one of them."
