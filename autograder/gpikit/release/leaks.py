"""Searching a handout for what students must not get."""

import functools
import json
import re
from collections.abc import Iterator

from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.codec import encoded

from ..common.errors import KitError
from ..common.files import Files
from ..course.homework import Homework
from ..course.loading import KIT
from .handout import PROBLEM_FILES

TELLING = 30  # characters; shorter lines, such as `return V`, could be anybody's


def _squeezed(text: str) -> str:
    return re.sub(r"\s|: np\.ndarray", "", text)


@functools.cache
def _kits_text() -> str:
    """What students get anyway. A line of an instructor's answer may be like one of these."""
    paths = [*KIT.glob("coursekit/*.py"), *KIT.glob("*/figures.py"), *KIT.glob("*/lesson.md")]
    return _squeezed("".join(path.read_text("utf-8") for path in [*paths, KIT / "parts.md"]))


def _answer_lines(homework: Homework) -> Iterator[tuple[str, str]]:
    answers = homework.answers
    for question in homework.assignment.questions:
        if question.kind == "written":
            # A formula on a line of its own may well be the lesson's too.
            text = re.sub(r"(?ms)^\$\$.*?\$\$", "", "\n".join(answers.written[question.id]))
        elif question.stub:  # whose signature may be laid out otherwise
            public = rf"(?ms)^(def {question.id}|    def \w+)\(.*?:$|^(import|from) [^\n]*"
            text = re.sub(public, "", answers.code(question.id))
        else:
            text = answers.code(question.id)
        given = _squeezed(question.stub)
        for line in text.splitlines():
            is_long = len(needle := _squeezed(line)) >= TELLING
            if is_long and needle not in given and not (question.file and needle in _kits_text()):
                yield f"the answer to {question.id} ({line.strip()[:50]})", needle


def _arguments(case: Case) -> str:
    return _squeezed(json.dumps(encoded(case.arguments)))


class LeakSearch:
    def __init__(self, homework: Homework) -> None:
        cases = [(check.hidden, case) for check in homework.function_checks for case in check.cases]
        public = {_arguments(case) for hidden, case in cases if not hidden}
        hidden_only = {_arguments(case): case.name for hidden, case in cases if hidden}
        self.answers = list(_answer_lines(homework))
        self.hidden = [
            (f"a hidden case of {q}", text) for text, q in hidden_only.items() if text not in public
        ]
        # A secret as short as a word would turn up by chance.
        self.secret = [("the secret", _squeezed(homework.secret))] * (len(homework.secret) >= 12)

    def refuse_leaks(self, files: Files) -> None:
        for name, data in files.items():
            if name.startswith(PROBLEM_FILES):
                continue  # numbers, and a story that the notebook would hold otherwise
            text = data.decode(errors="replace")
            if name.endswith(".ipynb"):
                text += "".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
            text = _squeezed(text)
            needles = self.secret + self.answers
            if '{"dict":' in text:  # it holds cases
                needles += self.hidden
            for what, needle in needles:
                if needle in text:
                    raise KitError(f"The handout's {name} holds {what}. Nothing was written.")
