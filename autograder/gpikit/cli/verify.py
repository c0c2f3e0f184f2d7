"""`gpikit verify`: its options, and what it prints."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from .acting import (
    announce,
    name_in_use,
)
from .options import Jobs, Named, processes
from .output import print_list, progress

if TYPE_CHECKING:
    from ..workflows.sureness import Luck
    from ..workflows.verify import Finding


def verify(
    assignment: Named = None,
    question: Annotated[
        str,
        Option(metavar="ID", help="Try only this question.", show_default=False),
    ] = "",
    every_form: Annotated[
        bool, Option("--every-form", help="Try each way to make a mistake.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Show that your course's checks catch each known mistake and pass each right style."""
    from ..course.settings.reading import load_homework
    from ..workflows.verify import verify as examine

    assignment = name_in_use(assignment)
    homework = load_homework(Path(), assignment)
    announce(assignment)
    findings, mutated, luck = examine(homework, every_form, processes(jobs), progress, question)
    if question:
        print(f"The model answer passes every check of {question}.")
    _print_counts(findings)
    if luck.is_random:
        _print_luck(luck)
    for each in mutated:
        print(f"Mutants of {each.question}: {each.tried} tried, {each.caught} caught.")
        print_list(
            "  Your cases miss these, which are wrong on other arguments", each.missed, most=10
        )
        print_list("  These pass too, and may be right", each.undecided, most=5)
    if not question:
        print(f"Which checks catch which mistakes: release/{assignment}/staff/verification.html")
    troubles = []
    for finding in findings:
        if finding.trouble:
            troubles.append(f"{finding.specimen.id}: {finding.trouble}")
    if luck.model_failures:
        troubles.append(f"a model answer fails on {luck.model_failures} other secrets")
    print_list("Trouble", troubles)
    raise typer.Exit(bool(troubles))


def _print_luck(luck: "Luck") -> None:
    from ..workflows.sureness import SECRETS

    unsure = [each for each in luck.mistakes if each.caught < SECRETS]
    print(
        f"Luck: with {SECRETS} other secrets, the hidden checks caught "
        f"{len(luck.mistakes) - len(unsure)} of {len(luck.mistakes)} random mistakes every time."
    )
    lines = [f"{each.mistake}: {each.caught} of {SECRETS} times" for each in unsure]
    print_list("  These need longer runs, or other cases", lines)


def _print_counts(findings: list["Finding"]) -> None:
    """Print how the wrong submissions fared, and how the right ones did."""
    wrong = [finding for finding in findings if finding.specimen.question]
    caught = sum(finding.specimen.question in finding.failed for finding in wrong)
    named = sum(finding.named == finding.specimen.id for finding in wrong)
    once = sum(list(finding.failed) == [finding.specimen.question] for finding in wrong)
    print(f"Mistakes: {len(wrong)} tried, {caught} caught, {once} charged once, {named} named.")

    right = [finding for finding in findings if not finding.specimen.question]
    full = sum(not finding.failed for finding in right)
    print(f"Right styles: {len(right)} tried, {full} with full marks.")
