"""Laying the files of some folders over an assignment, to add questions and to replace some."""

import graphlib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from ..files.experiment_file import ExperimentFile
from ..files.function_file import FunctionFile
from ..files.given import Given
from ..files.problem_file import ProblemFile
from ..files.python_file import PythonFile
from ..files.running import complaint, text_of
from ..files.written_file import read_written
from .assignment import Assignment
from .file_names import id_is_taken, question_files, require_usable_given_names, require_usable_ids
from .question import Question, QuestionKind

KIND_ORDER = ["function", "experiment", "written"]
TITLE = re.compile(r"(?m)^# +([^<\n]+)$")
USUAL_MINUTES = 15
BY_ORDER = attrgetter("order")


class Layer:
    """The files of some folders, which add to an assignment and replace parts of it."""

    def __init__(self, base: Assignment, folders: Sequence[Path], is_the_kits: bool) -> None:
        self.base = base
        self.home = folders[-1]  # the folder that has the questions
        self.is_the_kits = is_the_kits
        self.folders = (*base.folders, *folders)
        self.given = Given(self.folders)
        self.answers = replace(base.answers, given=self.given)
        self.questions = {question.id: question for question in base.questions}
        self.experiments = dict(base.experiments)
        self.worked = dict(base.worked)
        self.functions: dict[str, FunctionFile] = {}
        self.models: dict[str, Any] = {}  # the graded functions so far, by name

    def assignment(self) -> Assignment:
        """Read the files, and return the assignment that they make of the base."""
        self._add_questions()
        problem_path = self.home / "problem.py"
        problem = ProblemFile(problem_path, self.given) if problem_path.is_file() else None
        by_kind = sorted(self.questions.values(), key=lambda each: KIND_ORDER.index(each.kind))
        assignment = replace(
            self.base,
            folders=self.folders,
            questions=tuple(by_kind),
            answers=self.answers,
            experiments=self.experiments,
            worked=self.worked,
        )
        assignment = replace(assignment, title=_title_of(assignment))
        if self.is_the_kits:
            return replace(assignment, kits_functions=self.functions, kits_problem=problem)
        return replace(assignment, own_functions=self.functions, own_problem=problem)

    def _add_questions(self) -> None:
        paths = question_files(self.home)
        require_usable_ids(self.home, paths)
        require_usable_given_names(self.given, self.base.name)
        functions, experiments, written = [], [], []
        for path in paths:
            if path.suffix.lower() == ".md":
                written.append(path)
                continue
            source = PythonFile(path)
            if _is_an_experiment(source):
                experiments.append(source)
            else:
                functions.append(source)

        if paths and self.base.answers.functions:
            self._define_the_kits_functions()
        self._add_functions(functions)
        self._add_experiments(experiments)
        self._add_written(written)
        self._require_known_ids()

    def _define_the_kits_functions(self) -> None:
        with self.given.at_hand():
            exec(self.base.answers.script(), self.models)

    def _graded(self) -> dict[str, Any]:
        """Return the model functions that have been read so far, by name."""
        return {name: self.models[name] for name in self.answers.functions}

    def _function_ids(self) -> list[str]:
        return [id for id, question in self.questions.items() if question.kind == "function"]

    def _usual(self, path: Path, kind: QuestionKind, uses: Sequence[str]) -> tuple[Question, bool]:
        """Return what a file's question is like by default, and whether it replaces the kit's."""
        file = "" if self.is_the_kits else str(path)
        for old in self.base.questions:
            if old.id.lower() == path.stem.lower():
                if old.kind != kind or old.id != path.stem:
                    raise id_is_taken(path)
                return replace(old, file=file), True
        new = Question(
            id=path.stem,
            kind=kind,
            title="",
            points=0,
            minutes=USUAL_MINUTES,
            uses=tuple(uses),
            file=file,
            is_added=not self.is_the_kits,
        )
        return new, False

    def _add_functions(self, sources: Sequence[PythonFile]) -> None:
        """Run the files in the order of their calls, and set their questions in their ORDER."""
        files = {}
        for source in sources:
            files[source.id] = FunctionFile(source, self.given, self.is_the_kits)

        helpers: dict[str, str] = {}
        for file in _callees_first(files):
            _claim_helpers(file, helpers, graded=[*self.answers.functions, *files])
            self._load_function(file)

        for file in sorted(self.functions.values(), key=BY_ORDER):
            earlier = self._function_ids()
            usual, replaces = self._usual(file.path, "function", uses=earlier)
            question = replace(
                file.question(usual, replaces), stub=file.stub, has_starter_code=bool(file.starter)
            )
            _require_callees_first(file, question, earlier, files)
            self.questions[file.id] = question
            self._add_mistakes(file)
            self._add_styles(file)

        in_order = {id: self.answers.functions[id] for id in self._function_ids()}
        self.answers = replace(self.answers, functions=in_order)

    def _load_function(self, file: FunctionFile) -> None:
        file.load(self._graded())
        file.graded_code = self.answers.script()
        self.models[file.id] = file.namespace[file.id]
        functions = {**self.answers.functions, file.id: file.code}
        chances = {**self.answers.chances, file.id: file.chances}
        self.answers = replace(self.answers, functions=functions, chances=chances)
        self.functions[file.id] = file

    def _add_mistakes(self, file: FunctionFile) -> None:
        """Put the file's mistakes in place of any that its question had."""
        mistakes = [mistake for mistake in self.answers.mistakes if mistake.question != file.id]
        ids = {mistake.id for mistake in mistakes}
        for mistake in file.mistakes():
            if mistake.id in ids:
                raise complaint(file.path, None, f"two mistakes have the id {mistake.id}")
            ids.add(mistake.id)
            mistakes.append(mistake)
        self.answers = replace(self.answers, mistakes=mistakes)

    def _add_styles(self, file: FunctionFile) -> None:
        """Put the file's styles in place of any that its question had."""
        styles = {}
        for name, edits in self.answers.edits_by_style.items():
            styles[name] = dict(edits)
            styles[name].pop(file.id, None)
        for name, edit in file.styles().items():
            styles.setdefault(name, {})[file.id] = edit
        in_use = {name: edits for name, edits in styles.items() if edits}
        self.answers = replace(self.answers, edits_by_style=in_use)

    def _add_experiments(self, sources: Sequence[PythonFile]) -> None:
        files = [ExperimentFile(source, self.given, self.is_the_kits) for source in sources]
        for file in files:
            file.load(self._graded())
            file.graded_code = self.answers.script()
        solutions = dict(self.answers.solutions)
        earlier = list(self.answers.functions)
        for file in sorted(files, key=BY_ORDER):
            usual, replaces = self._usual(file.path, "experiment", uses=earlier)
            question = self.questions[file.id] = file.question(usual, replaces)
            for id in question.uses:
                if id not in earlier:
                    why = f"it uses {id}, which is no function, and no earlier question with tests"
                    raise complaint(file.path, file.source.line_of("USES"), why)
            if question.is_placed:
                earlier.append(file.id)
            self.experiments[file.id] = file
            solutions[file.id] = file.solution
        self.answers = replace(self.answers, solutions=solutions)

    def _add_written(self, paths: Sequence[Path]) -> None:
        files = []
        for path in paths:
            usual, replaces = self._usual(path, "written", uses=())
            files.append(read_written(path, usual, replaces, self._graded(), self.given))
        written = dict(self.answers.written)
        solutions = dict(self.answers.solutions)
        for file in sorted(files, key=BY_ORDER):
            id = file.question.id
            self.questions[id] = file.question
            written[id] = file.written
            solutions[id] = file.solution
            self.worked.pop(id, None)
            if file.worked:
                self.worked[id] = file.worked
        self.answers = replace(self.answers, written=written, solutions=solutions)

    def _require_known_ids(self) -> None:
        for question in self.questions.values():
            for id in question.uses if question.kind == "function" else ():
                if id not in self.answers.functions:
                    why = f"it uses {id}, which is no function"
                    raise complaint(Path(question.file), None, why)


