"""Show that marks depend neither on --jobs nor on the machine's load.

python benchmarks/steadiness.py [ASSIGNMENT]

The demo's class and every catalogued form are graded four times: with one job and with two, on an
idle machine and beside six busy loops. Every check's verdict and every diagnosis must agree.
"""

import itertools
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from gpikit import DEFAULT_ASSIGNMENT
from gpikit.common.processes import in_parallel
from gpikit.course.assignments.known_mistakes import forms
from gpikit.course.settings.reading import load_homework
from gpikit.grading.judge import Judge
from gpikit.submissions.notebook import Work, read_work, script_work
from gpikit.workflows.demo import sample_class

LOOPS = 6


def spin() -> None:
    while True:
        pass


def main(name: str = DEFAULT_ASSIGNMENT) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "course.toml").write_text('secret = "the benchmark\'s secret"')
        homework = load_homework(Path(folder), name)
        script = homework.answers.script
        works = [
            script_work(script({f.mistake.question: f.source})) for f in forms(homework.answers)
        ]
        if name == DEFAULT_ASSIGNMENT:
            works += [read_work(*file) for file in sample_class(homework) if file[1][:1] == b"{"]
        grade = Grader(Judge(homework, confined=True), works)
        runs = []
        for loops, jobs in itertools.product((0, LOOPS), (2, 1)):
            busy = [multiprocessing.Process(target=spin, daemon=True) for _ in range(loops)]
            for loop in busy:
                loop.start()
            start = time.monotonic()
            runs.append(dict(in_parallel(grade, range(len(works)), jobs)))
            grade.judge.server.close()
            for loop in busy:
                loop.kill()
            differing = [number for number in runs[0] if runs[0][number] != runs[-1][number]]
            seconds = time.monotonic() - start
            print(
                f"{loops} loops, {jobs} jobs, {len(works)} in {seconds:.0f} s. Differ: {differing}"
            )
    sys.exit(any(run != runs[0] for run in runs))


class Grader:
    def __init__(self, judge: Judge, works: list[Work]) -> None:
        self.judge, self.works = judge, works

    def __call__(self, number: int) -> tuple[int, object]:
        questions = self.judge.grade(self.works[number]).questions.values()
        return number, [(q.mistake, [check.counts for check in q.checks]) for q in questions]


if __name__ == "__main__":
    main(*sys.argv[1:])
