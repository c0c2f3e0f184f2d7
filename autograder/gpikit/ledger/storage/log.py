"""All that a ledger holds, in memory: its steps, their facts, and which are in force."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from ...grading.verdict import Status, Verdict
from .facts import Decision, Fact

F = TypeVar("F")
D = TypeVar("D", bound=Decision)


@dataclass(frozen=True)
class Step:
    """A step holds what one command added. It can be undone as a whole.

    Its id comes from its facts, so the same download in two copies of a ledger is one step.
    """

    id: str
    at: str
    who: str
    kit: str
    command: str  # empty for the kit's own bookkeeping, which cannot be undone
    undoes: tuple[str, ...] = ()
    is_repeat: bool = False  # it undoes an undo, because the command was given again
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True)
class Result:
    """A result records what the judge found in one attempt, and what that rests on."""

    id: str
    attempt: str
    at: str
    kit: str
    status: Status
    keys: Mapping[str, str]  # by question. It is empty if the kit of the time recorded none.
    variants: tuple[str, ...]  # the codes of the problems that its owners had


@dataclass(frozen=True)
class Log:
    """A log holds a ledger's steps and results, and knows which steps are in force."""

    steps: Sequence[Step] = ()  # the oldest first
    results: Mapping[str, Sequence[Result]] = field(default_factory=dict)  # by attempt
    verdict_of: Callable[[Result], Verdict] = lambda result: Verdict(result.status)

    @cached_property
    def undone(self) -> set[str]:
        """Return the ids of the steps that are not in force. An undo can itself be undone."""
        undone: set[str] = set()
        for step in reversed(self.steps):
            if step.id not in undone:
                undone.update(step.undoes)
        return undone

    @cached_property
    def in_force(self) -> list[Step]:
        """Return the steps that have not been undone, the oldest first."""
        return [step for step in self.steps if step.id not in self.undone]

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Return, by id, the number under which `gpikit history` lists each step."""
        listed = [step for step in self.steps if step.command]
        return {step.id: number for number, step in enumerate(listed, start=1)}

    def facts(self, kind: type[F]) -> list[F]:
        """Return the facts of one kind that are in force, once for each step that holds them."""
        return _of_kind(self.in_force, kind)

    def ever(self, kind: type[F]) -> list[F]:
        """Return the facts of one kind, with those that were undone."""
        return _of_kind(self.steps, kind)

    def decisions(self, kind: type[D], replacers: Iterable[Decision] = ()) -> list[D]:
        """Return the decisions of one kind that are in force and that nothing has replaced."""
        decisions = {decision.id: decision for decision in self.facts(kind)}
        replaced: set[str] = set()
        for decision in (*decisions.values(), *replacers):
            replaced.update(decision.replaces)
        return [decision for id, decision in decisions.items() if id not in replaced]

    def step_with(self, fact_id: str) -> Step:
        """Return the last step that holds this fact."""
        for step in reversed(self.steps):
            if any(fact.id == fact_id for fact in step.facts):
                return step
        raise KeyError(fact_id)

    def supposing(self, facts: Sequence[Fact]) -> "Log":
        """Return this log with more facts, to see what they would change. Nothing is stored."""
        supposed = Step(id="supposed", at="", who="", kit="", command="", facts=tuple(facts))
        return replace(self, steps=[*self.steps, supposed])


def _of_kind(steps: Iterable[Step], kind: type[F]) -> list[F]:
    found: list[F] = []
    for step in steps:
        for fact in step.facts:
            if isinstance(fact, kind):
                found.append(fact)
    return found
