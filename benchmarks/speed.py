"""Time gpikit against Otter and nbgrader, and at scale. Run `python benchmarks/speed.py --help`."""

import argparse
import contextlib
import csv
import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil
import rivals

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.common.files import write_tree
from gpikit.course.homework import Homework
from gpikit.course.known_mistakes import first_form
from gpikit.course.lesson import Lesson, notebook_bytes
from gpikit.course.problems import Store
from gpikit.course.settings import load_homework
from gpikit.sandbox.limits import MB
from gpikit.workflows.demo import MISTAKEN

JOBS = 2
# In these the student's own loops take longer than all of the grading.
SLOW = ("pure Python with lists", "enough fixed sweeps", "evaluation through q_from_v")


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def gpikit(course: Path, *arguments: object) -> tuple[float, float]:
    """Seconds from start to exit, and the peak MB of the judge's processes added together."""
    command = [sys.executable, "-m", "gpikit", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        command, cwd=course, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            judges = [p for p in (process, *process.children()) if p.cmdline() == command]
            peak = max(peak, sum(p.memory_info().rss for p in judges))
            process.wait(0.25)
    if process.wait():
        sys.exit(f"gpikit {arguments} failed")
    return time.perf_counter() - start, peak / MB


def write_class(
    homework: Homework, name: str, size: int, slow: bool = False, wrong_every: int = 0
) -> list[Path]:
    """No two are alike: each has its own variant, and the styles and the mistakes take turns."""
    chosen = [own for style, own in homework.answers.styles.items() if slow or style not in SLOW]
    store, styles = Store(homework), itertools.cycle(chosen)
    mistakes = itertools.cycle(first_form(homework.answers, id) for id in MISTAKEN)
    for number in range(1, size + 1):
        own = next(styles)
        if wrong_every and number % wrong_every == 0:
            form = next(mistakes)
            own = {form.mistake.question: form.source}
        variant = store.current(f"{number:03}") or store.shared
        notebook = notebook_bytes(Lesson(homework, variant).solved(own))
        write_tree(homework.folder / name, {f"{number:03}.ipynb": notebook})
    return sorted((homework.folder / name).iterdir())


def race(homework: Homework, name: str, notebooks: list[Path], rival_size: int) -> float:
    """Prints the times, and returns gpikit's for one notebook."""
    course, few = homework.folder, notebooks[:rival_size]
    ours = gpikit(course, "grade", name, "--jobs", JOBS, "--out", f"out-{name}")[0] / len(notebooks)
    with (course / f"out-{name}/grades.csv").open() as file:
        totals = [float(row["total"]) for row in csv.DictReader(file)]
    (course / "otter.zip").write_bytes(rivals.otter_zip(homework, [path.stem for path in few]))
    scores: list[float] = []
    otter = timed(lambda: scores.extend(rivals.with_otter(few, course / "otter.zip", JOBS))) / len(
        few
    )
    if len({*totals, *scores}) != 1:
        sys.exit(f"The graders disagree: {set(totals)} against {set(scores)}")
    rivals.bare(homework, few[-1:])  # imports
    floor = timed(lambda: rivals.bare(homework, few)) / len(few)
    print(
        f"{name}: gpikit {ours:.3f} s each, Otter {otter:.2f} s ({otter / ours:.0f} times as long)"
    )
    print(f"{name}: the floor, in one process, {floor:.3f} s")
    return ours


def compare(homework: Homework, size: int, rival_size: int) -> None:
    course, notebooks = homework.folder, write_class(homework, "usual", size)
    ours = race(homework, "usual", notebooks, rival_size)
    if rivals.has_nbgrader():
        few = notebooks[:rival_size]
        rivals.set_up_nbgrader(homework, few, course / "nbgrader")
        each = timed(lambda: rivals.nbgrader(course / "nbgrader", "autograde")) / len(few)
        print(f"usual: nbgrader, in one process, {each:.2f} s ({each / ours:.0f} times as long)")
    race(homework, "with-slow", write_class(homework, "with-slow", size, slow=True), rival_size)
    write_class(homework, "third-wrong", size, wrong_every=3)
    mixed = gpikit(course, "grade", "third-wrong", "--jobs", JOBS, "--out", "out-wrong")[0] / size
    print(f"third-wrong: gpikit {mixed:.3f} s each")
    colds = [gpikit(course, "grade", notebooks[n], "--out", f"cold-{n}")[0] for n in range(5)]
    print(f"One notebook from a cold start: {sorted(colds)[2]:.2f} s (median of 5)")


def scale(homework: Homework, sizes: list[int]) -> None:
    for size in sizes:
        write_class(homework, f"class-{size}", size)
        seconds, peak = gpikit(
            homework.folder, "grade", f"class-{size}", "--jobs", JOBS, "--out", f"out-{size}"
        )
        print(
            f"{size} notebooks: {seconds:.1f} s, {seconds / size:.3f} s each, judge {peak:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200, help="notebooks in the race")
    parser.add_argument("--rivals", type=int, default=21, help="how many of them the rivals grade")
    parser.add_argument(
        "--scale", action="store_true", help="also 1,000 variants and 2,000 notebooks"
    )
    options = parser.parse_args()
    os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")
    with tempfile.TemporaryDirectory() as folder:
        course, count = Path(folder), 1000 if options.scale else options.size
        print(f"Build: {gpikit(course, 'build')[0]:.1f} s")
        print(
            f"{count} variants: "
            f"{gpikit(course, 'variants', '--count', count, '--jobs', JOBS)[0]:.1f} s"
        )
        homework = load_homework(course, DEFAULT_ASSIGNMENT)
        compare(homework, options.size, options.rivals)
        if options.scale:
            gpikit(course, "variants", "--count", 2000)
            scale(homework, [200, 2000])


if __name__ == "__main__":
    main()
