"""The `gpikit` command. Each subcommand imports what it needs, so that start-up stays quick."""

import dataclasses
import os
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import DEFAULT_ASSIGNMENT
from .console import print_list, progress, summarise
from .errors import GraderError, KitError

if TYPE_CHECKING:
    from .homework import Homework

app = typer.Typer(
    help="Build and grade assignments on policy iteration. Run it in your course folder.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Named = Annotated[str, Argument(help="The assignment's name.")]
Assignment = Annotated[str, Option(metavar="NAME", help="The assignment's name.")]
Grades = Annotated[Path | None, Option("--out", metavar="DIR", help="The grades folder: grades/.")]
Jobs = Annotated[
    int | None, Option(min=1, metavar="N", help="Processes at once: one for each core.")
]
Roster = Annotated[
    Path | None, Option(metavar="FILE", help="A CSV file with an id or email column.")
]
Unconfined = Annotated[
    bool, Option("--unconfined", help="Run student code with all of your rights.")
]


@app.command()
def build(assignment: Named = DEFAULT_ASSIGNMENT) -> None:
    """Write the handout and the staff's files into release/."""
    _build(Path(), assignment)


@app.command()
def variants(
    assignment: Named = DEFAULT_ASSIGNMENT,
    roster: Roster = None,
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
        bool, Option("--refresh", help="Write the handouts again, with the same problems.")
    ] = False,
    states: Annotated[int | None, Option(min=2, max=10, help="In place of course.toml's.")] = None,
    actions: Annotated[int | None, Option(min=2, max=5, help="In place of course.toml's.")] = None,
    jobs: Jobs = None,
) -> None:
    """Give each student a problem and a handout of their own."""
    from .course import load_homework
    from .problems import Store
    from .release.variants import Wish, issue_variants
    from .roster import Person, read_roster

    if sum(map(bool, (roster, count, reissue))) != 1:
        raise KitError("Give one of --roster FILE, --count N and --reissue STUDENT.")
    persons = read_roster(roster) if roster else [Person(f"{n + 1:03}") for n in range(count or 0)]
    if not Path("release", assignment, "handout.zip").exists():
        _build(Path(), assignment)
    homework = load_homework(Path(), assignment)
    for name in dict.fromkeys(reissue or []):
        if not (old := Store(homework).current(name)):
            raise KitError(f"{name} has no variant to reissue. Add them with --roster.")
        persons.append(Person(old.student))
        states, actions = states or len(old.problem["r"]), actions or len(old.problem["P"])
    sized = dataclasses.replace(
        homework, states=states or homework.states, actions=actions or homework.actions
    )
    wish: Wish = "redraw" if replace or reissue else "refresh" if refresh else "keep"
    done, warnings = issue_variants(sized, persons, wish, _jobs(jobs), progress)
    tally = ", ".join(f"{n} {what}" for what, n in sorted(Counter(done).items()))
    print(f"Variants: {tally}. Give each student their zip from release/{assignment}/variants/.")
    print(
        f"Sheets are in release/{assignment}/staff/sheets/. If you use autograder.zip, "
        f"upload it again."
    )
    print_list("Note", warnings)


@app.command()
def grade(
    paths: Annotated[list[Path], Argument(help="Notebooks, scripts, folders, zips.")],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    jobs: Jobs = None,
    roster: Roster = None,
    unconfined: Unconfined = False,
) -> None:
    """Grade submissions into grades/. Students who were graded before keep their grades."""
    from .course import load_homework

    homework = load_homework(Path(), assignment)
    _grade(homework, paths, out or _grades_folder(assignment), roster, jobs, unconfined)


@app.command()
def marks(assignment: Assignment = DEFAULT_ASSIGNMENT, out: Grades = None) -> None:
    """Merge the marks that you entered in grades/marks.csv, without grading again."""
    from .batch import merge_marks
    from .course import load_homework

    out = out or _grades_folder(assignment)
    summarise(merge_marks(load_homework(Path(), assignment), out)[0], out)


@app.command()
def gradebook(
    export: Annotated[
        Path, Argument(help="Your Canvas gradebook export or Moodle grading worksheet.")
    ],
    assignment: Assignment = DEFAULT_ASSIGNMENT,
    out: Grades = None,
    column: Annotated[str | None, Option(metavar="TITLE", help="The column to fill.")] = None,
    scale: Annotated[
        bool, Option("--scale", help="Scale the marks to the column's points.")
    ] = False,
) -> None:
    """Write a copy of your gradebook with the marks filled in, ready to import."""
    from .batch import merge_marks
    from .course import load_homework
    from .files import write_whole
    from .reports.gradebook import fill_gradebook

    homework, out = load_homework(Path(), assignment), out or _grades_folder(assignment)
    target = out / "gradebook.csv"
    if export.resolve() == target.resolve():
        raise KitError(f"{target} is where the filled copy goes. Move your export elsewhere.")
    filled = fill_gradebook(export, homework, merge_marks(homework, out)[1], column, scale)
    write_whole(target, filled.data)
    print(f'Marks filled in under "{filled.column}": {filled.count}. Import {target}.')
    for reason, students in filled.untouched.items():
        print(f"Left as they were, {reason}: {'; '.join(students)}")


