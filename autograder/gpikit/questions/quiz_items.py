"""One item of a quiz, as a function `quiz_TOPIC` in a question file returns it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

MINUS = "\N{MINUS SIGN}"


@dataclass(frozen=True, kw_only=True)
class QuizItem:
    """A small case of a graded function, to be worked by hand.

    It states no answer. That comes from the model answer, and the wrong ones from the mistakes.
    """

    text: str  # in Markdown, with all the numbers that are needed
    arguments: tuple[Any, ...]  # as `cases` would yield them
    # It gets the function and the arguments, and returns a number or one of the choices.
    ask: Callable[..., Any] | None = None
    working: str = ""  # for the key
    mistakes: Sequence[str] = ()  # the ids of those that must lead to different answers
    choices: Sequence[str] = ()
    minutes: float = 2
    spare: bool = False  # on paper it gives way to the question on the student's own code
    function: str = ""  # for an item that does not lie in its function's file


def printed(value: Any) -> str:
    """Return a number as it is printed in a quiz, such as 2.5 for 2.50000001."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value)
    digits = f"{round(float(value), 4) + 0.0:.4f}".rstrip("0").rstrip(".")
    return digits.replace("-", MINUS)


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    """Return a table in Markdown, with an empty line before and after it."""
    titles = [printed(title) for title in header]
    lines = [titles, ["---"] * len(titles)]
    for row in rows:
        lines.append([printed(value) for value in row])
    text = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"\n\n{text}\n\n"
