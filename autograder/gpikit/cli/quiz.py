"""`gpikit quiz`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..common.errors import KitError
from .acting import (
    acting_on,
    announce,
    name_given,
    name_in_use,
    place_in_use,
)
from .build import course_homework
from .options import (
    Grades,
    IdColumn,
    Jobs,
    Named,
    Roster,
    Unconfined,
    processes,
    roster_file,
)
from .output import print_list, progress
from .settle import conclude

if TYPE_CHECKING:
    from ..lms.roster import RosterFile
    from ..workflows.set_quiz import SetQuiz
    from ..workflows.summary import Place
    from ..workflows.update import Update


def quiz(
    assignment: Named = None,
    roster: Roster = None,
    id_column: IdColumn = None,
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
        list[Path] | None,
        Option(metavar="FILE", help="Take in quiz-marks.csv or a system's export."),
    ] = None,
    column: Annotated[
        str | None, Option(metavar="TITLE", help="The quiz's column in a gradebook's export.")
    ] = None,
    latest: Annotated[
        bool, Option("--latest", help="The new marks replace those that stand.")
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
    if (latest or column) and len(marks or []) != 1:
        raise KitError("--latest and --column go with one --marks FILE.")
    listed = roster_file(roster, id_column)
    if marks:
        name = name_given(assignment, out) or name_in_use(
            None, lambda term: _named_in(marks, column)
        )
        with acting_on(place_in_use(name, out)) as place:
            _take_in_marks(place, marks, column, listed, latest)
        return
    assignment = name_in_use(name_given(assignment, out))
    homework = course_homework(Path(), assignment)
    announce(assignment)
    request = QuizRequest(
        roster=listed,
        count=count or 0,
        students=student or (),
        make_up=make_up or 0,
        jobs=processes(jobs),
        confined=not unconfined,
        progress=progress,
    )
    _tell_of(set_quiz(homework, place_in_use(assignment, out), request), assignment)


def _named_in(sheets: list[Path], column: str | None) -> list[str]:
    """Return the homeworks that these sheets name, if each names any. A gradebook names none."""
    from ..ledger.sheets.quiz_lines import read_quiz_sheet

    if column:
        return []
    named = [read_quiz_sheet(path, str(path)).assignments for path in sheets]
    return sorted(set().union(*named)) if all(named) else []


def _take_in_marks(
    place: "Place",
    sheets: list[Path],
    column: str | None,
    roster: "RosterFile | None",
    latest: bool,
) -> None:
    from ..workflows import intake
    from ..workflows.sheets import take_in_quiz
    from ..workflows.writing import run

    def take_in(update: "Update") -> None:
        if roster:
            intake.take_in_roster(update, roster, f"quiz --roster {roster.path}")
        take_in_quiz(update, sheets, column, latest)

    conclude(run(place, take_in))


def _tell_of(done: "SetQuiz", assignment: str) -> None:
    folder = done.folder.relative_to(Path().resolve())
    with_code = sum(bool(paper.own_code) for paper in done.papers)
    print(f"Papers: {len(done.papers)}, of which {with_code} ask about the student's own code.")
    print(f"Print {folder / 'papers.html'}. Beside it are key.html, moodle.xml and canvas.zip.")
    print(
        "On Canvas the quiz's own column does not count towards the final grade. To show its hints "
        'once all have sat it, tick "Let Students See Their Quiz Responses".'
    )
    if any(not paper.student for paper in done.papers):
        print("In quiz-marks.csv, type the id from each paper under `student`, beside its number.")
    print(f"Afterwards: `gpikit quiz {assignment} --marks {folder / 'quiz-marks.csv'}`.")
    print_list("None of their functions lends itself to a question", done.without_code)
    print_list(
        "Their earlier paper was out of another number, so type `out of` from the paper they sat",
        done.out_of_unknown,
    )
    if done.moved_to:
        earlier = done.moved_to.relative_to(Path().resolve())
        print(f"The files that were there differ. If you printed those, their key is in {earlier}.")
