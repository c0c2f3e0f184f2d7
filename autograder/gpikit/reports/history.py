"""What the ledger holds, in words."""

from collections import Counter
from collections.abc import Iterator

from ..common.pages import shown
from ..ledger.facts import Mark, Roster
from ..ledger.marks import heads_of
from ..ledger.owners import Attempt
from ..ledger.standing import Class, Standing
from ..submissions.upload import Upload

NOUNS = {Upload: "attempts", Mark: "marks", Roster: "rosters"}


def when(stamp: str) -> str:
    return stamp[:16].replace("T", " ")


def steps(course: Class) -> Iterator[str]:
    undone = course.ledger.undone()
    counts = Counter((entered.step.id, type(entered.fact)) for entered in course.ledger.facts())
    for id, step in course.ledger.steps().items():
        if step.command:
            added = [
                f"{noun}: {counts[id, kind]}" for kind, noun in NOUNS.items() if counts[id, kind]
            ]
            notes = ", ".join([*added, "undone"] if id in undone else added)
            yield f"{id:4}  {when(step.at)} UTC  {step.who}  {step.command}" + (
                notes and f"  ({notes})"
            )


def attempt_line(attempt: Attempt, standing: Standing) -> str:
    verdict, upload = attempt.verdict, attempt.upload
    score = f"checks {shown(verdict.score(standing.homework.autograded))}" if verdict.scored else ""
    counts = ("chosen" if attempt.chosen else "counts") if attempt is standing.attempt else ""
    parts = [
        verdict.status,
        score,
        verdict.cause,
        when(upload.time),
        "late" if upload.late else "",
        counts,
    ]
    return f"attempt {attempt.number}: {upload.origin} ({', '.join(filter(None, parts))})"


def mark_lines(standing: Standing) -> Iterator[str]:
    for question, marks in standing.given.items():
        heads = heads_of(marks)
        for given in marks:
            comment = f': "{given.mark.comment}"' if given.mark.comment else ""
            if given not in heads:
                comment += " (replaced)"
            elif question in standing.entries and given.mark.on not in standing.on(question):
                comment += " (on another answer)"
            yield f"{question}: {given}, {when(given.at)} UTC{comment}"


def of_student(course: Class, standing: Standing) -> Iterator[str]:
    total = "dropped" if standing.dropped else f"total {shown(standing.total) or 'none'}"
    yield f"{' '.join(filter(None, [standing.id, standing.name]))}: {total}"
    for attempt in standing.attempts:
        yield f"  {attempt_line(attempt, standing)}"
        for at, kit, verdict in course.ledger.verdicts_on(attempt.key):
            score = (
                shown(verdict.score(course.homework.autograded))
                if verdict.scored
                else verdict.status
            )
            yield f"    graded {when(at)} UTC by gpikit {kit}: {score} {verdict.source}".rstrip()
    yield from (f"  {line}" for line in [*mark_lines(standing), *standing.holds])
