"""`gpikit merge`: the facts of other copies of the ledger are added to this one's."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..common.errors import KitError
from ..course.assignments.file_names import question_files
from ..course.homework import Homework
from ..course.settings.reading import read_settings
from ..course.settings.schema import COURSE_FILE, TERM
from ..ledger.folder import assignment_in, assignment_of, ledger_at, other_copy
from ..ledger.storage.database import Ledger
from ..ledger.storage.facts import OWN_SHEET
from ..term.folders import graded_in
from .sheets import take_in_own_sheet
from .summary import Place, Summary
from .update import held
from .writing import write

LAST_MERGED = "last merged"  # the topic of a ledger's note


def ledgers_in(paths: Sequence[Path], only: str | None) -> dict[str, list[Path]]:
    """Return the ledgers that these paths mean, by homework. A course folder means all in it."""
    found: dict[str, list[Path]] = defaultdict(list)
    for path in paths:
        graded = graded_in(path) if path.is_dir() and not assignment_in(path) else {}
        if only in graded:
            graded = {only: graded[only]}
        for name, folders in graded.items():
            found[only or name] += [ledger_at(path / folder) for folder in folders]
        if not graded:
            file = ledger_at(path)
            found[only or assignment_of(file)].append(file)
    return dict(found)


def merge(place: Place, files: Sequence[Path]) -> tuple[int, Summary]:
    """Add the steps of other ledgers, and return how many were new. Those are not changed."""
    with contextlib.ExitStack() as stack:
        homework = place.homework
        update = stack.enter_context(held(place, create=True))
        ledger = update.ledger
        others = [stack.enter_context(other_copy(file, homework)) for file in files]
        own_sheet = take_in_own_sheet(update)
        before = {step.id for step in ledger.log.steps}
        with ledger.transaction():
            if not ledger.format:
                ledger.create(homework.name, homework.secret)
            for file, other in zip(files, others, strict=True):
                if other.course_id != ledger.course_id:
                    raise KitError(f"{file} is another course's: it was made with another secret.")
                if file.resolve() != ledger.path.resolve():
                    ledger.absorb(other)
            new = [step for step in ledger.log.steps if step.id not in before]
            if new:
                ledger.set_note(LAST_MERGED, ledger.log.steps[-1].id)
        update.take_in_keys()
        update.summary.notes += _on_other_files(files, place)
        theirs = [file.with_name(OWN_SHEET) for file in files]
        return len(new), write(update, update.replay(), own_sheet, other_sheets=theirs)


def _on_other_files(ledgers: Sequence[Path], place: Place) -> Iterator[str]:
    """Yield a note on each copy whose settings or questions differ, as those are not merged."""
    homework = place.homework
    for ledger in ledgers:
        copies = [folder for folder in ledger.parents if (folder / COURSE_FILE).is_file()]
        for copy in copies[:1]:
            with contextlib.suppress(KitError):
                yield from _on_other_settings(copy, homework)
                yield from _on_other_questions(copy, homework)


def _on_other_settings(copy: Path, homework: Homework) -> Iterator[str]:
    ours = read_settings(homework.folder)
    theirs = read_settings(copy)
    for table in (homework.name, TERM):
        if theirs.get(table) != ours.get(table):
            yield (
                f"[{table}] differs in {copy / COURSE_FILE}, and yours counts. Copy "
                "any extension or other change from it by hand."
            )


def _on_other_questions(copy: Path, homework: Homework) -> Iterator[str]:
    ours = {
        path.name: path.read_bytes() for path in question_files(homework.folder / homework.name)
    }
    for path in question_files(copy / homework.name):
        if path.suffix.lower() == ".md" and path.read_bytes() != ours.get(path.name):
            yield f"{path} is not as in this folder. For its rubric and points, copy it by hand."


def was_just_merged(ledger: Ledger) -> bool:
    """Return whether no step has been made here since a merge brought some."""
    return bool(ledger.log.steps) and ledger.note(LAST_MERGED) == ledger.log.steps[-1].id