def _title_of(assignment: Assignment) -> str:
    """Return the first heading of the lesson, or else the title that the assignment has."""
    lesson = assignment.file("lesson.md")
    if lesson is None:
        return assignment.title
    heading = TITLE.search(text_of(lesson))
    return heading[1].strip() if heading else assignment.title


def _is_an_experiment(source: PythonFile) -> bool:
    has_cases = any(name.startswith(("cases", "test_")) for name in source.definitions)
    if source.id in source.definitions and has_cases:
        return False
    return "answers" in source.definitions or source.line_of("SOLUTION") is not None


def _claim_helpers(file: FunctionFile, helpers: dict[str, str], graded: Collection[str]) -> None:
    """Add the file's helpers to `helpers`, and raise KitError if one's name is taken.

    In a notebook all questions share one namespace, so two helpers cannot share a name.
    """
    for name, source in file.helpers.items():
        first_source = helpers.setdefault(name, source)
        is_taken = first_source != source or name in graded
        if is_taken and not source.startswith(("import ", "from ")):
            raise complaint(file.path, None, f"another question has a {name}. Rename this one")


def _callees(file: FunctionFile, files: dict[str, FunctionFile]) -> list[str]:
    return sorted(file.reads & files.keys())


def _callees_first(files: dict[str, FunctionFile]) -> list[FunctionFile]:
    calls = {id: _callees(file, files) for id, file in files.items()}
    try:
        return [files[id] for id in graphlib.TopologicalSorter(calls).static_order()]
    except graphlib.CycleError as error:
        circle = error.args[1]
        raise complaint(files[circle[0]].path, None, " calls ".join(reversed(circle))) from None


def _require_callees_first(
    file: FunctionFile, question: Question, earlier: Sequence[str], files: dict[str, FunctionFile]
) -> None:
    """Raise KitError unless the functions that this one uses come before it.

    A helper is graded before its callers, so that a stand-in can take its place in them.
    """
    for id in (*question.uses, *_callees(file, files)):
        if id in files and id not in earlier:
            why = f"it uses {id}, so its ORDER must come after that one's"
            raise complaint(file.path, None, why)
