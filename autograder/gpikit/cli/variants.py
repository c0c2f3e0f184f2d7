"""`gpikit variants`: its options, and what it prints."""

import dataclasses
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..common.errors import KitError
from ..common.unique import unique
from .acting import (
    name_in_use,
    this_term,
)
from .build import build_in, course_homework
from .options import IdColumn, Jobs, Named, Roster, processes, roster_file
from .output import print_list, progress

if TYPE_CHECKING:
    from ..course.homework import Homework
    from ..release.variants import Wish


def variants(
    assignment: Named = None,
    roster: Roster = None,
    id_column: IdColumn = None,
    count: Annotated[
        int | None, Option(min=1, max=100_000, metavar="N", help="Numbered variants.")
    ] = None,
    reissue: Annotated[
        list[str] | None, Option(metavar="STUDENT", help="Draw this student a new problem.")
    ] = None,
    replace: Annotated[
        bool, Option("--replace", help="Draw new problems for all who are listed.")
    ] = False,
    refresh: Annotated[
        bool, Option("--refresh", help="Write the separate zips again, with the same problems.")
    ] = False,
    states: Annotated[int | None, Option(min=2, max=10, help="In place of course.toml's.")] = None,
    actions: Annotated[int | None, Option(min=2, max=5, help="In place of course.toml's.")] = None,
    jobs: Jobs = None,
) -> None:
    """Give each student a problem and a handout of their own."""
    from ..course.variants.store import Store
    from ..lms.people import Person
    from ..lms.roster import read_roster
    from ..release.variants import issue_variants
    from ..term.students import students_of_the_course

    sources = sum(map(bool, (roster, count, reissue)))
    persons = [] if sources or refresh else students_of_the_course(this_term())
    if sources > 1 or not (sources or refresh or persons):
        raise KitError("Give one of --roster FILE, --count N and --reissue STUDENT, or --refresh.")
    assignment = name_in_use(assignment)
    listed = roster_file(roster, id_column)
    if listed:
        persons = read_roster(listed.path, id_column)
    elif count:
        persons = [Person.plain(f"{number:03}") for number in range(1, count + 1)]
    homework = course_homework(Path(), assignment)
    if refresh and not sources:
        store = Store(homework)
        persons = [Person.plain(store.read(path).student) for path in store.variant_files()]

    has_fixed_size = homework.assignment.own_problem or not homework.size
    if has_fixed_size and (states or actions):
        raise KitError(f"The size of {assignment}'s problems is set by its problem.py.")
    size = homework.size
    for name in unique(reissue or []):
        old = Store(homework).current(name)
        if not old:
            raise KitError(f"{name} has no variant to reissue. Add them with --roster.")
        persons.append(Person.plain(old.student))
        size = old.problem.size
    asked = {"states": states, "actions": actions}
    size = {dimension: asked.get(dimension) or usual for dimension, usual in size.items()}

    sized = dataclasses.replace(homework, size=size)
    wish = _wish(redraw=bool(replace or reissue), refresh=refresh)
    done, warnings = issue_variants(sized, persons, wish, processes(jobs), progress)
    build_in(homework, Path())
    _print_outcome(homework, assignment, done)
    print_list("Note", warnings)


def _wish(redraw: bool, refresh: bool) -> "Wish":
    """Return what is to become of a variant that a student has already."""
    if redraw:
        return "redraw"
    if refresh:
        return "refresh"
    return "keep"


def _print_outcome(homework: "Homework", assignment: str, done: list[str]) -> None:
    from ..course.variants.store import Store

    tally = ", ".join(f"{count} {what}" for what, count in sorted(Counter(done).items()))
    print(f"Variants: {tally or 'none'}.", end=" ")
    if Store(homework).tables:
        print("In handout.zip each student types their id or email address, and gets their own.")
    print(f"Separate zips are in release/{assignment}/variants/, and sheets in staff/sheets/.")
    print("If you use autograder.zip, upload it again.")
