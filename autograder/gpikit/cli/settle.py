"""`gpikit settle`: its options, and the conversation at a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from ..common.errors import KitError
from .acting import acting_on, graded_place, graded_places, is_at_a_terminal
from .options import Assignment, Grades
from .output import one_line, print_questions, say, summarise

if TYPE_CHECKING:
    from ..ledger.flags.flag import Answer, Typed
    from ..ledger.questions import Batch
    from ..workflows.summary import Place, Summary
    from ..workflows.update import Update

MOST_SHOWN = 20  # of the questions that one answer is about to settle
QUIT = "q"


class _Stop(Exception):
    """The person has had enough for now."""


def settle(
    question: Annotated[
        str | None, Argument(help="Its id, as it was printed. Without one, all are asked.")
    ] = None,
    answer: Annotated[
        list[str] | None, Argument(help="One of its answers, or a value such as a mark.")
    ] = None,
    assignment: Assignment = None,
    out: Grades = None,
) -> None:
    """Answer the questions on which totals wait."""
    from ..term.evidence import by_open_question

    if question:
        places = [graded_place(assignment, out, lambda term: by_open_question(term, question))]
    else:
        places = list(graded_places(assignment, out))
    for place in places:
        with acting_on(place):
            _settle_in(place, question, " ".join(answer or []))


def _settle_in(place: "Place", question: str | None, answer: str) -> None:
    from ..workflows import settling
    from ..workflows.writing import run

    if question and answer:
        summarise(run(place, lambda update: settling.settle(update, question, answer)))
    elif is_at_a_terminal():
        summarise(run(place, lambda update: _converse(update, question)))
    else:
        batches: list[Batch] = []
        summary = run(place, lambda update: batches.extend(_open_batches(update, question)))
        summarise(summary, with_questions=False)
        print_questions(batches, place.commands, most=None)
        if not batches:
            print("No total waits for an answer.")


def offer_to_ask(summary: "Summary") -> bool:
    """Offer to ask at once if this command has raised a question, and return whether it asked."""
    from ..workflows.writing import run

    flags = [question.flag for question in summary.questions]
    can_be_settled = any(answer.facts for flag in flags for answer in flag.answers)
    if not (summary.has_new_questions and can_be_settled and is_at_a_terminal()):
        return False
    try:
        if _read("Answer the questions now? [Y/n] ").casefold() not in ("", "y", "yes"):
            return False
    except _Stop:
        return False
    summarise(run(summary.place, lambda update: _converse(update, only=None)))
    return True


def _open_batches(update: "Update", only: str | None) -> list["Batch"]:
    from ..ledger.questions import batches_of, questions_in
    from ..workflows.settling import batch_with_id, no_such_question

    grades = update.replay()
    if not only:
        return batches_of(questions_in(grades))
    batch = batch_with_id(only, grades)
    if batch is None:
        raise no_such_question(only, update)
    return [batch]


def _converse(update: "Update", only: str | None) -> None:
    """Ask each question in turn. An answer is stored at once, and may settle or raise others."""
    from ..ledger.questions import Batch, batches_of, questions_in

    batches = _open_batches(update, only)
    if not batches:
        print("No total waits for an answer.")
    chosen = {question.flag.id for batch in batches for question in batch.questions}
    asked: set[str] = set()
    one_at_a_time: set[str] = set()
    try:
        while batches:
            batch = batches[0]
            ids = {question.flag.id for question in batch.questions}
            if batch.answers and ids.isdisjoint(one_at_a_time):
                if _ask_of_all(update, batch):
                    asked |= ids
                one_at_a_time |= ids
            else:
                asked.add(batch.questions[0].flag.id)
                _ask_of_one(update, Batch(batch.questions[:1]))
            left = []
            for question in questions_in(update.replay(), only_waits=not only):
                id = question.flag.id
                if id not in asked and (id in chosen or not only):
                    left.append(question)
            batches = batches_of(left)
    except _Stop:
        print()


def _ask_of_all(update: "Update", batch: "Batch") -> bool:
    """Offer one answer for many questions, and return whether one was given."""
    from ..reports.staff.commands import heading_of

    print(f"\nThese {len(batch.questions)} questions are alike:")
    for question in batch.questions[:MOST_SHOWN]:
        say(f"  {one_line(heading_of(question))}")
    if len(batch.questions) > MOST_SHOWN:
        print(f"  and {len(batch.questions) - MOST_SHOWN} more")
    print("For all of them:")
    return _take_answer(update, batch, batch.answers, None, "Enter to take them one at a time")


def _ask_of_one(update: "Update", batch: "Batch") -> None:
    from ..reports.staff.commands import heading_of

    (question,) = batch.questions
    flag = question.flag
    say(f"\n{one_line(heading_of(question))}")
    for answer in flag.answers:
        if answer.command:
            text, command = update.place.commands.offer(answer, flag.id)
            say(f"  {text}: run `{command}` afterwards")
    answers = [answer for answer in flag.answers if answer.facts]
    if answers:
        _take_answer(update, batch, answers, flag.typed, "Enter to skip")


def _take_answer(
    update: "Update", batch: "Batch", answers: Sequence["Answer"], typed: "Typed | None", skip: str
) -> bool:
    """Ask until there is an answer that will do, and return whether there was one."""
    from ..workflows.settling import facts_for, record_answer

    width = max(len(answer.word) for answer in answers)
    for answer in answers:
        say(f"  {answer.word:{width}}  {one_line(answer.text)}")
    if typed:
        say(f"  or type {typed.what}")
    while True:
        text = _read(f"Your answer ({skip}, {QUIT} to stop): ")
        if not text:
            return False
        try:
            record_answer(update, batch, text, facts_for(text, answers, typed))
            return True
        except KitError as error:
            say(f"  {error}")


def _read(prompt: str) -> str:
    try:
        text = input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        raise _Stop from None
    if text.casefold() == QUIT:
        raise _Stop
    return text


def conclude(summary: "Summary") -> None:
    """Print what a command has to tell, and offer to ask its new questions."""
    summarise(summary)
    offer_to_ask(summary)
