"""One student's feedback. It holds no flag for the staff, and nothing of a classmate's."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial

from ...common.markup import rendered
from ...common.pages import MATHJAX, filled, page
from ...common.unique import unique
from ...course.assignments.question import Question
from ...grading.verdict import CheckResult, Place, QuestionResult, Status
from ...ledger.marks.marking import Marking
from ...ledger.standing import Standing
from ...submissions.notebook import defined_in
from ..notebooks.answers import Reading, ShownCode
from ..notebooks.pictures import Addressing, with_addresses
from ..statement import Statement, StatementLine, lateness_in_words, other_losses, statement_of
from .gradescope_results import why_no_score
from .passages import with_notes
from .persons_words import FENCE, as_html, as_typed, finished
from .reasons import arithmetic, reasons
from .section import Section, ShownCheck, ticks_of

MATHS = re.compile(r"\$|\\(begin|[(\[])")

rendered_once = lru_cache(maxsize=1024)(rendered)  # a whole class has the same rubric


@dataclass
class Feedback:
    """All that one student is told, which can be written as a page or as Markdown."""

    standing: Standing
    reading: Reading
    public: bool = False  # only what a student may know before the deadline
    personal: bool = True  # not so where a whole group reads it
    sections: list[Section] = field(init=False)

    def __post_init__(self) -> None:
        # These are copies, since lines get marked in them.
        self.listings = [replace(listing) for listing in self.reading.code]
        self.unshown = list(self.listings)  # those that no section has taken yet
        self.sections = []
        has_marks = self.standing.total is not None or self.standing.verdict.scored
        if has_marks:
            for question in self.standing.homework.questions:
                self.sections.append(self._section(question))

    @cached_property
    def statement(self) -> Statement | None:
        """Return how the total adds up, if there is a total that may be told."""
        has_a_mark_in_doubt = any(marking.waits for marking in self.standing.markings.values())
        if self.public or has_a_mark_in_doubt:
            return None
        return statement_of(self.standing, self.personal)

    @property
    def still_open(self) -> str:
        """Return which parts the staff have still to settle, if any."""
        standing = self.standing
        if self.public or not self.sections:
            return ""
        parts = [id for id, marking in standing.markings.items() if marking.waits]
        parts += standing.blocked
        if standing.lateness.waits:
            parts.append("lateness")
        if standing.quiz.waits and self.personal:
            parts.append("the quiz")
        return f"The staff have still to settle: {', '.join(unique(parts))}." if parts else ""

    @property
    def other_losses(self) -> list[StatementLine]:
        """Return what was lost outside the questions."""
        return other_losses(self.standing, self.personal) if self.statement else []

    @property
    def nothing_came(self) -> str:
        """Return that no work was handed in, if there are marks all the same."""
        is_so = self.sections and not self.standing.attempt
        return "Nothing was handed in for this homework." if is_so else ""

    @property
    def lateness(self) -> str:
        """Return when the work came, and what that has cost, if it may be told."""
        return "" if self.public else lateness_in_words(self.standing, self.personal)

    @property
    def losses(self) -> list[Section]:
        """Return the sections on the questions that have lost marks."""
        return [section for section in self.sections if section.lost]

    @property
    def no_score(self) -> str:
        """Return why there is no score, or nothing if there is one."""
        if self.sections:
            return ""
        return why_no_score(self.standing.verdict)

    @property
    def byline(self) -> str:
        """Return whose work this is about, and which file."""
        parts = [self.standing.verdict.source]
        if self.personal:
            parts = [self.standing.name, self.standing.id, *parts]
        return " · ".join(filter(None, parts))

    @property
    def seems_not_attempted(self) -> bool:
        """Return whether to say that no answer was found. A marker may have found some since."""
        if self.standing.verdict.status is not Status.NOT_ATTEMPTED:
            return False
        return self.public or not self.standing.earned

    def page(self, addressing: Addressing, mathjax: str = "") -> bytes:
        """Return the page. Given `mathjax`, a path, it links to that file and does not embed it."""
        scripts = []
        linked = ""
        if self._has_maths():
            if mathjax:
                linked = mathjax
            else:
                scripts.append(MATHJAX)
        return page(
            "feedback",
            scripts=scripts,
            linked=linked,
            feedback=self,
            rendered=rendered_once,
            with_notes=with_notes,
            as_html=as_html,
            with_pictures=partial(with_addresses, addressing=addressing),
        )

    def markdown(
        self, section: Section | None, renumbered: Callable[[str], str], is_rendered: bool
    ) -> str:
        """Return one question's feedback, or else what comes before them all.

        The kit's own words go through `renumbered`. A person's words never do.
        """
        template = "feedback_section.md" if section else "feedback_opening.md"
        helpers = {"fenced": _fenced, "as_typed": as_typed, "in_a_cell": _in_a_cell}
        text = filled(template, feedback=self, section=section, **helpers)
        return finished(re.sub(r"\n{3,}", "\n\n", text).strip(), renumbered, is_rendered)

    def _has_maths(self) -> bool:
        texts = []
        for section in self.sections:
            texts += [tick.text for tick in section.ticks]
            texts.append(section.comment)
            if section.answer:
                texts.append(section.answer.html)
        return any(MATHS.search(text) for text in texts)

    def _section(self, question: Question) -> Section:
        standing = self.standing
        marking = standing.markings[question.id]
        result = standing.verdict.questions.get(question.id)
        section = Section(question, answer=self.reading.answers.get(question.id))
        if question.kind == "written" and not section.answer:
            section.lacks_an_answer = not self._was_found_elsewhere(marking)
        if result:
            self._add_checks(section, result)
        if self.public:
            return section
        if marking.waits:
            marking = Marking()  # until that is settled, nothing that a marker said stands
        else:
            section.mark = standing.marks[question.id]
        section.comment = marking.comment
        section.ticks = list(ticks_of(marking, standing.schemes[question.id]))
        if result:
            self._add_findings(section, result, marking)
        return section

    def _was_found_elsewhere(self, marking: Marking) -> bool:
        """Return whether a person has marked an answer that the kit did not find, as in a PDF."""
        if not self.standing.verdict.scored:
            return True
        return not self.public and bool(marking.mark or marking.comment)

    def _add_checks(self, section: Section, result: QuestionResult) -> None:
        """Add the checks that the student may see, and the code that they ran."""
        shares = result.shares(section.question.points)
        checks = []
        accepted = []
        failed = []
        for check, share in zip(result.checks, shares, strict=True):
            if self.public and check.hidden:
                continue
            checks.append(ShownCheck(check, share))
            if self._is_accepted(check):
                accepted.append(check)
            elif check.text:
                failed.append(ShownCheck(check, share))
        section.checks = checks
        section.accepted = accepted
        section.failed = failed
        section.notes = result.notes
        section.code = list(self._code_of(section.question, result))

    def _is_accepted(self, check: CheckResult) -> bool:
        if self.public:
            return check.passed  # whether it counts depends on hidden cases
        return check.counts or check.carried

    def _add_findings(self, section: Section, result: QuestionResult, marking: Marking) -> None:
        """Add what may be told only after the deadline: how the mark came about, and where."""
        question = section.question
        if not result.charged_to:
            section.hint = result.hint
        unconfirmed = [check for check in result.checks if check.unconfirmed]
        section.not_counted = [check for check in unconfirmed if not check.carried]

        section.reasons = list(reasons(result, question))
        graders_mark = result.mark(question)
        if marking.mark not in (None, graders_mark):
            section.graders_mark = graders_mark
        else:
            sums = arithmetic(result, question)
            if sums:
                section.reasons.append(sums)

        section.places = result.places
        section.lines = [self._mark_line(section, place) for place in result.places]
        if marking.line:
            section.places = [marking.line]
            section.pointed_at = f"The staff point at {self._mark_line(section, marking.line)}"

    def _mark_line(self, section: Section, place: Place) -> str:
        """Mark a line in its listing, and return its place and its text."""
        for listing in self.listings:
            if (place.cell, place.file) != (listing.cell, listing.file):
                continue
            listing.marked += (place.line,)
            if listing in self.unshown:
                self.unshown.remove(listing)
                section.code = [*section.code, listing]
            lines = re.split(r"\r\n?|\n", listing.source)
            text = "".join(lines[place.line - 1 : place.line])  # the listing may be cut short
            return f"{place}: {text.strip()}"
        return str(place)

    def _code_of(self, question: Question, result: QuestionResult) -> Iterator[ShownCode]:
        """Yield the cells of its function, its variables or its section. Each is shown once."""
        names = [question.id]
        if question.kind != "function":
            names = [check.variable for check in result.checks if check.variable]
        if question.is_placed and not result.cells:
            names += question.sets
        patterns = [re.escape(name) for name in names]
        for listing in list(self.unshown):
            defines_one = bool(names) and defined_in(listing.source, patterns)
            if listing.cell and (defines_one or listing.cell in result.cells):
                self.unshown.remove(listing)
                yield listing


def _fenced(text: str) -> str:
    """Return the text as a Markdown block, in a fence that nothing within it can close."""
    longest_run = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest_run + 1)
    text = text.replace(FENCE, " ")
    return f"{fence}text\n{text}\n{fence}"


def _in_a_cell(text: str) -> str:
    """Return a person's words in a form that stays within one cell of a Markdown table."""
    return as_typed(" ".join(text.split()))
