"""An assignment is read from folders: the kit's, if it has one, and then the course's."""

import functools
import graphlib
import importlib.util
import re
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gpikit_assignments

from ..common.errors import KitError
from .assignment import Assignment
from .files.experiment_file import ExperimentFile
from .files.function_file import FunctionFile
from .files.given import Given
from .files.problem_file import ProblemFile
from .files.python_file import PythonFile
from .files.running import complaint, text_of
from .files.written_file import read_written
from .spec import Defaults, Dimension, Question

KIT = Path(gpikit_assignments.__file__).parent  # what students may see of the kit's assignments
_SPEC = importlib.util.find_spec("gpikit_solutions")
SOLUTIONS = Path(_SPEC.origin if _SPEC and _SPEC.origin else "").parent  # and what they may not
NAME = re.compile(
    r"(?!(release|grades|limits|gradescope|format|secret)$|grades-)[A-Za-z][\w-]{0,60}", re.ASCII
)
MOST_QUESTIONS = 100
COLUMNS = {"adjustment", "student", "status", "total", "flags", "name", "cases"}  # not for ids
KINDS = ["function", "experiment", "written"]
KNOWN_FILES = {"preamble.md", "lesson.md", "problem.py", "figures.py", "quiz.py", "README.md"}
HANDOUTS_OWN = {"README.md", "pytest.ini", "requirements.txt", "test_notebook.py", "tests"}


@functools.cache
def built_in_names() -> list[str]:
    """Return the names of the assignments that come with the kit."""
    return sorted(lesson.parent.name.replace("_", "-") for lesson in KIT.glob("*/lesson.md"))


def assignment_names(course_folder: Path) -> list[str]:
    """Return the names of the kit's assignments and of the course's own."""
    homes = (
        path.parent for sign in ("*/lesson.md", "*/questions") for path in course_folder.glob(sign)
    )
    return sorted({*built_in_names(), *(h.name for h in homes if NAME.fullmatch(h.name))})


def question_ids(course_folder: Path, name: str) -> list[str]:
    """Return the ids of an assignment's questions. No file is run for this."""
    kits = question_files(SOLUTIONS / name.replace("-", "_")) if name in built_in_names() else []
    return [path.stem for path in (*kits, *question_files(course_folder / name))]


def require_known(course_folder: Path, name: str) -> None:
    """Raise KitError unless there is such an assignment."""
    if name not in (names := assignment_names(course_folder)):
        raise KitError(f'There is no assignment "{name}". Choose from: {", ".join(names)}.')


def question_files(folder: Path) -> list[Path]:
    """Return a folder's questions. Files that begin with . or _ are drafts, or an editor's."""
    paths = sorted((folder / "questions").glob("[!._#~]*"))
    return [path for path in paths if path.suffix.lower() in (".md", ".py") and path.is_file()]


def unused_files(folder: Path) -> list[Path]:
    """Return those of an instructor's files that look as if they were meant to be read."""
    texts = [p for p in folder.glob("[!._#~]*") if re.search(r"(?i)\.(md|py)\b", p.name)]
    others = set(folder.glob("questions/[!._#~]*")) - set(question_files(folder))
    return sorted([*(path for path in texts if path.name not in KNOWN_FILES), *others])


@functools.cache
def built_in(name: str) -> Assignment:
    """Return one of the kit's assignments."""
    public, private = (home / name.replace("-", "_") for home in (KIT, SOLUTIONS))
    path = private / "assignment.toml"
    about = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    empty = Assignment(
        name,
        defaults={int(n): Defaults(**own) for n, own in about.get("format", {}).items()},
        dimensions={key: Dimension(**own) for key, own in about.get("size", {}).items()},
        shared_draws=about.get("shared_draws", ()),
        flat_variants=about.get("flat_variants", False),
    )
    return _Layer(empty, [public, private], is_the_kits=True).assignment()


def load_assignment(course_folder: Path, name: str) -> Assignment:
    """Return the assignment with the course's own files over the kit's."""
    require_known(course_folder, name)
    base = built_in(name) if name in built_in_names() else Assignment(name, name)
    if not (course_folder / name).is_dir():
        return base
    return _Layer(base, [(course_folder / name).resolve()], is_the_kits=False).assignment()


