"""What course.toml says of an assignment's quiz."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QuizRule:
    """The settings of one assignment's quiz."""

    points: float = 0  # that it adds to the total. With none, its marks are only reported.
    items: tuple[str, ...] | None = None  # by default, all on the functions that are set
    bank: int = 20  # variants of each item, for Moodle and Canvas
    far_below: float = 40  # in points of per cent, between the homework and the quiz


NO_QUIZ = QuizRule()