@app.command()
def verify(
    assignment: Named = DEFAULT_ASSIGNMENT,
    every_form: Annotated[
        bool, Option("--every-form", help="Try each way to make a mistake.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Show that your course's checks catch each known mistake and pass each right style."""
    from .course import load_homework
    from .verify import verify as examine

    findings = examine(load_homework(Path(), assignment), every_form, _jobs(jobs), progress)
    wrong = [finding for finding in findings if finding.specimen.question]
    right = [finding for finding in findings if not finding.specimen.question]
    caught = sum(finding.specimen.question in finding.failed for finding in wrong)
    named = sum(finding.named == finding.specimen.id for finding in wrong)
    once = sum(list(finding.failed) == [finding.specimen.question] for finding in wrong)
    print(f"Mistakes: {len(wrong)} tried, {caught} caught, {once} charged once, {named} named.")
    print(f"Right styles: {len(right)} tried, {sum(not f.failed for f in right)} with full marks.")
    print(f"Which checks catch which mistakes: release/{assignment}/staff/verification.html")
    print_list(
        "Trouble", troubles := [f"{f.specimen.id}: {f.trouble}" for f in findings if f.trouble]
    )
    raise typer.Exit(bool(troubles))


@app.command()
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="A new course folder.")] = Path("gpikit-demo"),
    unconfined: Unconfined = False,
) -> None:
    """Build a release, make a synthetic class, and grade it."""
    from .demo import SIZE, sample_class, student_id
    from .files import write_tree
    from .release.variants import issue_variants
    from .roster import Person

    sign = out / ".gpikit-demo"
    if out.exists() and any(out.iterdir()) and not sign.exists():
        raise KitError(f"{out} already holds other files. Choose a new folder with --out.")
    write_tree(out, {sign.name: b"Everything in this folder is synthetic.\n"})
    homework = _build(out, DEFAULT_ASSIGNMENT)
    persons = [Person(student_id(number + 1)) for number in range(SIZE)]
    issue_variants(homework, persons, "refresh", _jobs(None), lambda done, _: done)
    write_tree(out / "submissions", dict(sample_class(homework)))
    print(f"Grading {SIZE} synthetic students, each on their own variant.", flush=True)
    _grade(homework, [out / "submissions"], out / "grades", None, None, unconfined)


def _build(folder: Path, assignment: str) -> "Homework":
    from .course import create_course, known_assignment, load_homework
    from .release.build import build as write_release

    known_assignment(assignment)
    if create_course(folder):
        print(
            f"Wrote {folder / 'course.toml'}, with a new secret. Keep it private, and back it up."
        )
    homework = load_homework(folder, assignment)
    if moved := write_release(homework):
        print(f"Someone had worked in the old handout folder. It is now {moved}.")
    release = folder / "release" / assignment
    print(
        f"Built {release}, worth {homework.points:g} points. "
        f"The model answer passes every check, the blank none."
    )
    print(f"Give students {release / 'handout.zip'}. Keep staff/ to yourself.")
    return homework


def _grade(
    homework: "Homework",
    paths: list[Path],
    out: Path,
    roster: Path | None,
    jobs: int | None,
    unconfined: bool,
) -> None:
    from .batch import grade_class
    from .roster import read_roster

    persons = read_roster(roster) if roster else []
    summary = grade_class(
        homework, paths, out, persons, _jobs(jobs), "none" if unconfined else "sandbox", progress
    )
    statuses = Counter(record.status for record in summary.graded)
    print(f"Submissions: {', '.join(f'{n} {status}' for status, n in statuses.most_common())}.")
    summarise(summary, out)


def _grades_folder(assignment: str) -> Path:
    """grades/, unless it holds another assignment's."""
    from .reports.folder import assignment_in

    own = Path(f"grades-{assignment}")
    taken = assignment_in(Path("grades")) not in (None, assignment)
    return own if own.exists() or taken else Path("grades")


def _jobs(asked: int | None) -> int:
    from .parallel import usable_cores

    return asked or usable_cores()


def main() -> None:
    if os.name != "posix":
        sys.exit("gpikit's commands need Linux or macOS. On Windows, use WSL.")
    # The matrices are tiny: threads would only fight over the cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="gpikit")
    except (KitError, GraderError) as error:
        sys.exit(f"gpikit: {error}")
    except OSError as error:
        sys.exit(
            f"gpikit: {error.strerror or error}: {error.filename or 'nothing earlier was lost'}"
        )
