"""What every command on a grades folder does: merge its sheet, and write all that is derived."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.files import write_whole
from ..course.homework import Homework
from ..ledger import sheets
from ..ledger.database import Ledger
from ..ledger.facts import Names
from ..ledger.grades_folder import opened
from ..ledger.standing import Class, plain
from ..reports.grades_table import changes_since
from ..reports.marks_sheet import marks_sheet
from ..reports.publish import not_graded, publish


@dataclass
class Summary:
    statuses: Counter[str] = field(default_factory=Counter)  # of what this run graded
    merged: dict[str, int] = field(default_factory=dict)  # new marks, by sheet
    outdated: list[str] = field(default_factory=list)
    unset: list[str] = field(default_factory=list)  # rows for questions that are not set
    without_files: int = 0  # students who could not be graded again
    changes: list[str] = field(default_factory=list)
    attention: Mapping[str, list[str]] = field(default_factory=dict)
    not_graded: list[str] = field(default_factory=list)
    open_doors: list[str] = field(default_factory=list)
    to_mark: int = 0


class Update:
    def __init__(self, homework: Homework, out: Path, ledger: Ledger) -> None:
        self.homework, self.out, self.ledger = homework, out, ledger
        self.summary, self.sheet = Summary(), out / sheets.FILE
        self.merged: bytes | None = None  # what the folder's own sheet held

    def course(self) -> Class:
        return Class(self.homework, self.ledger)

    def _sheet_now(self) -> bytes | None:
        return self.sheet.read_bytes() if self.sheet.exists() else None

    def merge_sheets(self, others: Sequence[Path] = ()) -> None:
        """If any has a slip in it, nothing is recorded."""
        now, paths = self._sheet_now(), {}
        if now != self.merged or (now is None and self.sheet.is_symlink()):
            paths[sheets.FILE] = self.sheet
        for path in others:
            if path.resolve() != self.sheet.resolve():
                paths[f"./{path}" if str(path) == sheets.FILE else str(path)] = path
        if not paths:
            return
        with self.ledger.transaction(" ".join(["marks", *paths])):
            course = self.course()
            for name, path in paths.items():
                merge = sheets.merge_sheet(course, path, name)
                self.summary.outdated += merge.outdated
                self.summary.unset += merge.unset
                if merge.added or path is not self.sheet:
                    self.summary.merged[name] = merge.added
                    self.ledger.keep(path.read_bytes())
        self.merged = now

    def publish(self, graded: Collection[str] = ()) -> Summary:
        self.merge_sheets()  # someone may have saved it meanwhile
        course, summary = self.course(), self.summary
        pairs = [(s.id, attempt.key) for s in course.standings for attempt in s.attempts]
        if new := [(id, key) for id, key in pairs if key not in course.shown_as.get(plain(id), ())]:
            with self.ledger.transaction():
                self.ledger.add(Names(tuple(new)))
        attempts = (course.attempts[key] for key in graded if key in course.attempts)
        summary.statuses = Counter(attempt.verdict.status for attempt in attempts if attempt.owners)
        summary.changes = changes_since(self.out, course)
        summary.attention, summary.not_graded = course.attention(), not_graded(course)
        marked = {
            standing.attempt: standing for standing in course.standings if standing.verdict.scored
        }
        summary.to_mark = sum(len(standing.unmarked) for standing in marked.values())
        sheet = marks_sheet(course, self.sheet)
        # A sheet that was saved a moment ago is left for the next command to merge.
        if self.merged == self._sheet_now() != sheet:
            write_whole(self.sheet.resolve(), sheet)
        publish(course, self.out, summary.attention)
        return summary


@contextlib.contextmanager
def updating(homework: Homework, out: Path, others: Sequence[Path] = ()) -> Iterator[Update]:
    """The sheets are merged first, under the ids that they were written with."""
    with opened(out, homework) as ledger:
        update = Update(homework, out, ledger)
        update.merge_sheets(others)
        yield update
        update.publish()
