"""The commands that write files for others: students, markers, and tools that compare code."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .acting import (
    acting_on,
    graded_place,
)
from .options import Assignment, Grades
from .output import print_changes, print_list

if TYPE_CHECKING:
    from ..reports.feedback.returns import Returns


def feedback(
    assignment: Assignment = None,
    out: Grades = None,
    public: Annotated[
        bool, Option("--public", help="Only the public checks, for a dry run before the deadline.")
    ] = False,
) -> None:
    """Write grades/feedback.zip, for the system that the download came from."""
    from ..workflows.hand_out import hand_out, write_feedback

    with acting_on(graded_place(assignment, out)) as place:
        found, summary = hand_out(place, lambda update: write_feedback(update, public), "feedback")
        _tell_of_feedback(found, place.out, public)
        print_changes(summary)


def _tell_of_feedback(found: "Returns", out: Path, public: bool) -> None:
    from ..workflows.writing import BY_HAND, FEEDBACK

    returning = found.system.returning
    how = ""
    if found.zipped:
        how = (
            f'Upload it with "{returning.button}".'
            if returning
            else "Each is named for its student."
        )
    print(f"Files in {out / FEEDBACK}: {len(found.zipped)}. {how}")
    if not public:
        print("They show hidden cases, so return them after the last deadline.")
    if found.unfinished:
        print(f"Totals that are not final, and say so: {found.unfinished}.")
    print_list(
        f"{found.system.name} cannot reach these alone, so send them from {out / BY_HAND}",
        found.by_hand,
    )
    print_list("Withheld until you say whose the work is", found.withheld)
    print_list("Withheld until `gpikit grade` has brought their results up to date", found.stale)


def share(
    question: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Only this question. It may be repeated."),
    ] = None,
    parts: Annotated[int, Option(min=1, max=100, metavar="N", help="Divide the students.")] = 1,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Write marking pages that hold only one marker's share."""
    from ..term.evidence import by_questions
    from ..workflows.hand_out import hand_out, write_shares

    ids = question or []
    with acting_on(
        graded_place(assignment, out, lambda term: by_questions(term, ids) if ids else [])
    ) as place:
        paths, summary = hand_out(place, lambda update: write_shares(update, ids, parts))
        print_changes(summary, with_questions=False)
        title = "Send each to its marker, and merge their sheets with `gpikit marks`"
        print_list(title, map(str, paths), most=None)
        if any(path.suffix == ".zip" for path in paths):
            print("A marker unpacks a zip, and opens the page in it.")


def code(assignment: Assignment = None, out: Grades = None) -> None:
    """Write each student's own code into grades/code/, for MOSS or Dolos."""
    from ..workflows.hand_out import hand_out, write_code

    with acting_on(graded_place(assignment, out)) as place:
        count, summary = hand_out(place, lambda update: write_code(update, place.out / "code"))
        print_changes(summary, with_questions=False)
        print(f"Scripts in {place.out / 'code'}: {count}.")
