"""The flags on which of a student's attempts counts."""

from collections.abc import Iterator, Sequence

from ...common.pages import shown
from ...grading.verdict import Status
from ..attempts.attempt import Attempt
from ..attempts.ordering import latest
from ..attempts.work import Work
from ..storage.facts import Choice, Drop, Fact, Order, named
from .flag import Answer, Flag, letter
from .kinds import FlagKind


def choosing(attempt: Attempt, work: Work) -> Choice:
    """Return the fact that this attempt of theirs counts, in place of all earlier choices."""
    earlier: list[str] = []
    for own in (*work.attempts, *work.withdrawn):
        earlier += own.choices
    return named(Choice(attempt=attempt.id, replaces=tuple(earlier)))


def ordering(earlier: Attempt, later: Attempt, said: Sequence[Order]) -> Order:
    """Return the fact that these came in this order, in place of any that says the opposite."""
    contrary = []
    for order in said:
        if order.earlier == later.id and order.later == earlier.id:
            contrary.append(order.id)
    return named(Order(earlier=earlier.id, later=later.id, replaces=tuple(contrary)))


def on_attempts(work: Work, attempt: Attempt, orders: Sequence[Order]) -> Iterator[Flag]:
    """Yield the flags on the attempt that counts, and on those that do not."""
    is_chosen = any(own.choices for own in work.attempts)
    if work.rivals and is_chosen:
        yield _on_rival_choices(work, attempt)
    elif work.rivals:
        yield _on_unordered(work, attempt, orders)
    for withdrawn in work.withdrawn:
        if withdrawn.choices and withdrawn.was_dropped:
            yield _on_chosen_and_dropped(withdrawn)

    newest = latest(work.attempts)
    for other in work.attempts:
        if other is attempt or other in work.rivals:
            continue
        verdict = other.verdict
        choose = [Answer("make that count", command=["choose", work.id, str(other.number)])]
        if other.is_work and not other.has_same_work(attempt):
            score = shown(verdict.score(work.homework.autograded))
            text = f"attempt {attempt.number} counts, not {other.number} (checks: {score})"
            yield Flag(FlagKind.OTHER_WORK, text, choose)
        elif other in newest and verdict.status is Status.GRADER_ERROR and not is_chosen:
            answers = [
                Answer("grade it again", command=["grade"]),
                Answer(f"attempt {attempt.number} counts", "keep", [choosing(attempt, work)]),
            ]
            text = f"attempt {other.number} has no score ({verdict.cause})"
            yield Flag(FlagKind.LATER_HAS_NO_SCORE, text, answers)
        elif other in newest and attempt.is_work and not other.is_work:
            why = verdict.cause or verdict.status
            text = f"keeps its earlier marks, as attempt {other.number} does not count ({why})"
            if attempt in newest:  # it may have come after the other
                text = f"attempt {attempt.number} counts, as attempt {other.number} cannot ({why})"
            yield Flag(FlagKind.LATER_IS_NO_WORK, text, choose)
    for sender in attempt.former_senders:
        yield Flag(FlagKind.LEFT_THE_GROUP, f"{sender.name or sender.id} is no longer in its group")


def _candidates(work: Work, attempt: Attempt) -> list[Attempt]:
    """Return the attempts that may count, in an order that is the same in every copy."""
    return sorted([attempt, *work.rivals], key=lambda own: (_source_of(own), own.id))


def _source_of(attempt: Attempt) -> str:
    """Return the download that an attempt came in, or nothing for a file that came alone."""
    return "" if attempt.came_alone else attempt.upload.origin.rpartition("/")[0]


def _either(attempts: Sequence[Attempt]) -> str:
    return " or ".join(map(str, sorted(attempts, key=lambda attempt: attempt.number)))


def _on_unordered(work: Work, attempt: Attempt, orders: Sequence[Order]) -> Flag:
    candidates = _candidates(work, attempt)
    sources = tuple(_source_of(own) for own in candidates)
    answers = []
    for place, later in enumerate(candidates):
        facts: list[Fact] = []
        for earlier in candidates:
            if earlier is not later:
                facts.append(ordering(earlier, later, orders))
        for_all = ""
        if sources.count(sources[place]) == 1:
            for_all = f"the one in {sources[place] or 'no download'} is the later"
        answers.append(Answer(f"{later} is the later", letter(place), facts, for_all=for_all))
    text = f"is attempt {_either(candidates)} the later?"
    if not work.person:
        text += " If one is another student's, `gpikit assign` it with --new"
    return Flag(FlagKind.UNORDERED, text, answers, alike=sources)


def _on_rival_choices(work: Work, attempt: Attempt) -> Flag:
    candidates = _candidates(work, attempt)
    answers = []
    for place, own in enumerate(candidates):
        answers.append(Answer(f"{own} counts", letter(place), [choosing(own, work)]))
    text = f"should attempt {_either(candidates)} count? Each was chosen"
    return Flag(FlagKind.RIVAL_CHOICES, text, answers)


def _on_chosen_and_dropped(attempt: Attempt) -> Flag:
    drop = named(Drop(attempts=(attempt.id,), replaces=tuple(attempt.choices)))
    answers = [
        Answer("it stays out", "drop", [drop]),
        Answer("find the step that dropped it, to undo that", command=["history"]),
    ]
    text = f"attempt {attempt.number} was both chosen and dropped"
    return Flag(FlagKind.CHOSEN_AND_DROPPED, text, answers)
