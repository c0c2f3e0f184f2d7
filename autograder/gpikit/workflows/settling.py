"""`gpikit settle`: a person's answer to a question goes into the ledger."""

from collections.abc import Sequence

from ..common.errors import KitError
from ..ledger.flags.flag import Answer, Typed
from ..ledger.grades import Grades
from ..ledger.questions import Batch, batches_of, questions_in
from ..ledger.storage.facts import Fact, Mark
from .sheets import entered
from .update import Update


def batch_with_id(id: str, grades: Grades) -> Batch | None:
    """Return the open question of this id, as a batch of one, or the batch of this id."""
    id = id.casefold()
    for question in questions_in(grades, only_waits=False):
        if question.flag.id == id:
            return Batch([question])
    for batch in batches_of(questions_in(grades)):
        if batch.id == id:
            return batch
    return None


def settle(update: Update, id: str, text: str) -> None:
    """Record the answer to a question, or to a batch of them. Giving it again changes nothing."""
    batch = batch_with_id(id, update.replay())
    if batch is None:
        given = f"settle {id} {text}:"
        if any(step.command.startswith(given) for step in update.ledger.log.in_force):
            update.summary.notes.append("That answer was given already.")
            return
        raise no_such_question(id, update)
    if len(batch.questions) > 1:
        facts = facts_for(text, batch.answers, typed=None)
    else:
        flag = batch.questions[0].flag
        facts = facts_for(text, flag.answers, flag.typed)
    record_answer(update, batch, text, facts)


def no_such_question(id: str, update: Update) -> KitError:
    """Return the error for an id that no open question has."""
    commands = update.place.commands
    return KitError(
        f"No open question is called {id}. It has been answered, or has changed since. "
        f"`{commands.line('settle')}` has today's, and `gpikit undo` takes an answer back."
    )


def facts_for(text: str, answers: Sequence[Answer], typed: Typed | None) -> Sequence[Fact]:
    """Return the facts of the answer with this word, or else of this typed value."""
    for answer in answers:
        if answer.facts and answer.word == text.strip().casefold():
            return answer.facts
    if typed:
        return typed.facts_for(text)
    words = ", ".join(answer.word for answer in answers if answer.facts)
    raise KitError(f'"{text}" is not one of the answers: {words or "a command settles this"}.')


def record_answer(update: Update, batch: Batch, text: str, facts: Sequence[Fact]) -> None:
    """Store an answer as one step, under a command that says what it was about."""
    first, *more = batch.questions
    if more:
        command = f"settle {batch.id} {text}: {len(batch.questions)} questions"
    else:
        who = ", ".join(standing.id for standing in first.students[:3])
        command = f"settle {first.flag.id} {text}: {who}: {first.flag.text[:80]}"
    update.record(command, [entered(fact) if isinstance(fact, Mark) else fact for fact in facts])
