"""Time gpikit against Otter, against the floor, and at scale. Run it on a quiet machine."""

import argparse
import contextlib
import csv
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")

import psutil
import rivals
from classes import new_course, own_question, write_class
from playwright.sync_api import sync_playwright

from gpikit.common.files import MB, write_tree
from gpikit.common.processes import in_parallel
from gpikit.course.built import built_homework
from gpikit.course.homework import Homework

JOBS, CLASS, LARGE_CLASS = 2, 200, 500
OTTERS = {"usual": 21, "mixed": 36}  # the first so many: one turn of all styles
ENDLESS = "mixed/027.ipynb"  # a cell of it never ends, and nor would Otter
figures: dict[str, list[float]] = defaultdict(list)


def timed(action: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and CPU seconds of the whole machine, which miss no process."""

    def now() -> tuple[float, float]:
        cpu = psutil.cpu_times()
        return time.perf_counter(), cpu.user + cpu.system

    before, _, after = now(), action(), now()
    return after[0] - before[0], after[1] - before[1]


def command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "gpikit", *map(str, arguments)]


def gpikit(*arguments: object) -> tuple[float, float]:
    return timed(lambda: subprocess.run(command(*arguments), check=True, capture_output=True))


def grade_afresh(name: str) -> tuple[float, float]:
    shutil.rmtree("grades", ignore_errors=True)
    return gpikit("grade", name, "--jobs", JOBS)


def race(homework: Homework, name: str, notebooks: list[Path]) -> None:
    few = [path for path in notebooks[: OTTERS[name]] if path != Path(ENDLESS).resolve()]
    Path("otter.zip").write_bytes(rivals.otter_zip(homework, [path.stem for path in few]))
    write_tree(Path("otter"), {path.name: rivals.without_local_checks(path) for path in few})
    copies, scores = [Path("otter", path.name).resolve() for path in few], list[float]()
    ours, cpu = (seconds / len(notebooks) for seconds in grade_afresh(name))
    autograder = Path("otter.zip").resolve()
    otter = timed(lambda: scores.extend(rivals.with_otter(copies, autograder, JOBS)))[0] / len(few)
    with open("grades/grades.csv") as file:
        totals = {row["student"]: float(row["total"]) for row in csv.DictReader(file)}
    full = max(totals.values())
    if [totals[path.stem] == full for path in few] != [score == full for score in scores]:
        sys.exit(f"The graders disagree on who is right: {totals} against {scores}")
    figures[f"{name}: gpikit, seconds a notebook"].append(ours)
    figures[f"{name}: Otter, seconds a notebook"].append(otter)
    figures[f"{name}: times Otter's throughput"].append(otter / ours)
    if name == "usual":
        rivals.bare(homework, few)  # for its imports
        # In as many processes, since busy cores slow each other down.
        shares, bare = [notebooks[n::JOBS] for n in range(JOBS)], partial(rivals.bare, homework)
        floor = timed(lambda: list(in_parallel(bare, shares, JOBS)))[1] / len(notebooks)
        figures["usual: gpikit, CPU seconds a notebook"].append(cpu)
        figures["usual: the floor, CPU seconds a notebook"].append(floor)
        figures["usual: times the floor"].append(cpu / floor)


def against_otter(homework: Homework, runs: int) -> None:
    classes = {name: write_class(homework, name, CLASS, name == "mixed") for name in OTTERS}
    for _ in range(runs):
        for name, notebooks in classes.items():
            race(homework, name, notebooks)


def in_a_term(homework: Homework, runs: int) -> None:
    notebooks = write_class(homework, "term", LARGE_CLASS + runs)
    late = [path.rename(path.name) for path in notebooks[LARGE_CLASS:]]
    grade_afresh("term")
    for path in late:
        Path("sheet.csv").write_text(f"student,question,mark\n{path.stem},detour,5\n")
        figures["One late notebook, seconds"].append(gpikit("grade", path)[0])
        figures["One sheet of marks, seconds"].append(gpikit("marks", "sheet.csv")[0])
        with contextlib.chdir(tempfile.mkdtemp(dir=".")):
            figures["A first build, seconds"].append(gpikit("build")[0])


def again(homework: Homework, runs: int) -> None:
    """Time the same download again, and one corrected question, against the first grading."""
    question = Path(homework.name, "questions/bellman_residual.py")
    write_tree(Path(), {str(question): own_question(corrected=False)})
    gpikit("build")
    write_class(built_homework(Path(), homework.name), "class", CLASS, with_own=True)
    shutil.copytree("release", "first-release")
    for _ in range(runs):
        shutil.rmtree("release")
        shutil.copytree("first-release", "release")
        question.write_bytes(own_question(corrected=False))
        first = grade_afresh("class")[0]
        same = gpikit("grade", "class", "--jobs", JOBS)[0]
        question.write_bytes(own_question(corrected=True))
        gpikit("build")
        corrected = gpikit("grade", "--jobs", JOBS)[0]
        figures["The first grading, seconds"].append(first)
        figures["The same download again, seconds"].append(same)
        figures["The same download again, times as fast"].append(first / same)
        figures["One corrected question, seconds"].append(corrected)
        figures["One corrected question, times as fast"].append(first / corrected)


def seconds_and_memory(*arguments: object) -> tuple[float, float]:
    """Run a command. Return its seconds, and the most MB that its own processes held together."""
    line, start, peak = command(*arguments), time.perf_counter(), 0
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            # Forked judges share most of their pages, which this counts once.
            own = [p for p in (process, *process.children()) if p.cmdline() == line]
            peak = max(peak, sum(p.memory_full_info().pss for p in own))
            process.wait(0.05)
    if process.returncode:
        sys.exit(f"{' '.join(line)} failed")
    return time.perf_counter() - start, peak / MB


def note(title: str, *arguments: object) -> None:
    """Run a command, and keep its figures under this title."""
    seconds, memory = seconds_and_memory(*arguments)
    figures[f"{title}, seconds"].append(seconds)
    figures[f"{title}, MB"].append(memory)


def at_scale(homework: Homework, runs: int) -> None:
    for size in (CLASS, 10 * CLASS):
        write_class(homework, f"class-{size}", size)
    for size in (CLASS, 10 * CLASS) * runs:
        shutil.rmtree("grades", ignore_errors=True)
        note(f"{size} students", "grade", f"class-{size}", "--jobs", JOBS)
        ledger = Path("grades/ledger.sqlite").stat().st_size
        figures[f"{size} students, the ledger's MB"].append(ledger / MB)


def with_photographs(homework: Homework, runs: int) -> None:
    """Time each command on a class with three photographs in every notebook."""
    write_class(homework, "class", CLASS, photos=3)
    for run in range(runs):
        shutil.rmtree("grades", ignore_errors=True)
        note("grade", "grade", "class", "--jobs", JOBS)
        Path("sheet.csv").write_text(f"student,question,mark\n001,detour,{run % 2}\n")
        note("marks", "marks", "sheet.csv")
        note("share", "share", "--parts", 3)
        note("feedback", "feedback")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            start = time.perf_counter()
            page.goto(Path("grades/written.html").resolve().as_uri())
            page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
            figures["Opening the marking page, seconds"].append(time.perf_counter() - start)


PARTS = {
    "otter": (against_otter, CLASS),
    "term": (in_a_term, 520),
    "again": (again, CLASS),
    "photographs": (with_photographs, CLASS),
    "scale": (at_scale, 2000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21), metavar="N")
    options = parser.parse_args()
    measure, variants = PARTS[options.part]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        new_course(Path())
        seconds = gpikit("variants", "--count", variants, "--jobs", JOBS)[0]
        figures[f"{variants} variants, seconds"].append(seconds)
        measure(new_course(Path()), options.runs)
    for name, values in figures.items():
        print(f"{name}: {statistics.median(values):.3g} ({min(values):.3g} to {max(values):.3g})")


if __name__ == "__main__":
    main()
