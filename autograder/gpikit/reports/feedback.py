"""One student's feedback. It holds no flag for the staff, and nothing of a classmate's."""

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..common.markup import rendered
from ..common.pages import MATHJAX, filled, page
from ..course.rubric import rubric_items
from ..course.spec import Question
from ..grading.verdict import CheckResult, Place
from ..ledger.standing import Standing
from ..submissions.notebook import defined_in
from .answers import Answer, Listing, Reading
from .reasons import reasons
from .results import why_no_score


@dataclass
class Section:
    question: Question
    mark: float | None = None
    checks_gave: float | None = None  # where a person has overridden them
    comment: str = ""
    hint: str = ""
    reasons: Sequence[str] = ()
    lines: Sequence[str] = ()  # at which a change is enough
    notes: Sequence[str] = ()
    checks: Sequence[tuple[CheckResult, float]] = ()  # each with its points
    code: Sequence[Listing] = ()
    answer: Answer | None = None
    rubric: Sequence[tuple[bool, float, str]] = ()  # whether it was met, its points and its text


@dataclass
class Feedback:
    standing: Standing
    reading: Reading
    public: bool = False  # only what a student may know before the deadline
    personal: bool = True  # not so where a whole group reads it
    sections: list[Section] = field(init=False)

    def __post_init__(self) -> None:
        homework, self.unshown = self.standing.homework, list(self.reading.code)
        shown = self.standing.total is not None or self.standing.verdict.scored
        self.sections = [self._section(question) for question in homework.questions if shown]

    @property
    def adjustments(self) -> list[tuple[float, str]]:
        if self.public:
            return []
        return self.standing.extras if self.personal else self.standing.penalty

    @property
    def total(self) -> float | None:
        if self.public or self.standing.total is None:
            return None
        if self.personal:
            return self.standing.total
        return round(self.standing.earned + sum(points for points, _ in self.adjustments), 2)

    @property
    def no_score(self) -> str:
        return "" if self.sections else why_no_score(self.standing.verdict)

    def _section(self, question: Question) -> Section:
        standing, section = self.standing, Section(question)
        entry, result = standing.entries[question.id], standing.verdict.questions.get(question.id)
        section.answer = self.reading.answers.get(question.id)
        if result:
            pairs = zip(result.checks, result.shares(question.points), strict=True)
            section.checks = [pair for pair in pairs if not (self.public and pair[0].hidden)]
            section.notes, section.code = result.notes, list(self._code_of(question, result.checks))
        if self.public:
            return section
        section.mark, section.comment = standing.marks[question.id], entry.comment
        if result:
            section.hint = "" if result.charged_to else result.hint
            section.reasons = list(reasons(result, question))
            self._mark_lines(section, result.places)
            section.checks_gave = None if entry.mark is None else result.mark(question)
        elif entry.items or entry.mark in (0, question.points):
            items = (
                rubric_items(standing.homework.answers.written[question.id].rubric)
                if question.kind == "written"
                else []
            )
            section.rubric = [
                (
                    number in entry.items or entry.mark == question.points,
                    percent * question.points / 100,
                    text,
                )
                for number, (percent, text) in enumerate(items, start=1)
            ]
        return section

    def _mark_lines(self, section: Section, places: Sequence[Place]) -> None:
        for place, listing in itertools.product(places, self.reading.code):
            if (place.cell, place.file) == (listing.cell, listing.file):
                lines = re.split(r"\r\n?|\n", listing.source)[place.line - 1 : place.line]
                section.lines = [*section.lines, *(f"{place}: {line.strip()}" for line in lines)]
                listing.marked += (place.line,)
                if listing in self.unshown:
                    self.unshown.remove(listing)
                    section.code = [*section.code, listing]

    def _code_of(self, question: Question, checks: Sequence[CheckResult]) -> Iterator[Listing]:
        """The cells that define its function or its variables. Each is shown once."""
        names = (
            [question.id] if question.kind == "function" else [c.title.split()[-1] for c in checks]
        )
        for listing in list(self.unshown):
            if listing.cell and defined_in(listing.source, [re.escape(name) for name in names]):
                self.unshown.remove(listing)
                yield listing

    def page(self, mathjax: str = "") -> bytes:
        """With `mathjax`, a path, the page is not whole without that file."""
        texts = [
            s.comment + str(s.rubric) + (s.answer.html if s.answer else "") for s in self.sections
        ]
        has_maths = any(re.search(r"\$|\\(begin|[(\[])", text) for text in texts)
        scripts = [MATHJAX] if has_maths and not mathjax else []
        return page(
            "feedback", scripts, mathjax if has_maths else "", feedback=self, rendered=rendered
        )

    def markdown(self, section: Section | None = None) -> str:
        """One question's, or else what comes before them all."""
        text = filled("feedback.md", feedback=self, section=section, fenced=_fenced)
        return re.sub(r"\n{3,}", "\n\n", text).strip()


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text}\n{fence}"
