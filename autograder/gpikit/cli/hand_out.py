"""The commands that write files for others: students, markers, and tools that compare code."""

from typing import Annotated

from typer import Option

from .. import DEFAULT_ASSIGNMENT
from .options import Assignment, Grades, homework_and_grades
from .output import print_list

UPLOAD = {
    "Canvas": 'Upload it with "Re-Upload Submissions" on the assignment\'s page.',
    "Moodle": 'Upload it with "Upload multiple feedback files in a zip".',
    "Brightspace": 'Upload it with "Add Feedback Files".',
}


def feedback(
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    public: Annotated[
        bool, Option("--public", help="Only the public checks, for a dry run before the deadline.")
    ] = False,
) -> None:
    """Write grades/feedback.zip, for the system that the download came from."""
    from ..workflows.hand_out import write_feedback
    from ..workflows.update import BY_HAND, FEEDBACK, updating

    homework, out = homework_and_grades(assignment, out)
    with updating(homework, out) as update:
        found = write_feedback(update, public)
    how = ""
    if found.zipped:
        how = UPLOAD.get(found.system, "Each is named for its student.")
    print(f"Files in {out / FEEDBACK}: {len(found.zipped)}. {how}")
    if not public:
        print("They show hidden cases, so return them after the last deadline.")
    if found.unfinished:
        print(f"Totals that are not final, and say so: {found.unfinished}.")
    print_list(
        f"{found.system} cannot reach these alone, so send them from {out / BY_HAND}", found.by_hand
    )
    print_list("Withheld until you say whose the work is", found.withheld)
    print_list("Withheld until `gpikit grade` has brought their results up to date", found.stale)
    print_list("Note", update.summary.notes)


def share(
    question: Annotated[
        list[str] | None,
        Option(metavar="ID", help="Only this question. It may be repeated."),
    ] = None,
    parts: Annotated[int, Option(min=1, max=100, metavar="N", help="Divide the students.")] = 1,
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
) -> None:
    """Write marking pages that hold only one marker's share."""
    from ..workflows.hand_out import write_shares
    from ..workflows.update import updating

    homework, out = homework_and_grades(assignment, out)
    with updating(homework, out) as update:
        paths = write_shares(update, question or [], parts)
    title = "Send each to its marker, and merge their sheets with `gpikit marks`"
    print_list(title, map(str, paths), most=None)
    if any(path.suffix == ".zip" for path in paths):
        print("A marker unpacks a zip, and opens the page in it.")


def code(assignment: Assignment = DEFAULT_ASSIGNMENT, out: Grades = None) -> None:
    """Write each student's own code into grades/code/, for MOSS or Dolos."""
    from ..workflows.hand_out import write_code
    from ..workflows.update import updating

    homework, out = homework_and_grades(assignment, out)
    with updating(homework, out) as update:
        count = write_code(update, out / "code")
        print(f"Scripts in {out / 'code'}: {count}.")
