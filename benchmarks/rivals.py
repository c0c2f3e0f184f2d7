"""The same notebooks and the same cases under stock Otter, and with no grader."""

import contextlib
import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from gpikit.common.files import zipped
from gpikit.course.homework import Homework
from gpikit.course.variants.store import Store
from gpikit.submissions.notebook import read_work
from gpikit_assignments.coursekit.cases import Judged
from gpikit_assignments.coursekit.cells import Interpreter, inert_modules
from gpikit_assignments.coursekit.codec import encoded
from gpikit_assignments.coursekit.patience import quiet

# Otter runs this in the student's kernel, which is how it is meant to be used.
RUNNER = """
import functools, json
from pathlib import Path
from coursekit.codec import decoded
from coursekit.compare import find_mismatch
from coursekit.outcome import observe
from coursekit.patience import time_limit

@functools.cache
def load(name):
    return decoded(json.loads((Path(__file__).parent / "keys" / name).read_text()))

def run(env, question):
    for check in load("functions") + (load(env["VARIANT"]) if "VARIANT" in env else []):
        for case in check.cases if check.question == question else ():
            assert not find_mismatch(case, observe(env, case.name, case.values))

def run_briefly(env, question):
    with time_limit(6):  # Otter has no limit of its own
        run(env, question)
"""
OTTER_TEST = """
from otter.test_files import test_case
OK_FORMAT = False
name = {id!r}

@test_case(points={points})
def test(env):
    import runner
    runner.run_briefly(env, {id!r})
"""


def shared_files(homework: Homework, students: list[str]) -> dict[str, bytes]:
    """The handout's library, and every case but the two that are judged by a property."""
    handout, store = homework.release / "handout", Store(homework)
    files = {f"coursekit/{p.name}": p.read_bytes() for p in (handout / "coursekit").glob("*.*")}
    keys = {"functions": homework.function_checks}
    for variant in filter(None, map(store.current, students)):
        checks = homework.experiment_checks(variant.problem)
        keys[variant.code] = [c for c in checks if not isinstance(c.cases[0].expected, Judged)]
    files |= {f"keys/{name}": json.dumps(encoded(key)).encode() for name, key in keys.items()}
    return {**files, "runner.py": RUNNER.encode()}


def otter_zip(homework: Homework, students: list[str], only: str = "") -> bytes:
    """Return an autograder for stock Otter, with a test for every question, or `only` for one."""
    files = {f"files/{name}": data for name, data in shared_files(homework, students).items()}
    for question in homework.autograded:
        if only in ("", question.id):
            test = OTTER_TEST.format(id=question.id, points=question.points)
            files[f"tests/{question.id}.py"] = test.encode()
    return zipped({**files, "otter_config.json": b"{}"})


def without_local_checks(path: Path) -> bytes:
    """Under Otter its own `grader.check` and `grader.export` would do nothing."""
    notebook = json.loads(path.read_bytes())
    cells = notebook["cells"]
    notebook["cells"] = [cell for cell in cells if not cell["source"][0].startswith("grader.")]
    return json.dumps(notebook).encode()


def _otter_one(notebook: Path, autograder: Path) -> float:
    from otter.api import grade_submission

    return float(grade_submission(str(notebook), str(autograder), quiet=True).total)


def with_otter(notebooks: list[Path], autograder: Path, jobs: int) -> list[float]:
    import otter.api  # noqa: F401  (once, before the processes are forked)

    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(_otter_one, notebooks, [autograder] * len(notebooks)))


def bare(homework: Homework, notebooks: list[Path]) -> None:
    """The floor: each statement and each call, in this process, with nothing compared."""
    cases = [case for check in homework.function_checks for case in check.cases]
    for path in notebooks:
        interpreter = Interpreter()
        with inert_modules(dict), quiet():
            for number, source in read_work(path.name, path.read_bytes()).code_cells:
                for statement in interpreter.parse(number, source):
                    assert interpreter.run(number, statement).returned
            for case in cases:
                with contextlib.suppress(ValueError):
                    interpreter.namespace[case.name](*(case.arguments or {}).values())
