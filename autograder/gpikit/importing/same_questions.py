"""Keeping the ids of a master's questions when they are renamed or renumbered.

Marks, students' notebooks and the instructor's edits all go by a question's id. If `q3` became
`q2`, they would be taken for another question's. Where it is not plain which earlier question one
is, the instructor is asked.
"""

import itertools
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from ..common.errors import KitError
from ..common.names import name_of
from ..course.assignments.imported import KnownQuestion
from .master import Master, Question, Role, numbered_name, usable_id

PROMPT, ANSWER, PLACE = "prompt", "answer", "place"  # in which two questions can be alike


@dataclass(frozen=True)
class Said:
    """What the instructor has said of the master's questions, by the names that they have there."""

    same: Mapping[str, str] = field(default_factory=dict)  # the earlier id of each
    fresh: Collection[str] = ()  # these are new


NOTHING_SAID = Said()


def keep_earlier_ids(
    master: Master, earlier: Mapping[str, KnownQuestion], own: Collection[str], said: Said
) -> None:
    """Give each question the id that it had, and note for the next import how it is known.

    Those of the `own` ids that no import has given are of questions that the instructor added.
    """
    now = {question: _known_by(master, question) for question in master.questions}
    of_own = {id: KnownQuestion(name=id, answer="", prompt="", is_dropped=True) for id in own}
    before = {**of_own, **earlier}
    ids = _Matching(now, before).ids_given(said)

    # Each earlier question is recorded as dropped, unless the loop below finds it again.
    master.known = {id: replace(known, is_dropped=True) for id, known in earlier.items()}
    taken = {id.lower() for id in before}
    taken_by_names = {known.name.lower() for known in now.values()}
    previous_id = ""
    for number, (question, known) in enumerate(now.items(), start=1):
        name = known.name or numbered_name(number, taken | taken_by_names)
        was_fresh = question.id in said.fresh
        if question in ids:
            was_fresh = before[ids[question]].was_fresh
        question.id = ids.get(question) or usable_id(name, taken)
        master.known[question.id] = replace(known, follows=previous_id, was_fresh=was_fresh)
        previous_id = question.id
        if known.name and question.id != known.name:
            why = "its earlier id" if question in ids else "since another question has had its name"
            advice = "For new ids, before anything is handed out, import into a new folder."
            master.note(question.cell, f"{known.name} is called {question.id} here, {why}.", advice)


