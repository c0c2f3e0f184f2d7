"""What a question file or a problem.py may import. docs/extending.md shows each in use."""

from gpikit_assignments.coursekit.cases import Acceptance, Parts, Refusal, Rounds, Shape
from gpikit_assignments.coursekit.values import Names, same_text, same_value

from .draws import Draws, UnfitError, redraw, require
from .examples import EVERYTHING, Answer, Example, Tier
from .mistakes import Edit, Mistake, before, misunderstanding, rule, slip
from .quiz_items import QuizItem, printed, table

__all__ = [
    "EVERYTHING",
    "Acceptance",
    "Answer",
    "Draws",
    "Edit",
    "Example",
    "Mistake",
    "Names",
    "Parts",
    "QuizItem",
    "Refusal",
    "Rounds",
    "Shape",
    "Tier",
    "UnfitError",
    "before",
    "misunderstanding",
    "printed",
    "redraw",
    "require",
    "rule",
    "same_text",
    "same_value",
    "slip",
    "table",
]
