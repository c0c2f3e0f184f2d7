"""Which of the judge's results stands for each attempt, and whether it has today's keys."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...common.unique import unique
from ...course.homework import Homework
from ...grading.verdict import Status, Verdict
from ...lms.people import Person
from ...submissions.identity import Student
from ...submissions.notebook import is_notebook
from ..storage.log import Log, Result
from .hand_ins import HandIn
from .keys import KeysInForce

UNGRADED = Verdict(Status.GRADER_ERROR, "it has not been graded yet: run `gpikit grade`")


class Finding(NamedTuple):
    """What the judge found in one attempt. `Attempt` describes the fields."""

    result: Result | None
    verdict: Verdict
    stale: Sequence[str]
    variants: tuple[str, ...]


def names_of(owners: Iterable[Student]) -> list[str]:
    """Return every id and name under which these students may have a variant."""
    people: list[Person] = []
    for owner in owners:
        people += owner.rows or [owner.person]
    ids = []
    names = []
    for person in people:
        ids += [id.value for id in person.ids]
        if person.name:
            names.append(person.name)
    return ids + names


def finding_in(
    attempt: HandIn, owners: Iterable[Student], log: Log, keys: KeysInForce, homework: Homework
) -> Finding:
    """Return the result that stands. A failure of the grader never takes another's place."""
    variants = _variants_of(owners, keys)
    results = log.results.get(attempt.id, [])
    if not results:
        return Finding(None, UNGRADED, (), variants)
    finished = [result for result in results if result.status is not Status.GRADER_ERROR]
    if not finished:
        return Finding(results[-1], log.verdict_of(results[-1]), (), variants)

    stale_by_result = {result.id: _stale_questions(result, keys, homework) for result in finished}
    fewest = min(len(questions) for questions in stale_by_result.values())
    nearest = [result for result in finished if len(stale_by_result[result.id]) == fewest]
    result = nearest[-1]
    if fewest == 0 and result.keys:
        result = _best(nearest, variants, log, homework)
    verdict = log.verdict_of(result)
    stale = stale_by_result[result.id]
    was_for_other_owners = verdict.by_owner and result.variants != variants
    if result.keys and was_for_other_owners:
        stale = unique([*stale, *homework.experiments])
    return Finding(result, verdict, stale, variants)


def _variants_of(owners: Iterable[Student], keys: KeysInForce) -> tuple[str, ...]:
    codes = set()
    for name in names_of(owners):
        code = keys.variants.get(name.casefold())
        if code:
            codes.add(code)
    return tuple(sorted(codes))


def _stale_questions(result: Result, keys: KeysInForce, homework: Homework) -> list[str]:
    """Return the questions on which this result does not have the key that counts."""
    questions = [question.id for question in homework.questions]
    its_keys: Mapping[str, str] = result.keys
    if keys.assumed is not None:
        if result.keys:
            return questions  # its build was undone
        its_keys = keys.assumed
    wanted = keys.build.keys if keys.build else {}
    return [id for id in questions if its_keys.get(id) != wanted.get(id)]


def _best(
    results: Sequence[Result], variants: tuple[str, ...], log: Log, homework: Homework
) -> Result:
    """Return one of several results with the same keys, whichever copy made it, and when.

    They differ only if something got in the way of a run, such as a library that was missing.
    """

    def merit(result: Result) -> tuple[object, ...]:
        verdict = log.verdict_of(result)
        is_for_its_owners = result.variants == variants
        return is_for_its_owners, verdict.confined, *_worth(verdict, homework), result.id

    if len(results) == 1:
        return results[0]
    return max(results, key=merit)


def _worth(verdict: Verdict, homework: Homework) -> tuple[int, float]:
    """Return a key by which fewer obstacles, and then a higher score, sort last."""
    obstacles = sum(bool(result.obstacle) for result in verdict.questions.values())
    return -obstacles, verdict.score(homework.autograded)


def levelled(findings: Mapping[HandIn, Finding], homework: Homework) -> dict[HandIn, Finding]:
    """Return the findings, with the best results that any of some identical notebooks got.

    The judge is repeatable. But code that ends close to a limit could fall on either side of it,
    and that must not tell two students apart.
    """
    alike = defaultdict(list)
    for attempt, (result, verdict, stale, _) in findings.items():
        has_todays_keys = result and result.keys and not stale
        if attempt.in_force and verdict.status is Status.GRADED and has_todays_keys:
            alike[_what_was_judged(attempt, verdict)].append(attempt)

    def merit(attempt: HandIn) -> tuple[object, ...]:
        return _worth(findings[attempt].verdict, homework), attempt.id

    level = dict(findings)
    for same in alike.values():
        if len(same) == 1:
            continue
        best = findings[max(same, key=merit)].verdict.questions
        for attempt in same:
            finding = findings[attempt]
            if finding.verdict.questions != best:
                level[attempt] = finding._replace(verdict=replace(finding.verdict, questions=best))
    return level


def _what_was_judged(attempt: HandIn, verdict: Verdict) -> tuple[object, ...]:
    """Return all that an attempt's results depend on: its work, its problem and its other files."""
    other_files = []
    for file in attempt.upload.files:
        if not is_notebook(file.path) and file.path != verdict.source:
            other_files.append((file.path, file.digest))
    return verdict.digest, verdict.problem, tuple(sorted(other_files))
