"""What the marking page shows of one answer, or of one function that a person may look at."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from ...common.names import name_of
from ...course.assignments.question import Question
from ...grading.verdict import QuestionResult
from ...ledger.flags.kinds import FlagKind
from ...ledger.flags.on_marks import why_it_waits
from ...ledger.flags.on_results import why_it_is_blocked
from ...ledger.marks.marking import Marking
from ...ledger.marks.schemes import Scheme
from ...ledger.sheets.work_cell import work_cell
from ...ledger.standing import Standing
from ...ledger.storage.facts import Mark
from ..feedback.reasons import reasons
from ..notebooks.answers import Reading, ShownAnswer
from ..notebooks.pictures import Addressing, with_addresses

UNREAD = "This notebook has not been read since the question changed. Run `gpikit grade`."


@dataclass
class PageItem:
    """One student's work on one question, as the page offers it to a marker."""

    standing: Standing
    question: Question
    reading: Reading

    @property
    def answer(self) -> ShownAnswer:
        """Return the written answer, which is empty if none was found."""
        return self.reading.answers.get(self.question.id, ShownAnswer(html=""))

    @property
    def group(self) -> str:
        """Return a name that identical answers share, or functions with the same results."""
        if self.question.kind == "written":
            # The same words may be right for one student's problem, and wrong for another's.
            is_plain = self.answer.html and not _note(self.standing, self.question, self.reading)
            return name_of(self.answer.html, self.standing.verdict.problem) if is_plain else ""
        result = self.standing.verdict.questions[self.question.id]
        return "" if result.needs_a_person else result.behaviour

    def as_data(
        self, course_id: str, former_names: Mapping[str, str], addressing: Addressing
    ) -> dict[str, Any]:
        """Return what the page's scripts are told of it.

        `former_names` has the names that attempts had in an earlier format, by their ids.
        """
        standing = self.standing
        id = self.question.id
        marking = standing.markings[id]
        keys, earlier_keys = _keys(standing, id, former_names)
        known_marks = standing.marked.ever(id)
        data = {
            "question": id,
            "keys": keys,
            "keysOfEarlierAnswers": earlier_keys,
            "work": str(work_cell(course_id, standing, id, marking, standing.answer_to(id))),
            **_of_marking(marking),
            "merged": [mark.at for mark in known_marks if mark.at],
            "hasMarks": any(mark.decides for mark in marking.heads),
            "rivals": _rivals(marking, standing.schemes[id]),
            "group": self.group,
            "note": _note(standing, self.question, self.reading),
        }
        if self.question.kind == "written":
            return data | self._of_answer(addressing)
        return data | self._of_code(marking)

    def _of_answer(self, addressing: Addressing) -> dict[str, Any]:
        answer = self.answer
        return {
            "html": with_addresses(answer.html, addressing),
            "model": answer.model,
            "source": answer.source,
        }

    def _of_code(self, marking: Marking) -> dict[str, Any]:
        question = self.question
        result = self.standing.verdict.questions[question.id]
        is_needed = question.id in self.standing.blocked or bool(marking.waits)
        findings = [result.hint, *reasons(result, question)]
        return {
            "code": [asdict(excerpt) for excerpt in result.code],
            "failure": _failure_to_show(result),
            "findings": " ".join(filter(None, findings)),
            "gradersMark": result.mark(question),
            "isOptional": not is_needed,
            "passes": result.is_perfect,
        }


def is_for_a_person(standing: Standing, question: Question) -> bool:
    """Return whether the page has this student's work on this question."""
    if question.kind == "written":
        return True
    result = standing.verdict.questions.get(question.id)
    if result is None:
        return False
    was_marked = bool(standing.markings[question.id].heads)
    return was_marked or result.needs_a_person or result.is_unexplained(question)


def _of_marking(marking: Marking) -> dict[str, Any]:
    data: dict[str, Any] = {
        "mark": marking.offered,
        "comment": marking.comment,
        "ticks": [],
        "offset": 0,
        "line": "",
    }
    if marking.ticks:
        data["ticks"] = marking.ticks.ticked
        data["offset"] = marking.ticks.offset
    if marking.line:
        data["line"] = f"{marking.line.cell}:{marking.line.line}:{marking.line.file}"
    return data


def _rivals(marking: Marking, scheme: Scheme) -> list[dict[str, Any]]:
    """Return the marks that conflict, if any do."""
    if marking.waits is not FlagKind.RIVAL_MARKS:
        return []
    rivals = []
    for mark in marking.in_question:
        ticks = mark.ticks.ticked if mark.ticks else ()
        has_other_points = scheme.why_it_waits(mark) is FlagKind.POINTS_CHANGED
        rival = {"who": mark.who, "mark": mark.mark, "ticks": ticks, "comment": mark.comment}
        rivals.append(rival | {"formerPoints": mark.out_of if has_other_points else None})
    return rivals


def _keys(
    standing: Standing, question: str, former_names: Mapping[str, str]
) -> tuple[list[str], list[str]]:
    """Return the names under which a browser may hold work on this answer, and on earlier ones.

    The first is that of the attempt which counts.
    """
    attempts = [*standing.attempts, *standing.withdrawn]
    keys: list[str] = []
    earlier_keys: list[str] = []
    for attempt in sorted(attempts, key=lambda attempt: attempt != standing.attempt):
        on = attempt.verdict.digests.get(question, attempt.verdict.digest)
        own = [f"{attempt.id}.{on}.{question}"]
        former_name = former_names.get(attempt.id, attempt.id)
        if former_name != attempt.id:
            own.append(f"{former_name}.{on}.{question}")
        # The answer is the same if a mark that was given on this attempt would count today.
        a_mark = Mark(attempt=attempt.id, question=question, on=on, mark=0, comment="", out_of=0)
        if standing.is_current(a_mark):
            keys += own
        else:
            earlier_keys += own
    return keys, earlier_keys


def _note(standing: Standing, question: Question, reading: Reading) -> str:
    """Return what to tell the marker above the answer, if anything."""
    marking = standing.markings[question.id]
    if marking.waits:
        return why_it_waits(marking, standing.schemes[question.id])
    if question.id in standing.stale:
        return UNREAD
    if question.id in standing.blocked:
        return f"This {why_it_is_blocked(standing.blocked[question.id])}. The total waits."
    if question.kind == "written" and question.id not in reading.answers:
        return "; ".join(standing.verdict.elsewhere)
    return ""


def _failure_to_show(result: QuestionResult) -> str:
    if result.smallest_failure:
        return result.smallest_failure
    for check in result.checks:
        if not check.passed and check.text:
            return check.text
    return ""
