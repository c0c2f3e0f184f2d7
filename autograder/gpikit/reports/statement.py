"""One student's total, in lines that add up to it. Every page that explains a total shows these."""

from typing import NamedTuple

from ..common.pages import shown
from ..course.settings.late_rule import late_by
from ..ledger.flags.on_marks import value_in_words
from ..ledger.marks.quiz import is_settled
from ..ledger.standing import Standing


class StatementLine(NamedTuple):
    """One part of a total, and what it is for."""

    words: str
    points: float

    @property
    def amount(self) -> str:
        """Return the points with their sign."""
        if self.points > 0:
            return f"+{shown(self.points)}"
        return shown(self.points + 0.0)  # the addition turns -0.0 into 0.0


class Statement(NamedTuple):
    """A total, and the lines that add up to it."""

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
    homework = standing.homework
    lines = [*_on_code(standing), *_on_written_answers(standing)]
    if personal:
        for points, why in standing.adjusted:
            words = f"Adjustment: {why}" if why else "Adjustment"
            lines.append(StatementLine(words, points))
    for points, why in standing.penalty if personal else shared_penalty(standing):
        lines.append(StatementLine(f"Lateness: {why}", points))
    if personal and homework.quiz.points:
        words = ". ".join(filter(None, [quiz_in_words(standing), standing.quiz.comment]))
        lines.append(StatementLine(f"Quiz: {words}", standing.from_the_quiz))
    total = round(sum(line.points for line in lines), 2)
    if total < 0:
        lines.append(StatementLine("No total is below zero", -total))
    out_of = homework.total_points if personal else homework.points
    return Statement(lines, max(0.0, total), out_of)


def other_losses(standing: Standing, personal: bool = True) -> list[StatementLine]:
    """Return the points that lateness, the quiz and adjustments have cost."""
    penalty = standing.penalty if personal else shared_penalty(standing)
    lost = {"Lateness": -sum(points for points, _ in penalty)}
    if personal:
        lost["Adjustments"] = -sum(points for points, _ in standing.adjusted if points < 0)
    if personal and is_settled(standing.quiz):
        lost["Quiz"] = standing.homework.quiz.points - standing.from_the_quiz
    return [StatementLine(words, round(lost[words], 2)) for words in lost if lost[words] > 0.004]


def shared_penalty(standing: Standing) -> list[tuple[float, str]]:
    """Return the penalty if it is that of their whole group. Free late days make it their own."""
    return [] if has_free_days(standing) else standing.penalty


def has_free_days(standing: Standing) -> bool:
    """Return whether lateness on this homework is paid for with free days first."""
    rule = standing.homework.late
    return bool(rule and rule.free_days)


def lateness_in_words(standing: Standing, personal: bool = True) -> str:
    """Return when the work came and was due, and what that does to the student's free days."""
    rule = standing.homework.late
    if not rule or not standing.attempt or standing.total is None:
        return ""
    came, due = standing.dates
    sentences = []
    if came:
        sentences.append(f"Your work came on {came}.")
    if due:
        sentences.append(f"It was due on {due}.")
    if standing.lateness.waits or standing.spending.flag:
        return " ".join([*sentences, "The staff have still to settle what that costs."])
    if standing.lateness.days or came:
        sentences.append(f"It counts as {late_by(standing.lateness.days)}.")
    if personal and rule.free_days:
        spending = standing.spending
        at_most = "at most " if spending.doubt else ""
        sentences.append(
            f"Free late days spent on it: {spending.spent}. "
            f"Left after it: {at_most}{spending.left} of {rule.free_days}."
        )
    return " ".join(sentences)


def quiz_in_words(standing: Standing) -> str:
    """Return how the student did in the quiz."""
    quiz = standing.quiz
    if not is_settled(quiz):
        return "still to be entered"
    if quiz.word == "excused":
        return "excused, so it counts like the homework"
    return value_in_words(quiz.heads[0])


def _on_code(standing: Standing) -> list[StatementLine]:
    """Return lines for the checks, for credit beyond them, and for each mark that people set."""
    for_checks = 0.0
    beyond_checks = 0.0
    overrides = []
    for question in standing.homework.questions:
        if question.kind == "written":
            continue
        mark = standing.marks[question.id] or 0
        result = standing.verdict.questions.get(question.id)
        if result is None:
            if mark:
                overrides.append(StatementLine(f"{question.id}, marked by the staff", mark))
            continue
        by_checks = result.score(question.points)
        by_grader = result.mark(question)
        for_checks += by_checks
        beyond_checks += by_grader - by_checks
        if mark != by_grader:
            words = f"{question.id}, which the staff set to {shown(mark)}"
            overrides.append(StatementLine(words, round(mark - by_grader, 2)))

    lines = []
    if standing.verdict.questions:
        lines.append(StatementLine("Checks passed", round(for_checks, 2)))
    credit = round(beyond_checks, 2)
    if credit:
        lines.append(StatementLine("Credit beyond the checks, after deductions", credit))
    return lines + overrides


def _on_written_answers(standing: Standing) -> list[StatementLine]:
    """Return one line for all written answers, or none if the homework asks for none."""
    questions = standing.homework.of_kind("written")
    if not questions:
        return []
    words = "Written answers"
    if any(question.id in standing.unmarked for question in questions):
        words += " so far"
    points = 0.0
    for question in questions:
        points += standing.marks[question.id] or 0
    return [StatementLine(words, round(points, 2))]
