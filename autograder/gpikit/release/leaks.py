"""Searching a handout for what students must not get."""

import json
import re
from collections.abc import Iterator

from gpikit_assignments.coursekit.cases import Case, to_json

from ..common.errors import KitError
from ..common.files import Files
from ..course.homework import Homework

TELLING = 30  # characters; shorter lines, such as `return V`, could be anybody's


def _squeezed(text: str) -> str:
    return re.sub(r"\s|: np\.ndarray", "", text)


def _answer_lines(homework: Homework) -> Iterator[tuple[str, str]]:
    answers = homework.answers
    for question in homework.assignment.questions:
        if question.kind == "written":
            text = "\n".join(answers.written(question.id))
        else:
            # A function's signature is in its stub too.
            text = re.sub(r"(?s)\Adef .*?:\n", "", answers.code(question.id))
        for line in map(_squeezed, text.splitlines()):
            if len(line) >= TELLING:
                yield f"the answer to {question.id}", line


def _arguments(case: Case) -> str:
    return _squeezed(json.dumps(case.arguments, default=to_json))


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
            text = data.decode()
            if name.endswith(".ipynb"):
                text += "".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
            text = _squeezed(text)
            for what, needle in [*self.secret, *self.answers, *self.hidden * ('"array"' in text)]:
                if needle in text:
                    raise KitError(f"The handout's {name} holds {what}. Nothing was written.")
