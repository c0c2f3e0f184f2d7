"""Merging a sheet of marks into the ledger. It erases nothing unless it says so.

The kit writes a `work` cell into each row, which says what the row showed and on which answer. So a
row that nobody touched is passed over, however old the copy, and an edit is known to be one.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ..common.errors import KitError
from ..common.pages import shown
from ..common.tables import Row, Table, cell, key, number_in, read_table
from .facts import ADJUSTMENT, Mark
from .marks import Entry, Given, entry_of, heads_of
from .standing import Class, Standing, plain

FILE = "marks.csv"
ERASE = "erase"
MAX_ADJUSTMENT, MAX_COMMENT = 100_000, 20_000
TOKEN = re.compile(r"w(\w*)\.(\w+)\.(\d+)\.(\w{4})(\w{6})")


def _check(text: str, digits: int) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"[:digits]


def _looks(mark: float | None, comment: str) -> str:
    return _check(f"{shown(mark)} {' '.join(comment.split())}", 6)


class Token(NamedTuple):
    attempt: str
    on: str
    base: int
    question: str  # these two are checksums
    looks: str

    def __str__(self) -> str:
        return f"w{self.attempt}.{self.on}.{self.base}.{self.question}{self.looks}"


def offered(entry: Entry) -> float | None:
    """A mark that waits is left out of the sheet, so that typing it again confirms it."""
    return None if entry.waits else entry.mark


def token_for(standing: Standing, question: str, entry: Entry, on: str) -> Token:
    attempt = standing.attempt.key if standing.attempt else ""
    return Token(
        attempt, on, entry.newest, _check(question, 4), _looks(offered(entry), entry.comment)
    )


@dataclass
class Line:
    """One row of a sheet, as it was typed."""

    number: int
    name: str
    question: str
    text: str  # of the mark
    comment: str
    out_of: float | None
    by: str
    items: tuple[int, ...]
    at: str
    token: Token | None

    @property
    def mark(self) -> float | None:
        number = number_in(self.text.replace("\u2212", "-"))
        return number and round(number, 2)

    @property
    def is_edited(self) -> bool:
        if not self.text and not self.comment:
            return False
        same = self.token and self.token.looks == _looks(self.mark, self.comment)
        return not same or bool(self.at) or (self.mark is None and bool(self.text))


def _is_header(row: Row, _: list[Row]) -> bool:
    return {"student", "question", "mark"} <= set(map(key, row))


def read_sheet(path: Path) -> tuple[Table, list[Line]]:
    table = read_table(path, _is_header, "the columns student, question and mark")
    titles = ("student", "question", "mark", "comment", "out_of", "marker", "rubric", "at", "work")
    columns, lines = [table.column(title) for title in titles], []
    for number, row in table.body():
        name, question, text, comment, out_of, by, items, at, work = (cell(row, c) for c in columns)
        question, comment = question.lower(), re.sub(r"^'(?=\s*[=+@-])", "", comment)
        match = TOKEN.fullmatch(work)
        if text.isdigit() and comment.isdigit() and not match:
            raise table.complaint(
                number, "the comment is a number. Did a decimal comma split the mark?"
            )
        if (work and not match) or any(extra.strip() for extra in row[len(table.header) :]):
            raise table.complaint(number, "it has more cells than it should. Is a comma unquoted?")
        if len(comment) > MAX_COMMENT:
            raise table.complaint(number, f"the comment is over {MAX_COMMENT:,} characters.")
        token = Token(match[1], match[2], int(match[3]), match[4], match[5]) if match else None
        if token and token.question != _check(question, 4):
            token = None  # the row was copied from another question's
        rubric = tuple(map(int, re.findall(r"\d{1,3}", items)))
        lines.append(
            Line(number, name, question, text, comment, number_in(out_of), by, rubric, at, token)
        )
    return table, lines


class Merge:
    def __init__(self, course: Class, table: Table, sheet: str) -> None:
        self.course, self.table, self.sheet = course, table, sheet
        self.points = {question.id: question.points for question in course.homework.questions}
        self.in_bank = {question.id for question in course.homework.assignment.questions}
        self.added = 0
        self.outdated: list[str] = []  # rows of an older copy
        self.unset: list[str] = []

    def owners(self, line: Line) -> list[Standing]:
        """Whom a row is about."""
        course, named = self.course, self.course.called(line.name)
        before = course.shown_as.get(plain(line.name), set())
        if line.token and line.token.attempt:
            if not any(line.token.attempt in keys for keys in (before, course.all_attempts)):
                problem = "its work cell is from another grades folder. Is this the right sheet?"
                raise self.table.complaint(line.number, problem)
            owners = course.holders(line.token.attempt)
            if own := [standing for standing in named if standing in owners]:
                return own
            if named and line.token.attempt not in before:
                problem = (
                    f"its work cell is not {line.name}'s. Was the row copied? Empty that cell."
                )
                raise self.table.complaint(line.number, problem)
            return owners
        if re.fullmatch(r"\d([.,]\d+)?[Ee]\+\d+", line.name):
            raise self.table.complaint(
                line.number, f"a spreadsheet has rounded the id to {line.name}."
            )
        if not named and not before:
            raise self.table.complaint(line.number, f'there is no student "{line.name}".')
        former = [
            s for k in sorted(before) if not {*named} & {*(own := course.about(k))} for s in own
        ]
        everyone = list(dict.fromkeys(named + former))
        if len({standing.attempt or standing for standing in everyone}) > 1:
            either = " or ".join(str(standing.student) for standing in everyone)
            problem = f'"{line.name}" could be {either}. Use their row in {FILE}, or their email.'
            raise self.table.complaint(line.number, problem)
        return named or course.holders(min(before))

    def run(self, lines: list[Line]) -> None:
        # A row that is typed under a sheet's own row for that answer is based on the same marks.
        tokens = {(plain(line.name), line.question): line.token for line in lines if line.token}
        filled: dict[object, Line] = {}
        for line in lines:
            if not line.is_edited and line.token and line.text:
                self._untouched(line)
            if not line.is_edited or not self._is_set(line):
                continue
            if not line.token and line.question != ADJUSTMENT:
                line = replace(line, token=tokens.get((plain(line.name), line.question)))
            for standing in self.owners(line)[: None if line.question == ADJUSTMENT else 1]:
                on = self._answer(standing, line)
                earlier = filled.setdefault((standing, line.question, on), line)
                if (earlier.text, earlier.comment) != (line.text, line.comment):
                    problem = f"{standing.id} has {line.question} in row {earlier.number} too."
                    raise self.table.complaint(line.number, problem)
                for mark in self._news(standing, line, on):
                    self.course.note(self.course.ledger.add(mark))
                    self.added += 1

    def _untouched(self, line: Line) -> None:
        """Its student may have been changed, or its mark changed back in a sheet left open."""
        assert line.token
        for standing in self.owners(line)[:1] if line.token.attempt else ():
            for head in heads_of(standing.given[line.question]):
                later = head.id > line.token.base == head.mark.base
                if (
                    later
                    and head.mark.sheet == self.sheet
                    and head.mark.on == line.token.on
                    and head.mark.mark != line.mark
                ):
                    self._pass_over(line, standing)

    def _pass_over(self, line: Line, standing: Standing) -> None:
        self.outdated.append(f"{self.sheet}, row {line.number} ({standing.id}, {line.question})")

    def _is_set(self, line: Line) -> bool:
        """Whether the question counts in this course. Raises KitError for a slip in the row."""
        if line.question != ADJUSTMENT and line.question not in self.in_bank:
            raise self.table.complaint(line.number, f'there is no question "{line.question}".')
        if line.question in self.in_bank and line.question not in self.points:
            if not line.token and self.sheet != FILE:
                raise self.table.complaint(
                    line.number, f"this course does not set {line.question}."
                )
            self.unset.append(f"{self.sheet}, row {line.number} ({line.question})")
            return False  # its marks wait in the sheet
        most = self.points.get(line.question, MAX_ADJUSTMENT)
        least = -most if line.question == ADJUSTMENT else 0
        if line.text and line.text.lower() != ERASE:
            if line.mark is None or not least <= line.mark <= most:
                wanted = "a number" if least else f"a mark from 0 to {most:g}"
                raise self.table.complaint(line.number, f'"{line.text}" is not {wanted}.')
            if not least and line.out_of not in (None, most):
                problem = f"the mark is out of {line.out_of:g}, but {line.question} is now worth "
                raise self.table.complaint(line.number, f"{problem}{most:g}. Change both cells.")
        return True

    def _answer(self, standing: Standing, line: Line) -> str:
        if line.token:
            return line.token.on
        if line.question != ADJUSTMENT:
            return standing.on(line.question)[0]
        # A student may have several. One with the same comment is the same one, corrected.
        same = (g.mark.on for g in standing.given[ADJUSTMENT] if g.mark.comment == line.comment)
        return next(same, _check(line.comment, 8))

    def _news(self, standing: Standing, line: Line, on: str) -> Iterator[Mark]:
        """The mark that a row adds, if the ledger does not hold it already."""
        everything = standing.given[line.question]
        current = standing.on(line.question) if line.question != ADJUSTMENT else ()
        answer = current if on in current else (on,)
        own = [given for given in everything if given.mark.on in answer]
        heads, base = heads_of(own), line.token.base if line.token else 0
        known = [given for given in own if given.id <= base] if line.token else own
        was = entry_of(known, answer)
        erases = line.text.lower() == ERASE
        mark = None if erases else line.mark if line.text else was.mark
        comment = line.comment or was.comment
        # The marking page states the whole row. In a spreadsheet, an old comment is left over.
        if comment.lower() == ERASE or (erases and not line.at):
            comment = ""

        def says_so(given: Given) -> bool:
            theirs = given.mark
            if theirs.erases != erases or (line.at and theirs.items != line.items):
                return False
            if line.token:
                return (theirs.mark, theirs.comment) == (mark, comment)
            return line.mark in (None, theirs.mark) and line.comment in ("", theirs.comment)

        if line.token:
            repeats = [
                g for g in own if g.mark.base == base and g.mark.at == line.at and says_so(g)
            ]
        else:
            # It cannot say what it is based on, so any earlier mark may be what it repeats.
            repeats = [
                g for g in (own if line.question == ADJUSTMENT else everything) if says_so(g)
            ]
        ours = [given for given in heads if self._same_hand(given.mark, line)]
        if repeats or any(line.at < given.mark.at for given in ours if line.at):
            if not any(given in heads_of(everything) for given in repeats):
                self._pass_over(line, standing)
            return
        # Only a new mark can differ from another. A comment goes with the mark that stands.
        seen = [g for g in heads if g in ours or g.id <= base or not (line.token or line.text)]
        agreeing = [g for g in heads if not line.token and g.mark.mark in (mark, None)]
        attempt = (line.token and line.token.attempt) or (standing.attempt and standing.attempt.key)
        personal = standing.person and (line.question == ADJUSTMENT or not attempt)
        yield Mark(
            "" if personal else attempt or "",
            standing.person if personal else None,
            line.question,
            on,
            mark,
            comment,
            self.points.get(line.question, 0)
            if line.text or not was.heads
            else was.heads[0].mark.out_of,
            line.by,
            self.sheet,
            line.items if line.at or mark != was.mark else tuple(was.items),
            line.at,
            erases,
            base,
            tuple(given.id for given in seen + agreeing),
        )

    def _same_hand(self, earlier: Mark, line: Line) -> bool:
        """Whether a row corrects its own marker's earlier mark, and so is no conflict."""
        if line.by or earlier.by:
            return line.by.casefold() == earlier.by.casefold()
        # Anyone's copy may be saved as the kit's own sheet. A typed row is no copy.
        return earlier.sheet == self.sheet and (self.sheet != FILE or not line.token)


def merge_sheet(course: Class, path: Path, name: str) -> Merge:
    if path.is_symlink() and not path.exists():
        raise KitError(f"{path} is a link to {path.readlink()}, which is not there.")
    table, lines = read_sheet(path)
    merge = Merge(course, table, name)
    merge.run(lines)
    return merge
