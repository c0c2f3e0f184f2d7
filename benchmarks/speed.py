"""Time gpikit beside Otter: one grading, or a whole week. Run it on a quiet machine."""

import argparse
import csv
import os
import shutil
import sys
from functools import partial
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")  # before NumPy is imported

import rivals
from classes import new_course, own_question, write_a_week, write_class
from commands import write_marks
from measuring import JOBS, Time, figures, gpikit, in_a_new_folder, print_figures, timed

from gpikit.common.files import write_tree
from gpikit.common.processes import in_parallel
from gpikit.course.builds.as_built import built_homework
from gpikit.course.homework import Homework

CLASS = 200
OTTERS = {"usual": 10, "mixed": 36}  # the first so many. The mixed class repeats after 36.
ENDLESS = "027.ipynb"  # in the mixed class a cell of it never ends, and nor would Otter
SAMPLE = 12  # of the notebooks that Otter would have to grade, in each step of the week
CORRECTED = "bellman_residual"


def grade_afresh(name: str) -> Time:
    """Grade a folder into an empty ledger."""
    shutil.rmtree("grades", ignore_errors=True)
    return gpikit("grade", name, "--jobs", JOBS)


def with_otter(
    homework: Homework, notebooks: list[Path], only: str = ""
) -> tuple[float, list[float]]:
    """Return Otter's seconds a notebook, and its scores."""
    autograder = Path("otter.zip").resolve()
    autograder.write_bytes(rivals.otter_zip(homework, [path.stem for path in notebooks], only))
    write_tree(Path("otter"), {path.name: rivals.without_local_checks(path) for path in notebooks})
    copies = [Path("otter", path.name).resolve() for path in notebooks]
    scores: list[float] = []
    time = timed(lambda: scores.extend(rivals.with_otter(copies, autograder, JOBS)))
    return time.seconds / len(notebooks), scores


def require_agreement(notebooks: list[Path], scores: list[float]) -> None:
    """Stop unless the same notebooks have full marks from both graders."""
    with open("grades/grades.csv") as file:
        totals = {row["student"]: float(row["total"]) for row in csv.DictReader(file)}
    full = max(totals.values())
    if [totals[path.stem] == full for path in notebooks] != [score == full for score in scores]:
        sys.exit(f"The graders disagree on who is right: {totals} against {scores}")


def race(homework: Homework, name: str, notebooks: list[Path]) -> None:
    """Let both graders grade one class."""
    few = [path for path in notebooks[: OTTERS[name]] if path.name != ENDLESS]
    ours = grade_afresh(name)
    otter, scores = with_otter(homework, few)
    require_agreement(few, scores)
    figures[f"{name}: gpikit, seconds a notebook"].append(ours.seconds / CLASS)
    figures[f"{name}: Otter, seconds a notebook"].append(otter)
    figures[f"{name}: times Otter's throughput"].append(otter * CLASS / ours.seconds)
    if name == "usual":
        rivals.bare(homework, few)  # for its imports
        # In as many processes, since busy cores slow each other down.
        shares = [notebooks[first::JOBS] for first in range(JOBS)]
        floor = timed(lambda: list(in_parallel(partial(rivals.bare, homework), shares, JOBS)))
        figures["usual: times the floor"].append(ours.cpu_seconds / floor.cpu_seconds)


def one_grading(homework: Homework, runs: int) -> None:
    """Time the first grading of the usual class, and of the mixed one."""
    classes = {name: write_class(homework, name, CLASS, name == "mixed") for name in OTTERS}
    for _ in range(runs):
        for name, notebooks in classes.items():
            race(homework, name, notebooks)


def a_week(homework: Homework, runs: int) -> None:
    """Time three gradings, and the marks, the gradebook and the feedback after them."""
    question = Path(homework.name, f"questions/{CORRECTED}.py")
    write_tree(Path(), {str(question): own_question(corrected=False)})
    gpikit("build")
    as_handed_out = built_homework(Path(), homework.name)
    changed = write_a_week(as_handed_out, CLASS)
    shutil.copytree("release", "first-release")
    for _ in range(runs):
        shutil.rmtree("release")
        shutil.copytree("first-release", "release")
        question.write_bytes(own_question(corrected=False))
        ours = {"The first download": grade_afresh("first").seconds}
        ours["The later download"] = gpikit("grade", "later", "--latest", "--jobs", JOBS).seconds
        question.write_bytes(own_question(corrected=True))
        figures["gpikit, the build with the correction"].append(gpikit("build").seconds)
        ours["One corrected question"] = gpikit("grade", "--jobs", JOBS).seconds
        corrected = built_homework(Path(), homework.name)
        theirs = otters_week(as_handed_out, corrected, changed)
        ours["The three gradings"] = sum(ours.values())
        for (step, seconds), otter in zip(ours.items(), [*theirs, sum(theirs)], strict=True):
            figures[f"{step}: gpikit, seconds"].append(seconds)
            figures[f"{step}: Otter, seconds"].append(otter)
            figures[f"{step}: times as fast"].append(otter / seconds)
        after_grading(corrected)


def otters_week(as_handed_out: Homework, corrected: Homework, changed: list[str]) -> list[float]:
    """Return the seconds of the least that Otter's user must run, scaled up from samples.

    That is the class, then only the notebooks that changed, and then only the corrected test.
    """
    # A step of 17 meets the styles, the mistakes and the photographs in their proportions.
    # No sample has the mistake on which Otter would never end.
    sample = [f"{number:03}.ipynb" for number in range(1, CLASS, 17)][:SAMPLE]
    first, _ = with_otter(as_handed_out, [Path("first", name) for name in sample])
    later, _ = with_otter(as_handed_out, [Path("later", name) for name in changed[:SAMPLE]])
    again, _ = with_otter(corrected, [Path("later", name) for name in sample], only=CORRECTED)
    return [first * CLASS, later * len(changed), again * CLASS]


def after_grading(homework: Homework) -> None:
    """Time the commands for which Otter has no counterpart."""
    write_marks(homework, CLASS)
    figures["gpikit, the marks"].append(gpikit("marks", "sheet.csv").seconds)
    figures["gpikit, the gradebook"].append(gpikit("gradebook", "export.csv").seconds)
    figures["gpikit, the feedback"].append(gpikit("feedback").seconds)


PARTS = {"otter": one_grading, "week": a_week}


def main() -> None:
    """Run the part that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21), metavar="N")
    options = parser.parse_args()
    with in_a_new_folder():
        new_course(Path())
        gpikit("variants", "--count", CLASS, "--jobs", JOBS)
        PARTS[options.part](new_course(Path()), options.runs)
    print_figures()


if __name__ == "__main__":
    main()
