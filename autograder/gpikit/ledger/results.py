"""Which of the judge's results stands for each attempt, and whether it has today's keys."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..common.unique import unique
from ..course.homework import Homework
from ..grading.verdict import Status, Verdict
from ..lms.people import Person
from ..submissions.notebook import is_notebook
from .attempts import Attempt
from .keying import Keying
from .log import Log, Result


def names_of(attempt: Attempt) -> list[str]:
    """Return every id and name under which the attempt's owners may have a variant."""
    people: list[Person] = []
    for owner in attempt.owners:
        people += owner.rows or [owner.person]
    ids = []
    names = []
    for person in people:
        ids += [id.value for id in person.ids]
        if person.name:
            names.append(person.name)
    return ids + names


def attach_result(attempt: Attempt, log: Log, keying: Keying, homework: Homework) -> None:
    """Give the attempt its result. A failure of the grader never takes another's place."""
    results = log.results.get(attempt.id, [])
    if not results:
        return
    finished = [result for result in results if result.status is not Status.GRADER_ERROR]
    if not finished:
        attempt.result = results[-1]
        attempt.verdict = log.verdict_of(attempt.result)
        return
    stale = {result.id: _stale_questions(result, keying, homework) for result in finished}
    fewest = min(len(questions) for questions in stale.values())
    nearest = [result for result in finished if len(stale[result.id]) == fewest]
    if fewest == 0 and nearest[-1].keys:
        attempt.result = _best(nearest, attempt, log, homework)
    else:
        attempt.result = nearest[-1]
    attempt.verdict = log.verdict_of(attempt.result)
    attempt.stale = stale[attempt.result.id]


def note_variants(attempt: Attempt, log: Log, keying: Keying, homework: Homework) -> None:
    """Now that its owners are known, take the result that was made with their problems."""
    codes = set()
    for name in names_of(attempt):
        code = keying.variants.get(name.casefold())
        if code:
            codes.add(code)
    attempt.variants = tuple(sorted(codes))
    if len(log.results.get(attempt.id, [])) > 1:
        attach_result(attempt, log, keying, homework)
    result = attempt.result
    if not result or not result.keys:
        return
    was_for_other_owners = attempt.verdict.by_owner and result.variants != attempt.variants
    if was_for_other_owners:
        attempt.stale = unique([*attempt.stale, *homework.experiments])


def _stale_questions(result: Result, keying: Keying, homework: Homework) -> list[str]:
    """Return the questions on which this result does not have the key that counts."""
    questions = [question.id for question in homework.questions]
    its_keys: Mapping[str, str] = result.keys
    if keying.assumed_keys is not None:
        if result.keys:
            return questions  # its build was undone
        its_keys = keying.assumed_keys
    wanted = keying.build.keys if keying.build else {}
    return [id for id in questions if its_keys.get(id) != wanted.get(id)]


def _best(results: Sequence[Result], attempt: Attempt, log: Log, homework: Homework) -> Result:
    """Return one of several results with the same keys, whichever copy made it, and when.

    They differ only if something got in the way of a run, such as a library that was missing.
    """

    def merit(result: Result) -> tuple[object, ...]:
        verdict = log.verdict_of(result)
        is_for_its_owners = result.variants == attempt.variants
        return is_for_its_owners, verdict.confined, *_worth(verdict, homework), result.id

    if len(results) == 1:
        return results[0]
    return max(results, key=merit)


def _worth(verdict: Verdict, homework: Homework) -> tuple[int, float]:
    """Return a key by which fewer obstacles, and then a higher score, sort last."""
    obstacles = sum(bool(result.obstacle) for result in verdict.questions.values())
    return -obstacles, verdict.score(homework.autograded)


def level_identical_work(attempts: Iterable[Attempt], homework: Homework) -> None:
    """Give identical notebooks the same results, which are the best that any of them got.

    The judge is repeatable. But code that ends close to a limit could fall on either side of it,
    and that must not tell two students apart.
    """
    alike = defaultdict(list)
    for attempt in attempts:
        has_todays_keys = attempt.result and attempt.result.keys and not attempt.stale
        if attempt.is_work and has_todays_keys:
            alike[_what_was_judged(attempt)].append(attempt)
    for same in alike.values():
        if len(same) == 1:
            continue
        best = max(same, key=lambda attempt: (_worth(attempt.verdict, homework), attempt.id))
        for attempt in same:
            if attempt.verdict.questions != best.verdict.questions:
                attempt.verdict = replace(attempt.verdict, questions=best.verdict.questions)


def _what_was_judged(attempt: Attempt) -> tuple[object, ...]:
    """Return all that an attempt's results depend on: its work, its problem and its other files."""
    verdict = attempt.verdict
    other_files = []
    for file in attempt.upload.files:
        if not is_notebook(file.path) and file.path != verdict.source:
            other_files.append((file.path, file.digest))
    return verdict.digest, verdict.problem, tuple(sorted(other_files))
