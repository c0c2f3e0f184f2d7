"""The commands that make an assignment."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from ..common.errors import KitError
from .acting import name_in_use
from .options import Named
from .output import print_list

if TYPE_CHECKING:
    from ..course.homework import Homework


def build(assignment: Named = None) -> None:
    """Write the handout and the staff's files into release/."""
    build_in(course_homework(Path(), name_in_use(assignment)), Path())


def course_homework(folder: Path, assignment: str) -> "Homework":
    """Return the homework as the folder's files have it. A course is begun if there is none."""
    from ..common.files import locked
    from ..course.assignments.loading import require_known
    from ..course.settings.reading import load_homework
    from ..course.settings.writing import add_table, create_course

    require_known(folder, assignment)
    with locked(folder):
        if create_course(folder):
            print(f"Wrote {folder / 'course.toml'}, with a new secret. Back it up, and hide it.")
        add_table(folder, assignment)
    return load_homework(folder, assignment)


def build_in(homework: "Homework", folder: Path) -> None:
    """Build the homework's release, and print where in the course folder it lies."""
    from ..release.build import build as write_release

    notes = write_release(homework, _say_step)
    release = folder / "release" / homework.name
    automatic = round(sum(question.points for question in homework.autograded), 2)
    print(f"Built {release}, worth {homework.points:g} points, {automatic:g} of them autograded.")
    print("The model answer passes every check, the blank none.")
    print(f"Give students {release / 'handout.zip'}. Keep staff/ to yourself.")
    print_list("Note", notes)


def new(
    name: Annotated[str, Argument(help="Such as homework-2.")],
    master: Annotated[
        Path | None,
        Option("--from", metavar="MASTER.ipynb", help="Import a master of Otter's or nbgrader's."),
    ] = None,
    same: Annotated[
        list[str] | None,
        Option(metavar="NAME=ID", help="This question of the master is that earlier one."),
    ] = None,
    fresh: Annotated[
        list[str] | None, Option(metavar="NAME", help="This question of the master is a new one.")
    ] = None,
) -> None:
    """Start an assignment of your own, from an example or from your notebook."""
    from ..course.settings.schema import COURSE_FILE
    from ..course.settings.writing import add_table
    from ..release.starters import start_assignment

    has_clashes = False
    if master:
        has_clashes = _import(name, master, same or [], fresh or [])
    elif same or fresh:
        raise KitError("--same and --fresh are about a master. Name it with --from.")
    else:
        print_list("Wrote", map(str, start_assignment(Path(), name)))
    if Path(COURSE_FILE).exists():
        add_table(Path(), name)
    if has_clashes:
        print(f"Take what you want from {name}/clashes, delete that folder, and then build.")
        raise Exit(1)
    print(f"{'Now' if master else 'Edit these, and'} run `gpikit build {name}`.")


def _import(name: str, master: Path, same: list[str], fresh: list[str]) -> bool:
    """Import a master, print what came of it, and return whether there are clashes."""
    from ..importing.importer import import_master
    from ..importing.same_questions import Said

    earlier_ids = {}
    for pair in same:
        question, _, id = pair.rpartition("=")
        if not question or not id:
            raise KitError(f"--same {pair}: give the master's name, = and the id, such as q2=q3.")
        earlier_ids[question] = id
    imported = import_master(Path(), name, master, _say_step, Said(earlier_ids, fresh))
    merged = imported.merged
    print(imported.summary)
    print_list(
        f"Not as in the master ({name}/README.md has this list)",
        imported.notes,
        most=None,
    )
    print_list(f"Wrote, in {name}/", merged.written, most=None)
    print_list("Removed", merged.removed, most=None)
    print_list("Kept your edits in", merged.with_edits_kept, most=None)
    print_list("CLASHES, where your file is left as it was", merged.clashes, most=None)
    return bool(merged.clashes)


def _say_step(step: str) -> None:
    print(f"{step}...", file=sys.stderr, flush=True)


def lesson(
    assignment: Named = None,
    question: Annotated[
        str | None, Option(metavar="ID", help="Copy this question, and not the lesson.")
    ] = None,
) -> None:
    """Copy the kit's lesson into the course folder, where you can edit it."""
    from ..release.starters import copy_text

    assignment = name_in_use(assignment)
    print(f"Edit {copy_text(Path(), assignment, question)}, and run `gpikit build {assignment}`.")
