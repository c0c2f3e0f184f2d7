"""One student's paper, and the two pages that print a class's papers and their key."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..common.markup import formulas, rendered
from ..common.names import name_of
from ..common.pages import MATHJAX, page
from ..questions.draws import Draws
from . import own_code
from .exercise import OUT_OF, Exercise
from .own_code import CodeQuestion
from .setter import Setter

MOST_PLACES = 720  # any number of choices up to 6 divides it, so each place is as likely


@dataclass(frozen=True)
class Paper:
    student: str  # empty on a paper that is only numbered
    name: str
    exercises: tuple[Exercise, ...]
    own_code: CodeQuestion | None = None

    @property
    def code(self) -> str:
        """What shows that a paper and a key belong together. It changes with any question."""
        texts = [(exercise.text, exercise.choices) for exercise in self.exercises]
        code = self.own_code and (self.own_code.lines, self.own_code.arguments)
        return name_of(texts, code)[:6]

    @property
    def out_of(self) -> int:
        return OUT_OF * (len(self.exercises) + bool(self.own_code))

    @property
    def minutes(self) -> int:
        minutes = sum(exercise.minutes for exercise in self.exercises)
        return int(minutes + (own_code.MINUTES if self.own_code else 0) + 0.5)


class Meaning(NamedTuple):
    """What a wrong answer shows. The key prints it once, and refers to it by its label."""

    label: str
    hint: str


def exercises_for(setters: Sequence[Setter], seed: str, has_own_code: bool) -> list[Exercise]:
    """Return a paper's exercises. The last spare one gives way to a question on their code."""
    exercises = []
    for setter in setters:
        draws = Draws(seed, setter.topic.id)
        exercises.append(setter.exercise(draws, turn=draws.integer(1, MOST_PLACES)))
    spares = [exercise for exercise in exercises if exercise.spare]
    if has_own_code and spares:
        exercises.remove(spares[-1])
    return exercises


def papers_page(title: str, papers: Sequence[Paper]) -> bytes:
    """Return the page that prints every student's paper."""
    return _page("papers", title, papers)


def key_page(title: str, papers: Sequence[Paper]) -> bytes:
    """Return the page that the papers are marked from."""
    return _page("key", title, papers)


def _meanings_in(papers: Sequence[Paper]) -> dict[str, Meaning]:
    """Return the meanings by their hints, in the order of the questions."""
    places: dict[str, int] = {}
    for paper in papers:
        for place, exercise in enumerate(paper.exercises):
            for wrong in exercise.wrong:
                places.setdefault(wrong.hint, place)
    hints = sorted(places, key=lambda hint: places[hint])
    return {hint: Meaning(f"M{number}", hint) for number, hint in enumerate(hints, start=1)}


def _page(name: str, title: str, papers: Sequence[Paper]) -> bytes:
    texts = []
    for paper in papers:
        for exercise in paper.exercises:
            texts += [exercise.text, exercise.working, *exercise.choices]
    # MathJax is two megabytes, and takes its time over a whole class.
    has_formulas = any(next(formulas(text), "") for text in texts)
    return page(
        name,
        [MATHJAX] if has_formulas else [],
        title=title,
        papers=papers,
        out_of=OUT_OF,
        rendered=rendered,
        meanings_in=_meanings_in,
        two_pages=any(paper.own_code for paper in papers),
    )
