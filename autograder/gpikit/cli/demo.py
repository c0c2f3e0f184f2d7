"""`gpikit demo`: a course folder with a synthetic class, to try the kit on."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .. import DEFAULT_ASSIGNMENT
from ..common.errors import KitError
from .build import build_in, course_homework
from .options import Unconfined, processes
from .output import progress, summarise


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="A new course folder.")] = Path("gpikit-demo"),
    unconfined: Unconfined = False,
) -> None:
    """Build a release, make a synthetic class, and grade it."""
    from ..common.files import write_tree
    from ..lms.people import Person
    from ..release.variants import issue_variants
    from ..reports.staff.commands import Commands
    from ..workflows.demo import SIZE, sample_class, student_id
    from ..workflows.grade_class import GradeRequest, grade_class
    from ..workflows.summary import Place

    sign = out / ".gpikit-demo"
    if out.exists() and any(out.iterdir()) and not sign.exists():
        raise KitError(f"{out} already holds other files. Choose a new folder with --out.")
    write_tree(out, {sign.name: b"Everything in this folder is synthetic.\n"})
    homework = course_homework(out, DEFAULT_ASSIGNMENT)
    persons = [Person.plain(student_id(number + 1)) for number in range(SIZE)]
    issue_variants(homework, persons, "refresh", processes(None), lambda done, _: done)
    build_in(homework, out)
    homework = course_homework(out, DEFAULT_ASSIGNMENT)  # with the release that was just made
    write_tree(out / "submissions", dict(sample_class(homework)))
    print(f"Grading {SIZE} synthetic students, each on their own variant.", flush=True)
    request = GradeRequest(
        paths=[out / "submissions"],
        jobs=processes(None),
        confined=not unconfined,
        progress=progress,
    )
    summary = grade_class(Place(homework, out / "grades", Commands()), request)
    summarise(summary)
