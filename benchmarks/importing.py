"""Time a master's way to a handout, and grading its class, beside Otter's. Use a quiet machine."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")  # before NumPy is imported

import rivals
from measuring import JOBS, figures, gpikit, in_a_new_folder, print_figures, timed
from speed import CLASS, require_agreement

from gpikit.common.files import write_tree
from masters import master, submission

OTTERS = 12  # of the class, which repeats its mix after three


def compare(step: str, ours: float, otters: float) -> None:
    """Note both times, and their ratio."""
    figures[f"{step}: gpikit, seconds"].append(ours)
    figures[f"{step}: Otter, seconds"].append(otters)
    figures[f"{step}: times as fast"].append(otters / ours)


def make_handouts() -> None:
    """Let each tool make its handout of the master. Both try the tests on the solution."""
    Path("hw.ipynb").write_bytes(master())
    assign = [sys.executable, "-m", "otter", "assign", "hw.ipynb", "dist"]
    otters = timed(lambda: subprocess.run(assign, check=True, capture_output=True))
    ours = gpikit("new", "hw", "--from", "hw.ipynb").seconds + gpikit("build", "hw").seconds
    compare("From the master to the handout", ours, otters.seconds)


def grade_the_class() -> None:
    """Let both tools grade the same notebooks, which began as Otter's handout."""
    handout = Path("dist/student/hw.ipynb").read_bytes()
    notebooks = {f"{n:03}.ipynb": submission(handout, n) for n in range(1, CLASS + 1)}
    write_tree(Path("class"), notebooks)
    ours = gpikit("grade", "class", "--jobs", JOBS)

    sample = sorted(Path("class").resolve().iterdir())[:OTTERS]
    autograder = next(Path("dist/autograder").resolve().glob("*.zip"))
    scores: list[float] = []
    otters = timed(lambda: scores.extend(rivals.with_otter(sample, autograder, JOBS)))
    require_agreement(sample, scores)
    compare("Grading the class", ours.seconds, otters.seconds * CLASS / OTTERS)


def main() -> None:
    """Run the benchmark as often as the command line says."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, choices=range(1, 21), metavar="N")
    for _ in range(parser.parse_args().runs):
        with in_a_new_folder():
            make_handouts()
            grade_the_class()
    print_figures()


if __name__ == "__main__":
    main()
