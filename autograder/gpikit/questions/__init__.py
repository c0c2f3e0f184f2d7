"""What a question file or a problem.py may import. docs/extending.md shows each in use."""

from gpikit_assignments.coursekit.cases import Acceptance, Chances, Parts, Refusal, Rounds, Shape
from gpikit_assignments.coursekit.chance import assert_drawn_from, epsilon_greedy_chances, estimate
from gpikit_assignments.coursekit.experience import recorded
from gpikit_assignments.coursekit.values import (
    Names,
    assert_within,
    hand_over,
    same_text,
    same_value,
)

from .draws import Draws, UnfitError, redraw, require
from .examples import EVERYTHING, Answer, Example, Tier
from .mistakes import Edit, Mistake, before, misunderstanding, rule, slip
from .quiz_items import QuizItem, printed, table

__all__ = [
    "EVERYTHING",
    "Acceptance",
    "Answer",
    "Chances",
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
    "assert_drawn_from",
    "assert_within",
    "before",
    "epsilon_greedy_chances",
    "estimate",
    "hand_over",
    "misunderstanding",
    "printed",
    "recorded",
    "redraw",
    "require",
    "rule",
    "same_text",
    "same_value",
    "slip",
    "table",
]
