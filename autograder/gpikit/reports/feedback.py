"""One student's feedback. It holds no flag for the staff, and nothing of a classmate's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..common.markup import rendered
from ..common.pages import MATHJAX, filled, page, shown
from ..course.spec import Question
from ..grading.verdict import CheckResult, Place, QuestionResult
from ..ledger.marks import Marking
from ..ledger.schemes import Scheme
from ..ledger.standing import Standing
from ..submissions.notebook import defined_in
from .answers import Reading, ShownAnswer, ShownCode
from .pictures import Addressing, with_addresses
from .reasons import arithmetic, reasons
from .results import why_no_score
from .statement import Statement, statement_of

MATHS = re.compile(r"\$|\\(begin|[(\[])")


class Tick(NamedTuple):
    """One line of what a marker made of an answer."""

    is_gain: bool
    points: str
    text: str
    is_plain: bool = False  # a marker typed it, so it is no Markdown


@dataclass
class Section:
    """The feedback on one question."""

    question: Question
    mark: float | None = None
    graders_mark: float | None = None  # where a person has set another in its place
    comment: str = ""
    pointed_at: str = ""  # the line that a marker clicked
    hint: str = ""
    reasons: Sequence[str] = ()
    places: Sequence[Place] = ()
    lines: Sequence[str] = ()  # at which a change is enough
    notes: Sequence[str] = ()
    checks: Sequence[tuple[CheckResult, float]] = ()  # each with its points
    accepted: Sequence[CheckResult] = ()
    code: Sequence[ShownCode] = ()
    answer: ShownAnswer | None = None
    lacks_an_answer: bool = False
    ticks: Sequence[Tick] = ()

    @property
    def lost(self) -> float:
        return 0 if self.mark is None else round(self.question.points - self.mark, 2)

    @property
    def failed(self) -> list[tuple[CheckResult, float]]:
        """The checks that fail through a fault of this question's, each with its points."""
        excused = {id(check) for check in self.accepted}
        return [pair for pair in self.checks if pair[0].text and id(pair[0]) not in excused]

    @property
    def where(self) -> str:
        """Where to look for what was lost."""
        if self.places:
            return " and ".join(map(str, self.places))
        if self.lacks_an_answer:
            return "no answer was found"
        if self.code and self.code[-1].cell:
            return f"cell {self.code[-1].cell}"
        return ""


