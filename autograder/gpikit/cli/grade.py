from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from .. import DEFAULT_ASSIGNMENT
from .options import Assignment, Grades, Jobs, Roster, Unconfined, homework_and_grades, processes
from .output import progress, summarise


def grade(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Downloads, folders, notebooks. With none, all is graded again."),
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    jobs: Jobs = None,
    roster: Roster = None,
    layout: Annotated[
        Literal["one", "folders", "sections", "files"] | None,
        Option(help="How to read a folder that can be read in two ways."),
    ] = None,
    unconfined: Unconfined = False,
) -> None:
    """Grade submissions into grades/. Nothing that was graded or marked before is lost."""
    from ..submissions.layout import Layout
    from ..workflows.grade_class import Request, grade_class

    homework, out = homework_and_grades(assignment, out)
    reading = Layout(layout) if layout else None
    request = Request(paths or [], roster, reading, processes(jobs), not unconfined, progress)
    summarise(grade_class(homework, out, request), out)
