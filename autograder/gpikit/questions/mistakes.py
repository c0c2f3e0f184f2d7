"""Known mistakes, written as edits to the model answer so that each shows only its departure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

# Replacements within one answer. New lines take the indentation of the line that they replace.
Edit = Mapping[str, str]

# What a student's outputs must share with the mistake's for it to be named. All but the first
# are for mistakes whose numbers depend on luck or on details; they are tried only after it.
Sign = Literal["outputs", "chance", "verdicts", "changed", "unsteady", "remembers", "close"]

MistakeKind = Literal["slip", "rule", "misunderstanding"]

# Turns of `while` loops before a run counts as endless. Unlike time, it is the same everywhere.
FUEL = 5000


@dataclass(frozen=True)
class Mistake:
    """A catalogued mistake: the edits that make it, and the hint that a student gets for it."""

    id: str
    kind: MistakeKind
    hint: str
    forms: tuple[Edit | str, ...]  # ways to make it that give different outputs
    sign: Sign = "outputs"
    common: bool = False  # every variant problem must expose it
    question: str = ""  # these two are filled in from the file that lists it
    fuel: int = FUEL


def slip(
    id: str, hint: str, *forms: Edit | str, sign: Sign = "outputs", common: bool = False
) -> Mistake:
    """Return a mistake of the hand, such as a swapped index."""
    return Mistake(id, "slip", hint, forms, sign, common)


def rule(
    id: str, hint: str, *forms: Edit | str, sign: Sign = "outputs", common: bool = False
) -> Mistake:
    """Return the mistake of overlooking a rule that the question states."""
    return Mistake(id, "rule", hint, forms, sign, common)


def misunderstanding(
    id: str, hint: str, *forms: Edit | str, sign: Sign = "outputs", common: bool = False
) -> Mistake:
    """Return a mistake that shows a wrong idea of the method."""
    return Mistake(id, "misunderstanding", hint, forms, sign, common)


def before(line: str, new: str) -> dict[str, str]:
    """Return the edit that puts a new line before this one."""
    return {line: f"{new}\n{line}"}
