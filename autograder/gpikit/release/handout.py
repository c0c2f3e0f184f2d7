"""Everything that a student gets."""

import json
import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpikit_assignments import coursekit
from gpikit_assignments.coursekit.cases import Case, Check, to_json
from gpikit_assignments.coursekit.local import FORM_ONLY
from gpikit_assignments.coursekit.problems import PROBLEMS
from gpikit_assignments.coursekit.written import Cell, sections

from ..common.files import Files, write_tree, write_whole
from ..course.homework import Homework
from ..course.known_mistakes import forms_of
from ..course.lesson import Lesson, notebook_bytes
from ..course.problems import Store
from ..submissions.written import heading_of

TEMPLATES = Path(__file__).parent / "handout_files"
CACHES = {"__pycache__", ".pytest_cache", ".DS_Store"}
PROBLEM_FILES = f"coursekit/{PROBLEMS.name}/"


def support_files(lesson: Lesson) -> dict[str, bytes]:
    """They are the same for all problems of one size."""
    homework, problem, blank = lesson.homework, lesson.variant.problem, lesson.filled({})
    library = Path(coursekit.__file__).parent.glob("*.py")
    files = {f"coursekit/{path.name}": path.read_bytes() for path in library}
    if figures := homework.assignment.file("figures.py"):
        files["coursekit/figures.py"] = figures.read_bytes().replace(
            b"from ..coursekit.", b"from ."
        )
    checks = [*homework.function_checks, *homework.experiment_checks(problem)]
    files["coursekit/checks.json"] = _public_data(
        homework, [c for c in checks if not c.hidden], blank
    )
    for name in ("README.md", "pytest.ini", "requirements.txt", "test_notebook.py"):
        files[name] = _filled(
            name, NOTEBOOK=f"{homework.name}.ipynb", TITLE=homework.assignment.title
        )
    if more := homework.assignment.file("requirements.txt"):
        files["requirements.txt"] += more.read_bytes()
    for question in homework.autograded:
        passed = repr(FORM_ONLY if question.kind == "experiment" else None)
        files[f"tests/{question.id}.py"] = _filled(
            "otter_test.py", QUESTION=question.id, PASSED=passed
        )
    return files


def own_files(lesson: Lesson, store: Store) -> dict[str, bytes]:
    """The notebook, and the problems that it may load. An earlier one may load from any table."""
    files = {f"{lesson.homework.name}.ipynb": notebook_bytes(lesson.filled({}))}
    variants = [] if lesson.inline or not lesson.has_problem else [lesson.variant]
    codes: set[str] = set()
    for key, table in store.tables.items() if lesson.table else ():
        files[f"{PROBLEM_FILES}{key}.json"] = json.dumps(table).encode()
        codes |= {table["shared"], *table["spares"], *table["students"].values()}
    for variant in [*variants, *filter(None, map(store.by_code, sorted(codes)))]:
        variables = {"VARIANT": variant.code, **variant.problem.variables}
        stored = {"variables": variables, "story": variant.problem.story}
        files[f"{PROBLEM_FILES}{variant.code}.json"] = json.dumps(stored).encode()
    return files


def in_a_folder(homework: Homework, files: Files) -> Files:
    """So that two handouts can be unzipped in one place."""
    return {f"{homework.name}/{name}": data for name, data in files.items()}


def _filled(template: str, **values: str) -> bytes:
    text = (TEMPLATES / f"{template}.in").read_text("utf-8")
    return re.sub("@([A-Z]+)@", lambda match: values[match[1]], text).encode()


def _public_data(homework: Homework, public: Sequence[Check], blank: list[Cell]) -> bytes:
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
    written = {question.id: list[str]() for question in homework.of_kind("written")}
    for id, cell in sections(blank, heading_of(homework)):
        written.get(id, []).extend(line.strip() for line in cell["source"].splitlines())
    data = {"questions": questions, "written": written, "limits": homework.limits._asdict()}
    return json.dumps(data, default=to_json, separators=(",", ":")).encode()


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
            # A handout of format 1 has no top folder.
            tops = {name.partition("/")[0] for name in archive.namelist()}
            top = f"{tops.pop()}/" if len(tops) == 1 else ""
            return all(
                archive.read(top + p.relative_to(folder).as_posix()) == p.read_bytes()
                for p in files
            )
    except (OSError, KeyError, zipfile.BadZipFile):
        return False
