"""An assignment is read from folders: the kit's, if it has one, and then the course's."""

import functools
import graphlib
import importlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import gpikit_assignments
from gpikit_assignments.spec import Assignment, Question

from ..common.errors import KitError
from .function_file import FunctionFile
from .own_checks import Recipe
from .own_files import slip, text_of
from .written_file import read_written

KIT = Path(gpikit_assignments.__file__).parent
NAME = re.compile(
    r"(?!(release|grades|limits|gradescope|format|secret)$|grades-)[A-Za-z][\w-]{0,60}", re.ASCII
)
MOST_QUESTIONS = 100


def built_in_names() -> list[str]:
    return sorted(lesson.parent.name.replace("_", "-") for lesson in KIT.glob("*/lesson.md"))


def assignment_names(course: Path) -> list[str]:
    homes = (path.parent for sign in ("*/lesson.md", "*/questions") for path in course.glob(sign))
    return sorted({*built_in_names(), *(h.name for h in homes if NAME.fullmatch(h.name))})


def question_ids(course: Path, name: str) -> list[str]:
    """No file of the instructor's is run for this."""
    kits = built_in(name).questions if name in built_in_names() else ()
    return [*(q.id for q in kits), *(path.stem for path in _question_files(course / name))]


@functools.cache
def built_in(name: str) -> Assignment:
    module = importlib.import_module(f"{gpikit_assignments.__name__}.{name.replace('-', '_')}")
    return _with_folder(module.ASSIGNMENT, KIT / name.replace("-", "_"))


def require_known(course: Path, name: str) -> None:
    if name not in (names := assignment_names(course)):
        raise KitError(f'There is no assignment "{name}". Choose from: {", ".join(names)}.')


def load_assignment(course: Path, name: str) -> Assignment:
    require_known(course, name)
    base = built_in(name) if name in built_in_names() else Assignment(name, name)
    return _with_folder(base, (course / name).resolve()) if (course / name).is_dir() else base


def _question_files(folder: Path) -> list[Path]:
    """Those that begin with . or _ are drafts, or an editor's."""
    paths = sorted((folder / "questions").glob("[!._#~]*"))
    return [path for path in paths if path.suffix.lower() in (".md", ".py") and path.is_file()]


def unused_files(folder: Path) -> list[Path]:
    """Those of an instructor's that look as if they were meant to be read."""
    known = {"preamble.md", "lesson.md", "problem.py", "figures.py", "README.md"}
    texts = (p for p in folder.glob("[!._#~]*") if re.search(r"(?i)\.(md|py)\b", p.name))
    others = set(folder.glob("questions/[!._#~]*")) - set(_question_files(folder))
    return sorted([*(path for path in texts if path.name not in known), *others])


def _with_folder(assignment: Assignment, folder: Path) -> Assignment:
    paths, is_own = _question_files(folder), folder.parent != KIT
    known = {question.id: question for question in assignment.questions}
    if len(paths) > MOST_QUESTIONS:
        raise slip(folder / "questions", None, f"it holds over {MOST_QUESTIONS} questions")
    for path in paths:
        id, is_text = path.stem, path.suffix.lower() == ".md"
        taken = id.lower() in {"adjustment", "student", "status", "total", "flags", "name", "cases"}
        taken |= sum(other.stem.lower() == id.lower() for other in paths) > 1
        if taken or (id in known and not (is_text and known[id].kind == "written")):
            raise slip(path, None, f"the id {id} is taken. Give the file another name")
        if not re.fullmatch(r"[a-z][\w-]{0,60}" if is_text else r"[a-z]\w{0,60}", id, re.ASCII):
            raise slip(path, None, "its name is its id: use small letters, digits and _")
    assignment = replace(assignment, folders=(*assignment.folders, folder))
    assignment = _with_functions(assignment, [p for p in paths if p.suffix.lower() == ".py"])
    texts = [
        (path, *read_written(path, known.get(path.stem)))
        for path in paths
        if path.suffix.lower() == ".md"
    ]
    questions, written = {q.id: q for q in assignment.questions}, dict(assignment.answers.written)
    for path, question, answer, _ in sorted(texts, key=lambda text: text[3]):
        # One that rewords a question of the kit's is set, and is worth, what course.toml says.
        is_new = is_own and question.id not in known
        questions[question.id] = replace(question, file=str(path) if is_new else "")
        written[question.id] = answer
    lesson = assignment.file("lesson.md")
    title = re.search(r"(?m)^# +([^<\n]+)$", text_of(lesson)) if lesson else None
    kinds = ["function", "experiment", "written"]
    return replace(
        assignment,
        title=title[1].strip() if title else assignment.title,
        questions=tuple(sorted(questions.values(), key=lambda q: kinds.index(q.kind))),
        answers=replace(assignment.answers, written=written),
        own_problem=assignment.file("problem.py"),
    )


def _with_functions(assignment: Assignment, paths: list[Path]) -> Assignment:
    if not (files := {path.stem: FunctionFile(path) for path in paths}):
        return assignment
    answers, questions, helpers = assignment.answers, list[Question](), dict[str, str]()
    graded: dict[str, Any] = {}
    exec(answers.script(), graded)
    graded = {name: graded[name] for name in answers.functions}
    for file in _callees_first(files):
        for name, source in file.helpers.items():
            # In a notebook all of them share one namespace.
            clashes = helpers.setdefault(name, source) != source or name in [*graded, *files]
            if clashes and not source.startswith(("import ", "from ")):
                raise slip(file.path, None, f"another question has a {name}. Rename this one")
        questions.append(replace(file.load(graded, graded.keys()), file=str(file.path)))
        graded[file.id] = file.namespace[file.id]
        answers = replace(
            answers,
            functions={**answers.functions, file.id: file.source},
            mistakes=[*answers.mistakes, *file.mistakes()],
        )
    return replace(
        assignment,
        questions=(*assignment.questions, *questions),
        answers=answers,
        own_recipes=[Recipe(file) for file in files.values()],
    )


def _callees_first(files: dict[str, FunctionFile]) -> list[FunctionFile]:
    calls = {id: sorted(file.reads & files.keys()) for id, file in files.items()}
    try:
        return [files[id] for id in graphlib.TopologicalSorter(calls).static_order()]
    except graphlib.CycleError as error:
        circle = error.args[1]
        raise slip(files[circle[0]].path, None, f"{' calls '.join(circle[::-1])}") from None