class _Layer:
    """The files of some folders, which add to an assignment and replace parts of it."""

    def __init__(self, base: Assignment, folders: Sequence[Path], is_the_kits: bool) -> None:
        self.base, self.home, self.is_the_kits = base, folders[-1], is_the_kits
        self.folders = (*base.folders, *folders)
        self.given = Given(self.folders)
        self.answers = replace(base.answers, given=self.given)
        self.questions = {question.id: question for question in base.questions}
        self.experiments, self.worked = dict(base.experiments), dict(base.worked)
        self.functions: dict[str, FunctionFile] = {}
        self.models: dict[str, Any] = {}  # the graded functions so far, by name

    def assignment(self) -> Assignment:
        paths = question_files(self.home)
        self._require_usable_names(paths)
        sources = [PythonFile(path) for path in paths if path.suffix.lower() == ".py"]
        experiments = [source for source in sources if _is_an_experiment(source)]
        if paths and self.base.answers.functions:
            self._define_the_kits_functions()
        self._add_functions([source for source in sources if source not in experiments])
        self._add_experiments(experiments)
        self._add_written([path for path in paths if path.suffix.lower() == ".md"])
        self._require_known_ids()
        path = self.home / "problem.py"
        problem = ProblemFile(path, self.given) if path.is_file() else None
        assignment = replace(
            self.base,
            folders=self.folders,
            questions=tuple(sorted(self.questions.values(), key=lambda q: KINDS.index(q.kind))),
            answers=self.answers,
            experiments=self.experiments,
            worked=self.worked,
        )
        lesson = assignment.file("lesson.md")
        if title := lesson and re.search(r"(?m)^# +([^<\n]+)$", text_of(lesson)):
            assignment = replace(assignment, title=title[1].strip())
        if self.is_the_kits:
            return replace(assignment, kits_functions=self.functions, kits_problem=problem)
        return replace(assignment, own_functions=self.functions, own_problem=problem)

    def _require_usable_names(self, paths: Sequence[Path]) -> None:
        if len(paths) > MOST_QUESTIONS:
            why = f"it holds over {MOST_QUESTIONS} questions"
            raise complaint(self.home / "questions", None, why)
        stems = [path.stem.lower() for path in paths]
        for path in paths:
            if path.stem.lower() in COLUMNS or stems.count(path.stem.lower()) > 1:
                raise _taken(path)
            pattern = r"[a-z][\w-]{0,60}" if path.suffix.lower() == ".md" else r"[A-Za-z]\w{0,60}"
            if not re.fullmatch(pattern, path.stem, re.ASCII):
                raise complaint(path, None, "its name is its id: use small letters, digits and _")
        for name, path in self.given.paths.items():
            top = name.partition("/")[0]
            module = top.removesuffix(".py") if name.endswith(".py") else ""
            hides_a_library = module in (*sys.stdlib_module_names, "numpy", "scipy", "matplotlib")
            if hides_a_library or top in (*HANDOUTS_OWN, "coursekit", f"{self.base.name}.ipynb"):
                raise complaint(path, None, f"the handout has its own {top}. Rename this one")

    def _define_the_kits_functions(self) -> None:
        with self.given.at_hand():
            exec(self.base.answers.script(), self.models)

    @property
    def graded(self) -> dict[str, Any]:
        return {name: self.models[name] for name in self.answers.functions}

    def _usual(self, path: Path, kind: Any, uses: Sequence[str]) -> tuple[Question, bool]:
        """Return what a file's question is like by default, and whether it is the kit's."""
        file = "" if self.is_the_kits else str(path)
        old = next((q for q in self.base.questions if q.id.lower() == path.stem.lower()), None)
        if old is None:
            new = Question(path.stem, kind, "", 0, 15, tuple(uses))
            return replace(new, file=file, is_added=not self.is_the_kits), False
        if old.kind != kind or old.id != path.stem:
            raise _taken(path)
        return replace(old, file=file), True

    def _add_functions(self, sources: Sequence[PythonFile]) -> None:
        files = {s.id: FunctionFile(s, self.given, self.is_the_kits) for s in sources}
        helpers: dict[str, str] = {}
        for file in _callees_first(files):
            self._require_own_helpers(file, helpers, [*self.answers.functions, *files])
            file.load(self.graded)
            self.models[file.id] = file.namespace[file.id]
            functions = {**self.answers.functions, file.id: file.code}
            self.answers = replace(self.answers, functions=functions)
            self.functions[file.id] = file
        for file in sorted(self.functions.values(), key=lambda file: file.order):
            earlier = [q.id for q in self.questions.values() if q.kind == "function"]
            usual, replaces = self._usual(file.path, "function", earlier)
            question = replace(file.question(usual, replaces), stub=file.stub)
            _require_callees_first(file, question, earlier, files)
            self.questions[file.id] = question
            self._add_catalogue(file)
        ids = [question.id for question in self.questions.values() if question.kind == "function"]
        in_order = {id: self.answers.functions[id] for id in ids}
        self.answers = replace(self.answers, functions=in_order)

    def _require_own_helpers(
        self, file: FunctionFile, helpers: dict[str, str], graded: Sequence[str]
    ) -> None:
        """In a notebook all questions share one namespace, so two helpers cannot share a name."""
        for name, source in file.helpers.items():
            clashes = helpers.setdefault(name, source) != source or name in graded
            if clashes and not source.startswith(("import ", "from ")):
                raise complaint(file.path, None, f"another question has a {name}. Rename this one")

    def _add_catalogue(self, file: FunctionFile) -> None:
        mistakes = [mistake for mistake in self.answers.mistakes if mistake.question != file.id]
        for mistake in file.mistakes():
            if any(other.id == mistake.id for other in mistakes):
                raise complaint(file.path, None, f"two mistakes have the id {mistake.id}")
            mistakes.append(mistake)
        styles = {}
        for name, edits in self.answers.edits_by_style.items():
            styles[name] = {id: edit for id, edit in edits.items() if id != file.id}
        for name, edit in file.styles().items():
            styles.setdefault(name, {})[file.id] = edit
        styles = {name: edits for name, edits in styles.items() if edits}
        self.answers = replace(self.answers, mistakes=mistakes, edits_by_style=styles)

    def _add_experiments(self, sources: Sequence[PythonFile]) -> None:
        files = [ExperimentFile(source, self.given, self.is_the_kits) for source in sources]
        for file in files:
            file.load(self.graded)
        solutions = dict(self.answers.solutions)
        for file in sorted(files, key=lambda file: file.order):
            usual, replaces = self._usual(file.path, "experiment", list(self.answers.functions))
            self.questions[file.id] = file.question(usual, replaces)
            self.experiments[file.id], solutions[file.id] = file, file.solution
        self.answers = replace(self.answers, solutions=solutions)

    def _add_written(self, paths: Sequence[Path]) -> None:
        files = []
        for path in paths:
            usual, replaces = self._usual(path, "written", ())
            files.append(read_written(path, usual, replaces, self.graded, self.given))
        written = dict(self.answers.written)
        for file in sorted(files, key=lambda file: file.order):
            id = file.question.id
            self.questions[id], written[id] = file.question, file.written
            self.worked.pop(id, None)
            if file.worked:
                self.worked[id] = file.worked
        self.answers = replace(self.answers, written=written)

    def _require_known_ids(self) -> None:
        for question in self.questions.values():
            for id in question.uses:
                if id not in self.answers.functions:
                    raise complaint(
                        Path(question.file), None, f"it uses {id}, which is no function"
                    )


def _is_an_experiment(source: PythonFile) -> bool:
    has_cases = any(name.startswith("cases") for name in source.definitions)
    return "answers" in source.definitions and not (source.id in source.definitions and has_cases)


def _taken(path: Path) -> KitError:
    return complaint(path, None, f"the id {path.stem} is taken. Give the file another name")


def _callees_first(files: dict[str, FunctionFile]) -> list[FunctionFile]:
    calls = {id: sorted(file.reads & files.keys()) for id, file in files.items()}
    try:
        return [files[id] for id in graphlib.TopologicalSorter(calls).static_order()]
    except graphlib.CycleError as error:
        circle = error.args[1]
        raise complaint(files[circle[0]].path, None, " calls ".join(circle[::-1])) from None


def _require_callees_first(
    file: FunctionFile, question: Question, earlier: Sequence[str], files: dict[str, FunctionFile]
) -> None:
    """A helper is graded before its callers, so that a stand-in can take its place in them."""
    for id in (*question.uses, *sorted(file.reads & files.keys())):
        if id in files and id not in earlier:
            raise complaint(
                file.path, None, f"it uses {id}, so its ORDER must come after that one's"
            )
