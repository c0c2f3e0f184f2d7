"""What the ledger holds, in words."""

from collections import Counter
from collections.abc import Iterator

from ...common.pages import shown
from ...ledger.attempts.attempt import Attempt
from ...ledger.flags.on_marks import mark_in_words
from ...ledger.grades import Grades
from ...ledger.marks.marking import heads_of
from ...ledger.standing import Standing
from ...ledger.storage.facts import ADJUSTMENT, QUIZ, Mark, Roster
from ...ledger.storage.log import Log, Result, Step
from ...submissions.upload import Upload
from ..statement import statement_of
from .commands import Commands

NOUNS = {Upload: "attempts", Mark: "marks", Roster: "rosters"}


def when(stamp: str) -> str:
    """Return a time to the minute."""
    return stamp[:16].replace("T", " ")


def steps(log: Log) -> Iterator[str]:
    """Yield a line for each step that can be undone."""
    for step in log.steps:
        if not step.command:
            continue
        line = f"{log.numbers[step.id]:4}  {when(step.at)} UTC  {step.who}  {step.command}"
        notes = ", ".join(_notes_on(step, log))
        if notes:
            line += f"  ({notes})"
        yield line


def _notes_on(step: Step, log: Log) -> Iterator[str]:
    counts = Counter[type](type(fact) for fact in step.facts)
    for kind, noun in NOUNS.items():
        if counts[kind]:
            yield f"{noun}: {counts[kind]}"
    for id in step.undoes:
        yield f"undoes step {log.numbers.get(id)}"
    if step.id in log.undone:
        yield "undone"


def attempt_line(attempt: Attempt, standing: Standing) -> str:
    """Return where an attempt came from, and what became of it."""
    verdict = attempt.verdict
    upload = attempt.upload
    parts: list[str] = [verdict.status]
    if verdict.scored:
        parts.append(f"the grader gives {shown(verdict.score(standing.homework.autograded))}")
    parts += [verdict.cause, when(upload.time)]
    if upload.late:
        parts.append("late")
    if attempt is standing.attempt:
        parts.append("chosen" if attempt.choices else "counts")
    if not attempt.in_force:
        parts.append("dropped" if attempt.was_dropped else "undone")
    return f"attempt {attempt.number}: {upload.origin} ({', '.join(filter(None, parts))})"


def mark_lines(standing: Standing) -> Iterator[str]:
    """Yield a line for each mark that the student has been given."""
    for question, marks in standing.marked.given.items():
        for mark in marks:
            line = f"{question}: {mark_in_words(mark)}, {when(mark.at or mark.entered)} UTC"
            if mark.comment:
                line += f': "{mark.comment}"'
            fate = _what_became_of(mark, question, standing)
            if fate:
                line += f" ({fate})"
            yield line


def _what_became_of(mark: Mark, question: str, standing: Standing) -> str:
    """Return why a mark does not count as it was given, or nothing if it does."""
    if question not in (ADJUSTMENT, QUIZ) and not standing.is_current(mark):
        return "on another answer"
    on_same_answer = [other for other in standing.marked.given[question] if other.on == mark.on]
    if mark not in heads_of(on_same_answer):
        return "replaced"
    scheme = standing.schemes.get(question)
    if scheme and scheme.points_of(mark) != mark.mark:
        return f"now worth {shown(scheme.points_of(mark))} of {shown(scheme.points)}"
    return ""


def of_student(grades: Grades, standing: Standing, commands: Commands) -> Iterator[str]:
    """Yield the lines of one student's history."""
    who = " ".join(filter(None, [standing.id, standing.name]))
    if standing.dropped:
        yield f"{who}: dropped"
    else:
        yield f"{who}: total {shown(standing.total) or 'none'}"
    statement = statement_of(standing)
    if statement:
        for part in statement.lines:
            yield f"  {part.amount:>7}  {part.words}"
    for attempt in sorted([*standing.attempts, *standing.withdrawn], key=lambda own: own.number):
        yield f"  {attempt_line(attempt, standing)}"
        for result in grades.log.results.get(attempt.id, []):
            yield f"    {result_line(result, attempt, grades)}"
    for line in mark_lines(standing):
        yield f"  {line}"
    for flag in standing.holds:
        yield f"  {commands.in_brief(flag)}"


def result_line(result: Result, attempt: Attempt, grades: Grades) -> str:
    """Return what one grading of an attempt gave."""
    verdict = grades.log.verdict_of(result)
    score: str = verdict.status
    if verdict.scored:
        score = shown(verdict.score(grades.homework.autograded))
    line = f"graded {when(result.at)} UTC by gpikit {result.kit}: {score} {verdict.source}".rstrip()
    if result != attempt.result:
        line += " (not used)"
    return line
