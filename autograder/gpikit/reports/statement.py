"""One student's total, in lines that add up to it. Every page that explains a total shows these."""

from typing import NamedTuple

from ..common.pages import shown
from ..ledger.standing import Standing


class StatementLine(NamedTuple):
    words: str
    points: float

    @property
    def amount(self) -> str:
        return shown(self.points + 0.0) if self.points <= 0 else f"+{shown(self.points)}"


class Statement(NamedTuple):
    lines: list[StatementLine]
    total: float
    out_of: float

    def __str__(self) -> str:
        parts = [f"{line.words} {line.amount}" for line in self.lines]
        return "; ".join([*parts, f"Total {shown(self.total)}"])


def statement_of(standing: Standing, personal: bool = True) -> Statement | None:
    """Return the statement, if there is a total.

    One that a whole group reads is not `personal`, and so leaves out each member's adjustments
    and quiz.
    """
    if standing.total is None:
        return None
    lines = _on_questions(standing)
    for points, why in standing.adjusted if personal else []:
        lines.append(StatementLine(f"Adjustment: {why}" if why else "Adjustment", points))
    for points, why in standing.penalty:
        lines.append(StatementLine(f"Lateness: {why}", points))
    if personal and standing.homework.quiz.points:
        lines.append(StatementLine(f"Quiz: {quiz_in_words(standing)}", standing.from_the_quiz))
    total = round(sum(line.points for line in lines), 2)
    if total < 0:
        lines.append(StatementLine("No total is below zero", -total))
    out_of = standing.homework.total_points if personal else standing.homework.points
    return Statement(lines, max(0.0, total), out_of)


def quiz_in_words(standing: Standing) -> str:
    """Return how the student did in the quiz."""
    quiz = standing.quiz
    if quiz.word == "excused":
        return "excused, so it counts like the homework"
    if quiz.share is None:
        return "still to be entered"
    return quiz.word or f"{shown(quiz.marks[0].mark)} of {shown(quiz.marks[0].out_of)}"


def _on_questions(standing: Standing) -> list[StatementLine]:
    checks = deductions = written = 0.0
    overrides = []
    for question in standing.homework.questions:
        mark, result = standing.marks[question.id] or 0, standing.verdict.questions.get(question.id)
        if question.kind == "written":
            written += mark
        elif result is None:
            if mark:
                overrides.append(StatementLine(f"{question.id}, marked by the staff", mark))
        else:
            by_checks, by_grader = result.score(question.points), result.mark(question)
            checks += by_checks
            deductions += by_grader - by_checks
            if mark != by_grader:
                words = f"{question.id}, which the staff set to {shown(mark)}"
                overrides.append(StatementLine(words, round(mark - by_grader, 2)))

    lines = [StatementLine("Checks passed", round(checks, 2))] if standing.verdict.questions else []
    if round(deductions, 2):
        lines.append(
            StatementLine("Credit beyond the checks, after deductions", round(deductions, 2))
        )
    lines += overrides
    questions = standing.homework.of_kind("written")
    if questions:
        is_open = any(question.id in standing.unmarked for question in questions)
        lines.append(
            StatementLine("Written answers" + (" so far" if is_open else ""), round(written, 2))
        )
    return lines