class _Matching:
    """Finds the earlier question that each of the master's is."""

    def __init__(
        self, now: dict[Question, KnownQuestion], earlier: Mapping[str, KnownQuestion]
    ) -> None:
        self.now = now
        self.earlier = earlier
        self.previous = {later: first for first, later in itertools.pairwise(now)}
        self.open = list(now)  # the questions that are not yet decided
        self.left = list(earlier)  # the ids that no question has yet
        self.ids: dict[Question, str] = {}

    def ids_given(self, said: Said) -> dict[Question, str]:
        """Return the id of each question that is not new. Raise KitError if any is in doubt."""
        for name, id in said.same.items():
            if id not in self.left:
                raise KitError(f"--same {name}={id}: {id} is no earlier question, or comes twice.")
            self._decide(self._named(name), id)
        for name in said.fresh:
            question = self._named(name)
            self._decide(question, self._said_to_be_fresh_before(question))
        for question in list(self.open):
            id = self._unchanged(question)
            if id:
                self._decide(question, id)
        for question in list(self.open):
            id = self._in_its_place(question) or self._by_its_name(question)
            if id:
                self._decide(question, id)

        doubts = []
        for question in self.open:
            candidates = self._candidates(question)
            if candidates:
                doubts.append(_doubt(question, candidates))
        if doubts:
            raise KitError(
                "Marks go with a question's id, and it is not plain which questions these are. "
                "Nothing was written. Run this again with one option for each:\n"
                + "\n".join(doubts)
            )
        return self.ids

    def _named(self, name: str) -> Question:
        for question in self.open:
            if question.id == name:
                return question
        raise KitError(f"The master has no question {name}, or it is named in two options.")

    def _decide(self, question: Question, id: str) -> None:
        """Note the question's earlier id, which is empty if it is new."""
        self.open.remove(question)
        if id:
            self.left.remove(id)
            self.ids[question] = id

    def _said_to_be_fresh_before(self, question: Question) -> str:
        """Return its id if an earlier import had the same option, as commands are repeated."""
        for id in self.left:
            if self.earlier[id].was_fresh and self._has_the_name_of(question, id):
                if self._likeness(question, id):
                    return id
        return ""

    def _unchanged(self, question: Question) -> str:
        """Return the one earlier question that has this one's text and solution, if that is enough.

        It is not enough if a person marks it, as "Explain your result" can stand anywhere.
        """
        known = self.now[question]
        fitting = [id for id in self.left if _is_alike_in_full(known, self.earlier[id])]
        with_its_name = [id for id in fitting if self._has_the_name_of(question, id)]
        twins = [other for other in self.now.values() if _is_alike_in_full(known, other)]
        if len(fitting) == len(twins) == 1 and (question.tests or with_its_name):
            return fitting[0]
        return ""

    def _in_its_place(self, question: Question) -> str:
        """Return the one that has its text and solution, and that followed the same question."""
        in_every_way = {PROMPT, ANSWER, PLACE}
        fitting = [id for id in self.left if self._likeness(question, id) == in_every_way]
        present = [id for id in fitting if not self.earlier[id].is_dropped]
        likeliest = present or fitting
        return likeliest[0] if len(likeliest) == 1 else ""

    def _by_its_name(self, question: Question) -> str:
        """Return the earlier question of the same name, unless they may have been renumbered.

        They may if one of the two shares with a third question what they do not share themselves.
        """
        present = [id for id in self.left if not self.earlier[id].is_dropped]
        for id in present:
            if self._has_the_name_of(question, id):
                others = [self._likeness(question, other) for other in present]
                others += [self._likeness(other, id) for other in self.open]
                own = self._likeness(question, id)
                return id if all(likeness <= own for likeness in others) else ""
        return ""

    def _candidates(self, question: Question) -> list[str]:
        """Return the earlier questions that this one may be."""
        known = self.now[question]
        found = []
        for id in self.left:
            other = self.earlier[id]
            is_the_instructors = not (other.prompt or other.answer)  # no import has read it
            # The name of a question that the master has dropped may be used for a new one.
            holds_its_name = not other.is_dropped or is_the_instructors
            if self._likeness(question, id) or (holds_its_name and _share_a_name(known, other)):
                found.append(id)
        return found

    def _has_the_name_of(self, question: Question, id: str) -> bool:
        other = self.earlier[id]
        return not other.is_dropped and _share_a_name(self.now[question], other)

    def _likeness(self, question: Question, id: str) -> set[str]:
        """Return what the two have in common. The same place counts only beside something else."""
        known, other = self.now[question], self.earlier[id]
        likeness = set()
        if known.prompt and known.prompt == other.prompt:
            likeness.add(PROMPT)
        if known.answer and known.answer == other.answer:
            likeness.add(ANSWER)
        follows = self.ids.get(self.previous[question]) if question in self.previous else ""
        if likeness and follows == other.follows:
            likeness.add(PLACE)
        return likeness


def _doubt(question: Question, candidates: list[str]) -> str:
    name = question.id
    options = ", ".join(f"`--same {name}={id}` if it is {id}" for id in candidates)
    return f"  cell {question.cell}: {options}, or `--fresh {name}` if it is a new question"


def _is_alike_in_full(one: KnownQuestion, other: KnownQuestion) -> bool:
    has_both = bool(one.prompt and one.answer)
    return has_both and (one.prompt, one.answer) == (other.prompt, other.answer)


def _share_a_name(one: KnownQuestion, other: KnownQuestion) -> bool:
    """Return whether a person has given both one name, or nbgrader one id."""
    name = one.name.lower() or one.generated_id
    return bool(name) and name == (other.name.lower() or other.generated_id)


def _known_by(master: Master, question: Question) -> KnownQuestion:
    answer = [piece.source for piece in master.pieces_of(question, Role.ANSWER, Role.REPLY)]
    answer = answer or [test.source for test in question.tests]
    prompt = [piece.source for piece in master.pieces_of(question, Role.TEXT)]
    without_numbers = re.sub(r"\d+", "", "".join(prompt))
    return KnownQuestion(
        name="" if question.is_only_numbered else question.id,
        answer=_digest("".join(answer)),
        prompt=_digest(without_numbers),
        generated_id=question.generated_id,
    )


def _digest(text: str) -> str:
    return name_of(text.split()) if text.strip() else ""
