from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from .. import DEFAULT_ASSIGNMENT
from .options import Assignment, Grades, Jobs, Roster, Unconfined, grades_folder, processes
from .output import progress, summarise

if TYPE_CHECKING:
    from ..course.homework import Homework


def grade(
    paths: Annotated[list[Path], Argument(help="Notebooks, scripts, folders, zips.")],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    jobs: Jobs = None,
    roster: Roster = None,
    unconfined: Unconfined = False,
) -> None:
    """Grade submissions into grades/. Students who were graded before keep their grades."""
    from ..course.settings import load_homework

    homework = load_homework(Path(), assignment)
    grade_into(homework, paths, out or grades_folder(assignment), roster, jobs, unconfined)


def grade_into(
    homework: "Homework",
    paths: list[Path],
    out: Path,
    roster: Path | None,
    jobs: int | None,
    unconfined: bool,
) -> None:
    from ..lms.roster import read_roster
    from ..workflows.grade_class import grade_class

    persons = read_roster(roster) if roster else []
    summary = grade_class(homework, paths, out, persons, processes(jobs), not unconfined, progress)
    statuses = Counter(record.status for record in summary.graded)
    print(f"Submissions: {', '.join(f'{n} {status}' for status, n in statuses.most_common())}.")
    summarise(summary, out)
