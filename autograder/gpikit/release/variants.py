"""`gpikit variants`: a problem, a handout and two sheets for each student."""

import zipfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..common.errors import KitError
from ..common.files import folder_name, locked, write_whole, zipped
from ..common.markup import rendered
from ..common.pages import page
from ..common.processes import in_parallel
from ..course.homework import Homework
from ..course.lesson import Lesson, notebook_bytes
from ..course.problems import Store, Variant, draw_variant
from ..lms.people import Person
from .bundle import write_bundle
from .handout import support_files, write_handout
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
        notebook = {
            f"{self.homework.name}.ipynb": notebook_bytes(Lesson(self.homework, variant).filled({}))
        }
        folder = self.homework.release / "variants" / folder_name(student)
        zip_path = folder.with_name(f"{folder.name}.zip")
        if old and wish == "keep" and zipfile.is_zipfile(zip_path) and folder.exists():
            if old.problem.size != self.homework.size:
                return "resized"
            with zipfile.ZipFile(zip_path) as archive:
                return (
                    "kept"
                    if all(archive.read(n) == data for n, data in notebook.items())
                    else "stale"
                )
        self.leaks.refuse_leaks(notebook)
        if old and variant is not old:
            store.keep(old)
        # The problem is stored before its handout exists, so that no handout can be ungradable.
        write_whole(path, variant.to_bytes())
        support, support_zip = self.support(variant)
        self._write_sheets(variant, person.name)
        write_handout(
            folder, support | notebook, zipped(notebook, support_zip), store.staff / "set-aside"
        )
        return "refreshed" if variant is old else "new"

    def _drawn(self, student: str, old: Variant | None) -> Variant:
        return draw_variant(self.homework, student, old.issue + 1 if old else 1)

    def support(self, variant: Variant) -> tuple[dict[str, bytes], bytes]:
        size = tuple(variant.problem.size.values())
        if size not in self.supports:
            files = support_files(self.homework, variant.problem)
            self.leaks.refuse_leaks(files)
            self.supports[size] = files, zipped(files)
        return self.supports[size]

    def _write_sheets(self, variant: Variant, owner: str) -> None:
        assignment = self.homework.assignment
        for kind, text in zip(
            ("problem", "solution"), assignment.sheets(variant.problem), strict=True
        ):
            html = page(
                "sheet",
                title=f"{assignment.title}: {kind}",
                variant=variant,
                name=owner,
                body=rendered(text),
            )
            name = f"{folder_name(variant.student)}-{kind}.html"
            write_whole(self.homework.release / "staff" / "sheets" / name, html)


def issue_variants(
    homework: Homework,
    persons: Sequence[Person],
    wish: Wish,
    jobs: int,
    progress: Callable[[Iterator[str], int], Iterator[str]],
) -> tuple[list[str], list[str]]:
    """What was done for each person, and warnings, such as of a clash in the class."""
    with locked(homework.folder):
        return _issue(homework, persons, wish, jobs, progress)


def _issue(
    homework: Homework,
    persons: Sequence[Person],
    wish: Wish,
    jobs: int,
    progress: Callable[[Iterator[str], int], Iterator[str]],
) -> tuple[list[str], list[str]]:
    store = Store(homework)
    # A student keeps their variant, whichever column a later roster leads with.
    filed = {variant.student.casefold(): variant.student for variant in store.everything}
    known = {alias: id for alias, id in store.aliases.items() if "@" in alias}
    persons = [_as_filed(person, filed, known) for person in persons]
    if len({person.id for person in persons}) < len(persons):
        raise KitError(
            "Two rows of the roster lead to one student's stored variant. Check their ids."
        )
    work = [(person, wish) for person in persons]
    issuer = Issuer(homework)
    issuer.support(store.shared)  # once, before processes are forked
    done = list(progress(in_parallel(issuer, work, jobs), len(work)))
    store.add_aliases(_by_any_name(persons))
    write_bundle(homework)
    warnings = list(_clashes(Store(homework).everything))
    if "stale" in done:
        warnings.append("A stale handout predates a change of settings. --refresh writes it again.")
    if "resized" in done:
        warnings.append("Variants of another size were kept. --replace draws them again.")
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


def _clashes(variants: Sequence[Variant]) -> Iterator[str]:
    owners: dict[tuple[str, str], set[str]] = defaultdict(set)
    for variant in variants:
        for name, value in list(variant.telltales.items())[:1]:
            owners[name, str(value)].add(variant.student or "the shared problem")
    for (name, _), students in owners.items():
        if len(students) > 1:
            yield f"{' and '.join(sorted(students))} have the same {name}. Reissue one of them."
