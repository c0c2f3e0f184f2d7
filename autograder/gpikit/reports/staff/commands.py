"""Questions and their answers as whole commands, which work as they are printed."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...ledger.flags.flag import Answer, Flag
from ...ledger.questions import Batch, Question

MOST_NAMED = 6  # students who share a question


class Offer(NamedTuple):
    """An answer in words, and the command that gives it."""

    text: str
    command: str


@dataclass(frozen=True)
class Commands:
    """This writes the commands for one grades folder."""

    options: Sequence[str] = ()  # that lead a command to that folder

    def line(self, *words: str) -> str:
        """Return the command with these words, quoted for a shell."""
        return shlex.join(["gpikit", *words, *self.options])

    def offers(self, flag: Flag) -> list[Offer]:
        """Return each of a flag's ready answers."""
        return [self.offer(answer, flag.id) for answer in flag.answers]

    def offers_for_all(self, batch: Batch) -> list[Offer]:
        """Return each answer that settles a whole batch."""
        return [self.offer(answer, batch.id) for answer in batch.answers]

    def offer(self, answer: Answer, id: str) -> Offer:
        """Return one answer to the question, or the batch, of this id."""
        if answer.command:
            commands = self if answer.options is None else Commands(answer.options)
            return Offer(answer.text, commands.line(*answer.command))
        return Offer(answer.text, self.line("settle", id, answer.word))

    def in_brief(self, flag: Flag) -> str:
        """Return a flag in one line. One that holds a total has the command that goes on."""
        if not flag.holds:
            return flag.text
        if not flag.answers or any(answer.facts for answer in flag.answers):
            return f"{flag.text} (`{self.line('settle', flag.id)}`)"
        return f"{flag.text} (`{self.offers(flag)[0].command}`)"


def who_is_asked(question: Question) -> str:
    """Return the students whose totals wait on a question, or nothing if it is about a file."""
    ids = [standing.id for standing in question.students]
    return f"{len(ids)} students" if len(ids) > MOST_NAMED else ", ".join(ids)


def heading_of(question: Question) -> str:
    """Return a question with those whom it concerns."""
    return ": ".join(filter(None, [who_is_asked(question), question.flag.text]))