@dataclass
class Feedback:
    standing: Standing
    reading: Reading
    public: bool = False  # only what a student may know before the deadline
    personal: bool = True  # not so where a whole group reads it
    sections: list[Section] = field(init=False)

    def __post_init__(self) -> None:
        self.listings = [replace(listing) for listing in self.reading.code]  # lines get marked
        self.unshown = list(self.listings)
        has_marks = self.standing.total is not None or self.standing.verdict.scored
        questions = self.standing.homework.questions if has_marks else ()
        self.sections = [self._section(question) for question in questions]

    @cached_property
    def statement(self) -> Statement | None:
        return None if self.public else statement_of(self.standing, self.personal)

    @property
    def losses(self) -> list[Section]:
        return [section for section in self.sections if section.lost]

    @property
    def no_score(self) -> str:
        return "" if self.sections else why_no_score(self.standing.verdict)

    def _section(self, question: Question) -> Section:
        standing, section = self.standing, Section(question)
        marking, result = (
            standing.markings[question.id],
            standing.verdict.questions.get(question.id),
        )
        section.answer = self.reading.answers.get(question.id)
        if question.kind == "written" and not section.answer:
            section.lacks_an_answer = not self._was_found_elsewhere(marking)
        if result:
            self._add_checks(section, result)
        if self.public:
            return section
        section.mark, section.comment = standing.marks[question.id], marking.comment
        section.ticks = list(_ticks(marking, standing.schemes[question.id]))
        if result:
            self._add_findings(section, result, marking)
        return section

    def _was_found_elsewhere(self, marking: Marking) -> bool:
        """Return whether a person has marked an answer that the kit did not find, as in a PDF."""
        if not self.standing.verdict.scored:
            return True
        return not self.public and bool(marking.mark or marking.comment)

    def _add_checks(self, section: Section, result: QuestionResult) -> None:
        pairs = zip(result.checks, result.shares(section.question.points), strict=True)
        section.checks = [pair for pair in pairs if not (self.public and pair[0].hidden)]
        accepted = []
        for check, _ in section.checks:
            if check.passed if self.public else check.counts or check.carried:
                accepted.append(check)
        section.accepted, section.notes = accepted, result.notes
        section.code = list(self._code_of(section.question, result.checks))

    def _add_findings(self, section: Section, result: QuestionResult, marking: Marking) -> None:
        question = section.question
        section.hint = "" if result.charged_to else result.hint
        section.reasons = list(reasons(result, question))
        if marking.mark not in (None, result.mark(question)):
            section.graders_mark = result.mark(question)
        elif sums := arithmetic(result, question):
            section.reasons = [*section.reasons, sums]
        section.places = [marking.line] if marking.line else result.places
        section.lines = [self._mark_line(section, place) for place in result.places]
        if marking.line:
            section.pointed_at = f"The staff point at {self._mark_line(section, marking.line)}"

    def _mark_line(self, section: Section, place: Place) -> str:
        """Mark a line in its listing, and return its place and its text."""
        for listing in self.listings:
            if (place.cell, place.file) == (listing.cell, listing.file):
                listing.marked += (place.line,)
                if listing in self.unshown:
                    self.unshown.remove(listing)
                    section.code = [*section.code, listing]
                lines = re.split(r"\r\n?|\n", listing.source)[place.line - 1 : place.line]
                return f"{place}: {''.join(lines).strip()}"
        return str(place)

    def _code_of(self, question: Question, checks: Sequence[CheckResult]) -> Iterator[ShownCode]:
        """Yield the cells that define its function or its variables. Each is shown once."""
        names = [question.id]
        if question.kind != "function":
            names = [check.title.split()[-1] for check in checks]
        for listing in list(self.unshown):
            if listing.cell and defined_in(listing.source, [re.escape(name) for name in names]):
                self.unshown.remove(listing)
                yield listing

    def page(self, addressing: Addressing, mathjax: str = "") -> bytes:
        """Return the page. With `mathjax`, a path, it is not whole without that file."""
        texts = [tick.text for section in self.sections for tick in section.ticks]
        for section in self.sections:
            texts += [section.comment, section.answer.html if section.answer else ""]
        has_maths = any(MATHS.search(text) for text in texts)
        return page(
            "feedback",
            [MATHJAX] if has_maths and not mathjax else [],
            mathjax if has_maths else "",
            feedback=self,
            rendered=rendered_once,
            with_pictures=lambda html: with_addresses(html, addressing),
        )

    def markdown(self, section: Section | None = None) -> str:
        """Return one question's feedback, or else what comes before them all."""
        helpers = {"fenced": _fenced, "as_typed": _as_typed, "in_a_cell": _in_a_cell}
        text = filled("feedback.md", feedback=self, section=section, **helpers)
        return re.sub(r"\n{3,}", "\n\n", text).strip()


rendered_once = lru_cache(maxsize=1024)(rendered)  # a whole class has the same rubric


def _ticks(marking: Marking, scheme: Scheme) -> Iterator[Tick]:
    """Yield lines that add up to a person's mark. A bare number has none, unless it says all."""
    ticks = marking.ticks
    if ticks is None and marking.mark in (0, scheme.points) and not scheme.is_for_code:
        ticks = scheme.ticks_for([item.id for item in scheme.items if marking.mark], marking.mark)
    if ticks is None or marking.mark is None or marking.waits:
        return
    so_far = 0.0
    for item in (*scheme.items, *scheme.added):
        points = round(scheme.points * item.percent / 100, 2)
        if item.id in ticks.ticked:
            so_far += points
            sign = "✓ " if points >= 0 else ""
            yield Tick(points >= 0, sign + shown(points), item.text, item in scheme.added)
        elif item in scheme.items and not scheme.is_for_code:
            yield Tick(False, f"✗ 0 of {shown(points)}", item.text)
    if rest := round(marking.mark - so_far, 2):
        why = "The marker's own adjustment" if ticks.offset else "To keep within the points"
        yield Tick(rest > 0, f"{rest:+g}", why if abs(rest) > 0.025 else "Rounding", True)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _as_typed(text: str) -> str:
    """Return a person's words in a form that Markdown does not take for HTML."""
    return text.replace("<", "< ")


def _in_a_cell(text: str) -> str:
    return _as_typed(" ".join(text.split())).replace("|", "\\|")
