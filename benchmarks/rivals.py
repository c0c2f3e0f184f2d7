"""The same notebooks and the same cases under stock Otter and nbgrader, and with no grader."""

import contextlib
import json
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from gpikit.common.files import write_tree, zipped
from gpikit.course.homework import Homework
from gpikit.course.problems import Store
from gpikit_assignments.coursekit.cases import Property, to_json

# Both rivals run this in the student's kernel, which is how they are meant to be used.
RUNNER = """
import functools, json
from pathlib import Path
from coursekit.cases import from_json
from coursekit.compare import find_fault
from coursekit.outcome import observe

@functools.cache
def load(name):
    return json.loads((Path(__file__).parent / "keys" / name).read_text(), object_hook=from_json)

def run(env, question):
    for check in load("functions") + (load(env["VARIANT"]) if "VARIANT" in env else []):
        for case in check.cases if check.question == question else ():
            arguments = None if case.arguments is None else list(case.arguments.values())
            assert not find_fault(case, observe(env, case.name, arguments))
"""
OTTER_TEST = """
from otter.test_files import test_case
OK_FORMAT = False
name = {id!r}

@test_case(points={points})
def test(env):
    import runner
    runner.run(env, {id!r})
"""


def shared_files(homework: Homework, students: list[str]) -> dict[str, bytes]:
    """The handout's library, and every case but the two that are judged by a property."""
    handout, store = homework.release / "handout", Store(homework)
    files = {f"coursekit/{p.name}": p.read_bytes() for p in (handout / "coursekit").glob("*.*")}
    keys = {"functions": homework.function_checks}
    for variant in filter(None, map(store.current, students)):
        checks = homework.experiment_checks(variant.problem)
        keys[variant.code] = [c for c in checks if not isinstance(c.cases[0].expected, Property)]
    files |= {
        f"keys/{name}": json.dumps(key, default=to_json).encode() for name, key in keys.items()
    }
    return {**files, "runner.py": RUNNER.encode()}


def otter_zip(homework: Homework, students: list[str]) -> bytes:
    files = {f"files/{name}": data for name, data in shared_files(homework, students).items()}
    for question in homework.autograded:
        test = OTTER_TEST.format(id=question.id, points=question.points)
        files[f"tests/{question.id}.py"] = test.encode()
    return zipped({**files, "otter_config.json": b"{}"})


def _otter_one(notebook: Path, autograder: Path) -> float:
    from otter.api import grade_submission

    return float(grade_submission(str(notebook), str(autograder), quiet=True).total)


def with_otter(notebooks: list[Path], autograder: Path, jobs: int) -> list[float]:
    import otter.api  # noqa: F401  (once, before the processes are forked)

    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(_otter_one, notebooks, [autograder] * len(notebooks)))


def set_up_nbgrader(homework: Homework, notebooks: list[Path], root: Path) -> None:
    def prepared(path: Path) -> bytes:
        notebook = json.loads(path.read_bytes())
        # Otter's own cells have no place here: each check becomes a test cell, and export goes.
        notebook["cells"] = [
            c for c in notebook["cells"] if "grader.export" not in "".join(c["source"])
        ]
        for cell in notebook["cells"]:
            for question in homework.autograded:
                if cell["source"] == [f'grader.check("{question.id}")']:
                    cell["source"] = f"import runner; runner.run(globals(), {question.id!r})"
                    cell["metadata"]["nbgrader"] = {
                        **{"grade": True, "grade_id": question.id, "points": question.points},
                        **{"locked": True, "solution": False, "schema_version": 3},
                    }
        return json.dumps(notebook).encode()

    files = shared_files(homework, [path.stem for path in notebooks])
    write_tree(
        root / "source/hw", {**files, "tests/empty.txt": b"", "hw.ipynb": prepared(notebooks[0])}
    )
    write_tree(root / "submitted", {f"{p.stem}/hw/hw.ipynb": prepared(p) for p in notebooks})
    nbgrader(root, "generate_assignment")


def nbgrader(root: Path, command: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "nbgrader", command, "hw"], cwd=root, check=True, capture_output=True
    )


def has_nbgrader() -> bool:
    return shutil.which("nbgrader", path=str(Path(sys.executable).parent)) is not None


def bare(homework: Homework, notebooks: list[Path]) -> None:
    """The floor: each statement and each call, in this process, with nothing compared."""
    from gpikit_assignments.coursekit.local import run_notebook

    cases = [case for check in homework.function_checks for case in check.cases]
    for path in notebooks:
        namespace, _ = run_notebook(path)
        for case in cases:
            with contextlib.suppress(ValueError), contextlib.redirect_stdout(None):
                namespace[case.name](*(case.arguments or {}).values())
