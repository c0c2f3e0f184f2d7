from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from .. import DEFAULT_ASSIGNMENT
from .options import Jobs, Named, processes
from .output import print_list, progress


def verify(
    assignment: Named = DEFAULT_ASSIGNMENT,
    every_form: Annotated[
        bool, Option("--every-form", help="Try each way to make a mistake.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Show that your course's checks catch each known mistake and pass each right style."""
    from ..course.settings import load_homework
    from ..workflows.verify import verify as examine

    homework = load_homework(Path(), assignment)
    findings, mutated = examine(homework, every_form, processes(jobs), progress)
    wrong = [finding for finding in findings if finding.specimen.question]
    right = [finding for finding in findings if not finding.specimen.question]
    caught = sum(finding.specimen.question in finding.failed for finding in wrong)
    named = sum(finding.named == finding.specimen.id for finding in wrong)
    once = sum(list(finding.failed) == [finding.specimen.question] for finding in wrong)
    print(f"Mistakes: {len(wrong)} tried, {caught} caught, {once} charged once, {named} named.")
    print(f"Right styles: {len(right)} tried, {sum(not f.failed for f in right)} with full marks.")
    for each in mutated:
        print(f"Mutants of {each.question}: {each.tried} tried, {each.caught} caught.")
        print_list("  Your cases miss these, which are wrong on other arguments", each.missed, 10)
        print_list("  These pass too, and may be right", each.undecided, 5)
    print(f"Which checks catch which mistakes: release/{assignment}/staff/verification.html")
    print_list(
        "Trouble", troubles := [f"{f.specimen.id}: {f.trouble}" for f in findings if f.trouble]
    )
    raise typer.Exit(bool(troubles))
