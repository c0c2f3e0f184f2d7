"""What a question file or a problem.py may import. docs/extending.md shows each in use."""

from gpikit_assignments.coursekit.cases import Acceptance, Parts, Refusal, Rounds, Shape

from .draws import Draws, UnfitError, redraw, require
from .examples import EVERYTHING, Answer, Example, Tier
from .mistakes import Edit, Mistake, before, misunderstanding, rule, slip

__all__ = [
    "EVERYTHING",
    "Acceptance",
    "Answer",
    "Draws",
    "Edit",
    "Example",
    "Mistake",
    "Parts",
    "Refusal",
    "Rounds",
    "Shape",
    "Tier",
    "UnfitError",
    "before",
    "misunderstanding",
    "redraw",
    "require",
    "rule",
    "slip",
]
