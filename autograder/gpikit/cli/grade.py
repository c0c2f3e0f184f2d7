"""`gpikit grade`: its options, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from ..common.errors import KitError
from .acting import (
    acting_on,
    graded_place,
    graded_places,
    place_in_use,
    this_term,
)
from .options import (
    Assignment,
    Grades,
    IdColumn,
    Jobs,
    Roster,
    Unconfined,
    processes,
    roster_file,
)
from .output import progress
from .settle import conclude

if TYPE_CHECKING:
    from ..workflows.grade_class import GradeRequest
    from ..workflows.summary import Place


def grade(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Downloads, folders, notebooks. With none, all is brought up to date."),
    ] = None,
    assignment: Assignment = None,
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
    has_failures = False
    for place in _places_for(request, assignment, out):
        if paths and not assignment and not out:
            request.later_homeworks = this_term().graded_and_due_after(place.homework.name)
        with acting_on(place):
            summary = grade_class(place, request)
            conclude(summary)
        has_failures = has_failures or bool(summary.failures)
    if has_failures:
        raise Exit(1)


def _places_for(request: "GradeRequest", assignment: str | None, out: Path | None) -> list["Place"]:
    """Return the homework that the input is for. With no input, all are brought up to date."""
    from ..term.evidence import by_roster, by_submissions

    roster = request.roster
    if request.paths:
        return [
            place_in_use(
                assignment, out, lambda term: by_submissions(term, request.paths), may_be_new=True
            )
        ]
    if roster:
        return [place_in_use(assignment, out, lambda term: by_roster(term, roster))]
    if request.these_keys:
        return [graded_place(assignment, out)]
    return list(graded_places(assignment, out))
