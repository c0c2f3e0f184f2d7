"""Everything that a student gets."""

import hashlib
import itertools
import json
import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gpikit_assignments import coursekit
from gpikit_assignments.coursekit.cases import Case, Check
from gpikit_assignments.coursekit.codec import encoded
from gpikit_assignments.coursekit.local import FORM_ONLY
from gpikit_assignments.coursekit.problems import PROBLEMS
from gpikit_assignments.coursekit.written import Cell, sections

from ..common.errors import KitError
from ..common.files import MB, Files, write_tree, write_whole
from ..course.homework import Homework
from ..course.known_mistakes import forms_of
from ..course.lesson import Lesson, notebook_bytes
from ..course.problems import Store, Variant
from ..submissions.written import heading_of

TEMPLATES = Path(__file__).parent / "handout_files"
CACHES = {"__pycache__", ".pytest_cache", ".DS_Store"}
MOST_BYTES = 200 * MB  # of the problems in one handout
PROBLEM_FILES = f"coursekit/{PROBLEMS.name}/"


def support_files(lesson: Lesson) -> dict[str, bytes]:
    """They are the same for all problems of one size."""
    homework, problem, blank = lesson.homework, lesson.variant.problem, lesson.filled({})
    library = Path(coursekit.__file__).parent.glob("*.py")
    files = dict(homework.assignment.given.files)
    files |= {f"coursekit/{path.name}": path.read_bytes() for path in library}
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
        files[f"{PROBLEM_FILES}{key}.json"] = json.dumps(table | {"asked": lesson.asked}).encode()
        codes |= {table["shared"], *table["spares"], *table["students"].values()}
    for variant in itertools.chain(variants, filter(None, map(store.by_code, sorted(codes)))):
        _add_problem(files, variant, store)
        if sum(map(len, files.values())) > MOST_BYTES:
            raise KitError(
                f"The class's problems come to over {MOST_BYTES // MB} MB, which "
                f"is too much to hand "
                "out. Let problem.py return a few numbers, and a module in given/ build the model."
            )
    return files


def _add_problem(files: dict[str, bytes], variant: Variant, store: Store) -> None:
    problem = variant.problem
    large = {f"my_{key}": digest for key, digest in problem.large.items()}
    small = {name: value for name, value in problem.variables.items() if name not in large}
    variables = encoded({"VARIANT": variant.code, **small})
    stored = {"variables": variables, "large": large, "story": problem.story}
    files[f"{PROBLEM_FILES}{variant.code}.json"] = json.dumps(stored).encode()
    for name, packed in problem.large_files().items():
        if PROBLEM_FILES + name not in files:
            path = store.staff / "arrays" / name
            files[PROBLEM_FILES + name] = path.read_bytes() if path.exists() else packed()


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
    data: dict[str, Any] = {
        "questions": questions,
        "written": written,
        "limits": homework.limits._asdict(),
    }
    given = homework.assignment.given.files
    data["given"] = {name: hashlib.sha256(own).hexdigest() for name, own in given.items()}
    return json.dumps(encoded(data), separators=(",", ":")).encode()


def _suspects(homework: Homework, question: str, cases: list[Case]) -> dict[str, Any]:
    """What each known mistake gives on each public case, and none of its source."""
    sketches: dict[tuple[str, tuple[float, ...]], int] = {}
    suspects = []
    for form in forms_of(homework.answers, question):
        made = [form.sketch(case) for case in cases if form.mistake.sign in ("outputs", "verdicts")]
        keys = [(str(s.kind), tuple(float(f"{n:.11g}") for n in s.numbers)) for s in made]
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
