"""The flags on what the judge found, or could not find."""

from collections.abc import Iterator, Sequence

from ...common.pages import shown
from ...common.unique import unique
from ...grading.verdict import NOT_HANDED_OUT, QuestionResult, Status
from ..attempts.attempt import Attempt
from ..standing import Account
from .flag import Answer, Flag
from .kinds import FlagKind
from .new_marks import new_mark, typed_mark

MOST_QUESTIONS = 4  # that one flag names
GRADE = Answer("bring all results up to date", command=["grade"])


def why_it_is_blocked(result: QuestionResult) -> str:
    """Return why a person must look at a result, for a place that shows the question already."""
    if result.obstacle == NOT_HANDED_OUT:
        return "was not in the handout that this notebook began as"
    if result.obstacle:
        return f"could not be run here ({result.obstacle})"
    return (
        f"may fail only through the helper {result.shared_helper}, which {result.charged_to} "
        "pays for"
    )


def on_no_score(account: Account) -> Iterator[Flag]:
    """Yield why the judge has given no score, if it has not."""
    verdict = account.verdict
    if verdict.status is Status.GRADED:
        return
    answers = []
    if verdict.status is Status.MISSING:
        answers.append(Answer("leave them out", command=["drop", account.id]))
    elif verdict.status is Status.GRADER_ERROR:
        answers.append(GRADE)
    yield Flag(FlagKind.NO_SCORE, f"{verdict.status}: {verdict.cause}".removesuffix(": "), answers)


def on_results(account: Account, attempt: Attempt) -> Iterator[Flag]:
    """Yield the flags on the result of the attempt that counts."""
    verdict = attempt.verdict
    autograded = [question.id for question in account.homework.autograded]
    stale = account.stale if verdict.scored else []
    if verdict.status is Status.GRADED:
        # A course can also have been given another question before it had any key.
        unjudged = [id for id in account.unmarked if id in autograded]
        stale = unique([*stale, *unjudged])
    text = f"has not been graded with today's key of {_few(stale)}"
    if stale and attempt.upload.has_files:
        yield Flag(FlagKind.STALE, text, [GRADE])
    elif stale:
        yield _on_stale_without_files(account, stale, text)
    for question, result in account.blocked.items():
        yield _on_blocked(account, question, result)
    for text in verdict.flags:
        yield Flag(FlagKind.FROM_THE_JUDGE, text)
    if not verdict.confined:
        yield Flag(FlagKind.UNCONFINED, "graded with --unconfined", [GRADE])


def _few(questions: Sequence[str]) -> str:
    """Return the questions by name, or their number if they are many."""
    if len(questions) > MOST_QUESTIONS:
        return f"{len(questions)} questions"
    return ", ".join(questions)


def _on_stale_without_files(account: Account, stale: Sequence[str], text: str) -> Flag:
    facts = []
    for question in stale:
        facts.append(new_mark(account, question, account.marks[question] or 0))
    words = "the marks so far stand, with 0 where there is none"
    text += ", and its files were not kept: pass its download to `gpikit grade`"
    return Flag(FlagKind.STALE_WITHOUT_FILES, text, [Answer(words, "keep", facts, for_all=words)])


def _on_blocked(account: Account, question: str, result: QuestionResult) -> Flag:
    mark = result.mark(account.homework.question(question))
    keep = Answer(
        f"the grader's {shown(mark)} stands",
        "keep",
        [new_mark(account, question, mark)],
        for_all="the grader's marks stand",
    )
    text = f"{question} {why_it_is_blocked(result)}: look at it on the marking page"
    typed = typed_mark(account, question)
    if result.obstacle:
        answers = [keep]
        if result.obstacle != NOT_HANDED_OUT:
            answers.append(Answer("run it again, once the obstacle is gone", command=["grade"]))
        return Flag(FlagKind.COULD_NOT_RUN, text, answers, typed, alike=result.obstacle)
    return Flag(FlagKind.SHARED_HELPER, text, [keep], typed, alike=question)
