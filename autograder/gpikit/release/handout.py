"""Everything that a student gets, apart from the notebook."""

import json
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpikit_assignments import coursekit
from gpikit_assignments.coursekit.cases import Case, Check, to_json
from gpikit_assignments.spec import Problem

from ..common.files import Files, write_tree, write_whole
from ..course.homework import Homework
from ..course.known_mistakes import forms_of

TEMPLATES = Path(__file__).parent / "handout_files"
FORM_ONLY = "The answer has the right form. Whether it is right is not shown here."
CACHES = {"__pycache__", ".pytest_cache", ".DS_Store"}


def support_files(homework: Homework, problem: Problem) -> dict[str, bytes]:
    """They are the same for all problems of one size."""
    files = {
        f"coursekit/{p.name}": p.read_bytes() for p in Path(coursekit.__file__).parent.glob("*.py")
    }
    figures = (homework.assignment.folder / "figures.py").read_bytes()
    files["coursekit/figures.py"] = figures.replace(b"from ..coursekit.", b"from .")
    checks = [*homework.function_checks, *homework.experiment_checks(problem)]
    files["coursekit/checks.json"] = _public_data(homework, [c for c in checks if not c.hidden])
    for name in ("README.md", "pytest.ini", "requirements.txt", "test_notebook.py"):
        files[name] = _filled(
            name, NOTEBOOK=f"{homework.name}.ipynb", TITLE=homework.assignment.title
        )
    for question in homework.autograded:
        passed = repr(FORM_ONLY if question.kind == "experiment" else None)
        files[f"tests/{question.id}.py"] = _filled(
            "otter_test.py", QUESTION=question.id, PASSED=passed
        )
    return files


def _filled(template: str, **values: str) -> bytes:
    text = (TEMPLATES / f"{template}.in").read_text("utf-8")
    for name, value in values.items():
        text = text.replace(f"@{name}@", value)
    return text.encode()


def _public_data(homework: Homework, public: Sequence[Check]) -> bytes:
    questions = {}
    for question in homework.autograded:
        checks = [check for check in public if check.question == question.id]
        cases = [case for check in checks for case in check.cases]
        uses = question.uses if question.kind == "function" else ()
        questions[question.id] = {
            "checks": checks,
            "uses": uses,
            **_suspects(homework, question.id, cases),
        }
    return json.dumps({"questions": questions}, default=to_json, separators=(",", ":")).encode()


def _suspects(homework: Homework, question: str, cases: list[Case]) -> dict[str, Any]:
    """What each known mistake gives on each public case, and none of its source."""
    sketches: dict[tuple[str, tuple[float, ...]], int] = {}
    suspects = []
    for form in forms_of(homework.answers, question):
        made = [form.sketch(case) for case in cases if form.mistake.sign in ("outputs", "verdicts")]
        keys = [(s.kind, tuple(float(f"{n:.11g}") for n in s.numbers)) for s in made]
        indices = [sketches.setdefault(key, len(sketches)) for key in keys]
        suspects.append([*form.suspect[:3], indices])
    return {"suspects": suspects, "sketches": list(sketches)}


def write_handout(folder: Path, files: Files, archive: bytes, aside: Path) -> Path | None:
    """Write the folder and its zip. If someone has worked in the old folder, it moves under
    `aside`, and its new place is returned."""
    zip_path, moved = folder.with_name(f"{folder.name}.zip"), None
    if folder.exists():
        if _is_as_zipped(folder, zip_path):
            shutil.rmtree(folder)
        else:
            aside.mkdir(parents=True, exist_ok=True)
            moved = folder.rename(aside / f"{len(list(aside.iterdir())) + 1}-{folder.name}")
    write_whole(zip_path, archive)
    # A folder that a full disk has cut short must not pass for a handout, or for someone's work.
    draft = folder.with_name(f".{folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    write_tree(draft, files)
    draft.rename(folder)
    return moved


def _is_as_zipped(folder: Path, zip_path: Path) -> bool:
    files = [p for p in folder.rglob("*") if p.is_file() and not CACHES & set(p.parts)]
    try:
        with zipfile.ZipFile(zip_path) as archive:
            return all(
                archive.read(p.relative_to(folder).as_posix()) == p.read_bytes() for p in files
            )
    except (OSError, KeyError, zipfile.BadZipFile):
        return False
