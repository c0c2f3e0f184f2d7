"""An exercise is an item with its right answer, and the wrong ones that the mistakes lead to."""

from dataclasses import dataclass, field

from ..common.markup import rendered
from ..questions.quiz_items import printed

OUT_OF = 4  # marks for each question, so that a quarter is a whole mark
TOLERANCE = 0.01  # answers are asked for to two decimals
Value = float | str


@dataclass(frozen=True)
class WrongAnswer:
    value: Value
    mistake: str
    hint: str
    marks: int


@dataclass(frozen=True)
class Exercise:
    topic: str
    title: str
    text: str
    working: str
    right: Value
    wrong: tuple[WrongAnswer, ...]
    choices: tuple[str, ...]
    minutes: float
    spare: bool
    pictures: dict[str, str] = field(default_factory=dict)  # their data, by the names in its texts

    @property
    def place(self) -> int:
        """Where the right choice stands, from 0. A typed number has only that one place."""
        return self.choices.index(str(self.right)) if self.choices else 0

    def marks_for(self, answer: Value) -> int:
        """Return what an answer earns."""
        known = [(self.right, OUT_OF), *((wrong.value, wrong.marks) for wrong in self.wrong)]
        for value, marks in known:
            if isinstance(value, str) or isinstance(answer, str):
                if answer == value:
                    return marks
            elif round(abs(answer - value), 9) <= TOLERANCE:
                return marks
        return 0

    def html(self, markdown: str) -> str:
        """Return one of its texts as HTML, with the pictures inside."""
        return rendered(markdown, self.pictures.__getitem__)

    def label(self, value: Value) -> str:
        """Return an answer as a student writes it on paper: a number, or a choice's letter."""
        if isinstance(value, str):
            return chr(ord("a") + self.choices.index(value))
        return printed(value)
