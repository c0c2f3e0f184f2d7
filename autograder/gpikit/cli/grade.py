"""`gpikit grade`: its options, and what it prints."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .options import (
    Assignment,
    Grades,
    IdColumn,
    Jobs,
    Roster,
    Unconfined,
    place_of,
    processes,
    roster_file,
)
from .output import progress
from .settle import conclude


def grade(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Downloads, folders, notebooks. With none, all is brought up to date."),
    ] = None,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    jobs: Jobs = None,
    roster: Roster = None,
    id_column: IdColumn = None,
    layout: Annotated[
        Literal["one", "folders", "sections", "files", "download"] | None,
        Option(help="How to read a folder that can be read in two ways."),
    ] = None,
    latest: Annotated[
        bool, Option("--latest", help="This came after all else that its students handed in.")
    ] = False,
    these_keys: Annotated[
        bool, Option("--these-keys", help="This folder's build counts, and no other copy's.")
    ] = False,
    unconfined: Unconfined = False,
) -> None:
    """Grade submissions into grades/. Nothing that was graded or marked before is lost."""
    from ..submissions.layout import Layout
    from ..workflows.grade_class import GradeRequest, grade_class

    if latest and not paths and not roster:
        raise KitError("--latest needs the download, the file or the roster that is the latest.")
    request = GradeRequest(
        paths=paths or [],
        roster=roster_file(roster, id_column),
        layout=Layout(layout) if layout else None,
        jobs=processes(jobs),
        confined=not unconfined,
        progress=progress,
        latest=latest,
        these_keys=these_keys,
    )
    summary = grade_class(place_of(assignment, out), request)
    conclude(summary)
    if summary.failures:
        raise Exit(1)
