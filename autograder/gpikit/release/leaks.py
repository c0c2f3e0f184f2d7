"""Searching a handout for what students must not get."""

import functools
import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.codec import encoded

from ..common.errors import KitError
from ..common.files import Files
from ..course.assignments.loading import KIT
from ..course.assignments.question import Question
from ..course.files.starter import without_markers
from ..course.homework import Homework
from .handout import PROBLEM_FILES

TELLING = 30  # characters; shorter lines, such as `return V`, could be anybody's
SHORTEST_SECRET = 12  # characters; a secret as short as a word would turn up by chance


class Needle(NamedTuple):
    """A text that no file of a handout may hold."""

    description: str
    text: str  # squeezed


class LeakSearch:
    """A search for one homework's secret, model answers and hidden cases."""

    def __init__(self, homework: Homework) -> None:
        self.hidden_cases = list(_hidden_cases(homework))
        self.needles = []
        if len(homework.secret) >= SHORTEST_SECRET:
            self.needles.append(Needle("the secret", squeezed(homework.secret)))
        for question in homework.assignment.questions:
            self.needles += _answer_lines(homework, question)

    def refuse_leaks(self, files: Files) -> None:
        """Raise KitError if one of these files holds something that students must not get."""
        for name, data in files.items():
            if name.startswith(PROBLEM_FILES):
                continue  # numbers, and a story that the notebook would hold otherwise
            text = _searchable(name, data)
            needles = list(self.needles)
            holds_cases = '{"dict":' in text
            if holds_cases:
                needles += self.hidden_cases
            for needle in needles:
                if needle.text in text:
                    raise KitError(
                        f"The handout's {name} holds {needle.description}. Nothing was written."
                    )


def squeezed(text: str) -> str:
    """Return the text without the white space and the annotation in which copies may differ."""
    return re.sub(r"\s|: np\.ndarray", "", text)


def _searchable(name: str, data: bytes) -> str:
    """Return a file's squeezed text. A notebook's cells follow it, without JSON's escapes."""
    text = data.decode(errors="replace")
    if name.endswith(".ipynb"):
        cells = json.loads(text)["cells"]
        for cell in cells:
            text += "".join(cell["source"])
    return squeezed(text)


@functools.cache
def _kits_text() -> str:
    """Return what students get anyway. A line of an instructor's answer may be like one of it."""
    texts = []
    for pattern in ("coursekit/*.py", "*/figures.py", "*/lesson.md", "parts.md"):
        texts += [path.read_text("utf-8") for path in KIT.glob(pattern)]
    return squeezed("".join(texts))


@functools.lru_cache(maxsize=8)
def _handed_out_on_purpose(homework: Homework) -> str:
    """Return all starter code, and what another tool's handout showed already."""
    texts = [question.stub for question in homework.questions if _has_starter(question)]
    original = homework.assignment.original
    if original:
        texts += [cell.source for cell in original.cells]
        texts += original.shown
    return squeezed("".join(texts))


def _has_starter(question: Question) -> bool:
    return question.has_starter_code or bool(question.cells)


def _answer_lines(homework: Homework, question: Question) -> Iterator[Needle]:
    """Yield the lines of a model answer that would give it away."""
    stub = _handed_out_on_purpose(homework) + squeezed(question.stub)
    for line in _private_text(homework, question).splitlines():
        text = squeezed(line)
        if len(text) < TELLING or text in stub:
            continue
        if question.file and text in _kits_text():
            continue
        yield Needle(f"the answer to {question.id} ({line.strip()[:50]})", text)


def _private_text(homework: Homework, question: Question) -> str:
    """Return a model answer without the parts that the handout may rightly have too."""
    if question.kind == "written":
        answer_and_rubric = without_markers("\n".join(homework.answers.written[question.id]))
        # A formula on a line of its own may well be the lesson's too.
        return re.sub(r"(?ms)^\$\$.*?\$\$|^\s*(import|from) [^\n]*", "", answer_and_rubric)
    code = without_markers(homework.answers.code(question.id))
    if question.kind == "experiment":
        return re.sub(r"(?m)^\s*(import|from) .*", "", code)
    # The stub has these too, though it may lay them out otherwise.
    signatures_and_imports = rf"(?ms)^(def {question.id}|    def \w+)\(.*?:$|^(import|from) [^\n]*"
    return re.sub(signatures_and_imports, "", code)


def _hidden_cases(homework: Homework) -> Iterator[Needle]:
    """Yield the arguments of each hidden case that is not a public one too."""
    public = set()
    hidden = {}  # the name of the function, by the arguments
    for check in homework.function_checks:
        for case in () if check.test else check.cases:
            if check.hidden:
                hidden[_arguments(case)] = case.name
            else:
                public.add(_arguments(case))
    for arguments, function in hidden.items():
        if arguments not in public:
            yield Needle(f"a hidden case of {function}", arguments)


def _arguments(case: Case) -> str:
    return squeezed(json.dumps(encoded(case.arguments)))
