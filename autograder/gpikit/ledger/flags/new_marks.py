"""The marks that answer a question. Each replaces all that the student had on that question."""

from collections.abc import Iterable
from dataclasses import replace

from ...common.errors import KitError
from ...common.names import name_of
from ...common.pages import shown
from ...common.tables import number_in
from ..standing import Account
from ..storage.facts import (
    ADJUSTMENT,
    MOST_ADJUSTED,
    ON_THE_QUIZ,
    QUIZ,
    Fact,
    Mark,
    Word,
    person_name,
)
from .flag import Typed

SETTLED = "gpikit settle"  # stands where a mark names its sheet


def new_mark(account: Account, question: str, mark: float | None, word: Word = "") -> Mark:
    """Return a mark with no comment on what counts now."""
    stated = Mark(question=question, on=ON_THE_QUIZ, mark=mark, word=word, comment="", out_of=0)
    return restated(replace(stated, sheet=SETTLED), account)


def restated(mark: Mark, account: Account) -> Mark:
    """Return the same mark as a new one on what counts now, from one who has seen all others."""
    question = mark.question
    earlier = account.marked.ever(question)
    mark = replace(mark, typed=False, at="", source="", listed_with=(), student=account.id)
    if question == ADJUSTMENT:
        earlier = [other for other in earlier if other.on == mark.on]
    elif question == QUIZ:
        mark = replace(mark, person=account.student.person)
    else:
        mark = _on_todays_answer(mark, account)
    replaces = _ids_of(earlier)
    whose = person_name(mark.person) or mark.attempt
    id = name_of("Mark", whose, question, mark.on, mark.says, mark.comment, mark.out_of, replaces)
    return replace(mark, id=id, replaces=replaces)


def _on_todays_answer(mark: Mark, account: Account) -> Mark:
    result = account.verdict.questions.get(mark.question)
    # A mark belongs to an attempt, and only to the student where they have none.
    if account.attempt:
        attempt_id, person = account.attempt.id, None
    else:
        attempt_id, person = "", account.student.person
    return replace(
        mark,
        attempt=attempt_id,
        person=person,
        on=account.answer_to(mark.question),
        out_of=account.schemes[mark.question].points,
        overrides=result.score(100) if result else None,
        line=account.line_of(mark) if account.is_current(mark) else None,
    )


def _ids_of(marks: Iterable[Mark]) -> tuple[str, ...]:
    return tuple(sorted(mark.id for mark in marks))


def typed_mark(account: Account, question: str) -> Typed:
    """Return how a person types a mark for one of the homework's questions."""
    points = account.schemes[question].points
    what = f"a mark from 0 to {shown(points)}"

    def facts_for(text: str) -> list[Fact]:
        mark = number_in(text)
        if mark is None or not 0 <= mark <= points:
            raise KitError(f'"{text}" is not {what}, nor one of the answers.')
        return [new_mark(account, question, round(mark, 2) + 0.0)]

    return Typed(what, facts_for)


def typed_amount(account: Account, earlier: Mark) -> Typed:
    """Return how a person types the amount of an adjustment."""

    def facts_for(text: str) -> list[Fact]:
        amount = number_in(text)
        if amount is None or abs(amount) > MOST_ADJUSTED:
            raise KitError(f'"{text}" is not an amount, nor one of the answers.')
        mark = replace(earlier, mark=round(amount, 2) + 0.0, word="", by="", sheet=SETTLED)
        return [restated(mark, account)]

    return Typed("an amount", facts_for)


def typed_quiz_mark(account: Account) -> Typed:
    """Return how a person types a mark for the quiz."""
    what = "a mark such as 17/20"

    def facts_for(text: str) -> list[Fact]:
        got, _, most = text.partition("/")
        mark, out_of = number_in(got), number_in(most)
        if mark is None or not out_of or not 0 <= mark <= out_of:
            raise KitError(f'"{text}" is not {what}, nor one of the answers.')
        stated = Mark(
            question=QUIZ,
            on=ON_THE_QUIZ,
            mark=mark,
            comment="",
            out_of=out_of,
            sheet=SETTLED,
        )
        return [restated(stated, account)]

    return Typed(what, facts_for)
