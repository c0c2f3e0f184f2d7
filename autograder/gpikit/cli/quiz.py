"""`gpikit quiz`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .build import course_homework
from .options import (
    Grades,
    Jobs,
    Named,
    Roster,
    Unconfined,
    homework_and_grades,
    processes,
    updating,
)
from .output import print_list, progress

if TYPE_CHECKING:
    from ..workflows.set_quiz import SetQuiz


def quiz(
    assignment: Named = DEFAULT_ASSIGNMENT,
    roster: Roster = None,
    count: Annotated[
        int | None, Option(min=1, max=10_000, metavar="N", help="Numbered papers.")
    ] = None,
    make_up: Annotated[
        int | None, Option(min=1, max=99, metavar="N", help="Other numbers, for make-up N.")
    ] = None,
    student: Annotated[
        list[str] | None, Option(metavar="ID", help="A paper for this student only. Repeatable.")
    ] = None,
    marks: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Take in quiz-marks.csv or Moodle's export.")
    ] = None,
    latest: Annotated[
        bool, Option("--latest", help="These marks replace those of other sheets.")
    ] = False,
    out: Grades = None,
    jobs: Jobs = None,
    unconfined: Unconfined = False,
) -> None:
    """Set a short supervised quiz, for paper, Moodle and Canvas, or take in its marks."""
    from ..workflows.set_quiz import QuizRequest, set_quiz

    if marks and (count or make_up or student):
        raise KitError("--marks takes marks in, and goes without --count, --make-up and --student.")
    if count and (roster or student):
        raise KitError("--count makes papers without names, so give no --roster or --student.")
    if latest and not marks:
        raise KitError("--latest goes with --marks FILE.")
    if marks:
        _take_in_marks(assignment, out, marks, roster, latest)
        return
    homework = course_homework(Path(), assignment)
    built, out = homework_and_grades(assignment, out)
    request = QuizRequest(
        roster=roster,
        count=count or 0,
        students=student or (),
        make_up=make_up or 0,
        jobs=processes(jobs),
        confined=not unconfined,
        progress=progress,
    )
    _tell_of(set_quiz(homework, built, out, request), assignment)


def _take_in_marks(
    assignment: str, out: Path | None, sheets: list[Path], roster: Path | None, latest: bool
) -> None:
    from ..workflows.quiz_marks import take_in_quiz_marks

    with updating(assignment, out) as update:
        unplaced = take_in_quiz_marks(update, sheets, roster, latest)
    print_list("Not taken in (--roster tells the kit of more students)", unplaced, None)


def _tell_of(done: "SetQuiz", assignment: str) -> None:
    folder = done.folder.relative_to(Path().resolve())
    with_code = sum(bool(paper.own_code) for paper in done.papers)
    print(f"Papers: {len(done.papers)}, of which {with_code} ask about the student's own code.")
    print(f"Print {folder / 'papers.html'}. Beside it are key.html, moodle.xml and canvas.zip.")
    print(f"Afterwards: `gpikit quiz {assignment} --marks {folder / 'quiz-marks.csv'}`.")
    print_list("None of their functions lends itself to a question", done.without_code)
    print_list(
        "Their earlier paper was out of another number, so type `out of` from the paper they sat",
        done.out_of_unknown,
    )
    if done.moved_to:
        earlier = done.moved_to.relative_to(Path().resolve())
        print(f"The files that were there differ. If you printed those, their key is in {earlier}.")
