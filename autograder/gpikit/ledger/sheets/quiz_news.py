"""What a sheet of quiz marks adds to the ledger.

A sheet corrects what it said itself. Beside another sheet's mark it only stands, since nothing
says which of the two is the later, unless a person does. A file of the same name in another copy
of the course folder is another sheet, so the caller says which marks came from this very one.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ..facts import QuizMark, named
from ..grades import Grades
from ..quiz import unreplaced
from ..standing import Standing
from .quiz_rows import QuizRow


@dataclass
class QuizNews:
    marks: list[QuizMark] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)  # rows that fit no one student, and why


@dataclass(frozen=True)
class QuizSheet:
    name: str
    rows: Sequence[QuizRow]
    said_before: Collection[str]  # the ids of the marks that this copy has taken from it
    is_latest: bool  # it settles conflicts, and its new marks replace those of other sheets
    login: str


class UnplacedError(Exception):
    """It is not certain whose mark a row gives, or which mark it erases."""


def quiz_news(sheet: QuizSheet, grades: Grades) -> QuizNews:
    """Return the facts that this sheet adds."""
    news = QuizNews()
    by_student: dict[Standing, list[QuizRow]] = defaultdict(list)
    for row in sheet.rows:
        if row.is_pending:
            news.unplaced.append(f"row {row.number}: this attempt of {row.name} has no grade yet")
            continue
        try:
            standing = _whose(row, grades)
            _require_something_to_erase(row, standing, sheet)
            by_student[standing].append(row)
        except UnplacedError as error:
            news.unplaced.append(f"row {row.number}: {error}")
    for standing, own_rows in by_student.items():
        news.marks += _news_on(standing, own_rows, sheet)
    return news


def _whose(row: QuizRow, grades: Grades) -> Standing:
    who = row.student or row.name
    if row.person:
        students, doubt = grades.register.find(row.person)
        if doubt:
            raise UnplacedError(doubt)
        found = [grades.by_student[student] for student in students]
        for id in row.person.ids:
            found = found or grades.now_called(id.value)  # a file may be named by it
    else:
        found = grades.called(row.student)
    if not found:
        raise UnplacedError(f"no roster or submission has {who}")
    if len(found) > 1:
        raise UnplacedError(f"{who} could be {' or '.join(standing.id for standing in found)}")
    (standing,) = found
    # A column that was sorted by itself would give everyone another's mark.
    if row.student and not standing.student.answers_to(row.name):
        raise UnplacedError(f"{who} is {standing.name}, and not {row.name}")
    if any(attempt.doubt for attempt in standing.attempts) and not standing.student.listed:
        raise UnplacedError(f"it is still in doubt who {who} is")
    return standing


def _require_something_to_erase(row: QuizRow, standing: Standing, sheet: QuizSheet) -> None:
    if row.word != "erase" or sheet.is_latest:
        return
    if standing.quiz.marks and not _from_this_sheet(standing, sheet):
        raise UnplacedError("the mark is another sheet's. To erase it, add --latest")


def _from_this_sheet(standing: Standing, sheet: QuizSheet) -> list[QuizMark]:
    return [mark for mark in standing.quiz_marks if mark.id in sheet.said_before]


def _news_on(standing: Standing, rows: Sequence[QuizRow], sheet: QuizSheet) -> list[QuizMark]:
    replaced = unreplaced(_from_this_sheet(standing, sheet))
    marks = _marks_of(standing, rows, sheet, replaced)
    is_edited = {mark.says for mark in marks} != {mark.says for mark in replaced}
    # The latest sheet may be an old one, passed again to settle one conflict. Its other rows must
    # not undo an appeal. Nor does `absent` ever undo a make-up.
    is_absent = all(row.word == "absent" for row in rows)
    if sheet.is_latest and not is_absent and (is_edited or standing.quiz.rivals):
        return _marks_of(standing, rows, sheet, standing.quiz_heads)
    return marks if is_edited else []


def _marks_of(
    standing: Standing, rows: Sequence[QuizRow], sheet: QuizSheet, replaced: Sequence[QuizMark]
) -> list[QuizMark]:
    # All earlier ones are named, so that undoing one in the middle brings none of them back.
    replaces = set()
    for earlier in replaced:
        replaces |= {earlier.id, *earlier.replaces}
    marks = {}
    for row in rows:
        mark = QuizMark(
            person=standing.student.person,
            word=row.word,
            mark=row.mark,
            out_of=row.out_of,
            sheet=sheet.name,
            login=sheet.login,
            replaces=tuple(sorted(replaces)),
        )
        marks[mark.says] = named(mark)
    return list(marks.values())
