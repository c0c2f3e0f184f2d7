"""The flags on whose work something is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...common.errors import KitError
from ...common.unique import unique
from ...lms.people import Id, Person
from ...submissions.identity import Student
from ..attempts.attempt import Attempt
from ..attempts.work import Work
from ..storage.facts import Drop, Fact, Ownership, Roster, named
from ..storage.replies import Replies
from ..students.directory import Directory
from ..students.rosters import Rosters, as_the_newest, rows_in, teams_in
from ..students.snapshots import Snapshots
from .flag import Answer, Flag, Typed, letter
from .kinds import FlagKind


def ownership(attempt: Attempt, owners: Sequence[Person], new: bool = False) -> Ownership:
    """Return the fact that an attempt is these people's, in place of all that was said before."""
    replaces = tuple(earlier.id for earlier in attempt.ownerships)
    return named(Ownership(attempt=attempt.id, owners=tuple(owners), new=new, replaces=replaces))


def dropping(attempt: Attempt) -> Drop:
    """Return the fact that an attempt is left out of all results."""
    return named(Drop(attempts=(attempt.id,), replaces=tuple(attempt.choices)))


def owner_named(name: str, attempt: Attempt, directory: Directory) -> Person:
    """Return the known person whom this name means, as an owner for the attempt."""
    if not directory.called(name):
        raise KitError(
            f'There is no student "{name}". To add one, run '
            f"`gpikit assign {attempt.number} NAME --new`."
        )
    student = directory.the(name)
    # Work whose owner is in doubt has a row of its own, which is nobody.
    if attempt.suspects and student in attempt.owners and student not in attempt.suspects:
        suspects = ", ".join(directory.ids[suspect] for suspect in attempt.suspects)
        raise KitError(f"Name its owner by their own id ({suspects}?), or add them with --new.")
    return student.person


def typed_owners(attempt: Attempt, directory: Directory) -> Typed:
    """Return how a person types whose an attempt is."""

    def facts_for(text: str) -> list[Fact]:
        names = [name.strip() for name in text.split("+")]
        return [ownership(attempt, [owner_named(name, attempt, directory) for name in names])]

    return Typed("a student, or a group's members with + between them", facts_for)


def theirs(attempt: Attempt, students: Sequence[Student], word: str) -> Answer:
    """Return the answer that an attempt is these students'."""
    fact = ownership(attempt, [student.person for student in students])
    return Answer(f"it is from {' and '.join(map(str, students))}", word, [fact])


def on_owners(work: Work, directory: Directory) -> Iterator[Flag]:
    """Yield a question on each attempt that may or may not be this student's."""
    in_doubt = [attempt for attempt in work.attempts if attempt.doubt]
    for attempt in unique([*in_doubt, *work.doubtful]):
        text = f"whose is attempt {attempt}? {attempt.doubt}"
        answers = _possible_owners(attempt, directory)
        yield Flag(FlagKind.OWNER_IN_DOUBT, text, answers, typed_owners(attempt, directory))
    for attempt in work.attempts:
        identity = directory.owners.settled_elsewhere.get(attempt.id)
        if identity:
            sender, _, homework = identity
            text = f"attempt {attempt.number} is from {sender.id}, which was theirs in {homework}"
            yield Flag(FlagKind.SETTLED_ELSEWHERE, text)
    disputed = [attempt for attempt in work.attempts if attempt.disputed_senders]
    for attempt in disputed:
        if any(work.student in directory.concerned(each) for each in attempt.disputed_senders):
            yield _on_a_member(work, attempt, directory)


def _possible_owners(attempt: Attempt, directory: Directory) -> list[Answer]:
    choices: list[Sequence[Student]] = [[suspect] for suspect in attempt.suspects]
    for earlier in attempt.ownerships:
        students = []
        for owner in earlier.owners:
            students += directory.concerned(owner)
        choices.append(students)
    answers: list[Answer] = []
    for owners in unique(tuple(choice) for choice in choices if choice):
        answers.append(theirs(attempt, owners, letter(len(answers))))
    if not attempt.is_assigned and attempt.owners:
        somebody_else = ownership(attempt, attempt.senders, new=True)
        answers.append(Answer("it is from a student who is not known yet", "new", [somebody_else]))
    return [*answers, Answer("leave it out", "drop", [dropping(attempt)])]


def _on_a_member(work: Work, attempt: Attempt, directory: Directory) -> Flag:
    text = f"one export lists them in the group of attempt {attempt.number}, and another does not"
    others = [owner for owner in attempt.owners if owner is not work.student]
    answers = [theirs(attempt, attempt.owners, "in")]
    if others:
        answers.append(theirs(attempt, others, "out"))
    return Flag(FlagKind.MEMBER_IN_DOUBT, text, answers, typed_owners(attempt, directory))


def on_a_stray(attempt: Attempt, directory: Directory) -> Flag:
    """Return the question on a file that is nobody's."""
    text = f"attempt {attempt.number}: {attempt.upload.origin} is not graded. Whose is it?"
    answers = [Answer("leave it out", "drop", [dropping(attempt)], for_all="leave them out")]
    return Flag(FlagKind.OWNER_IN_DOUBT, text, answers, typed_owners(attempt, directory), "stray")


def on_rival_groups(
    work: Work, rosters: Rosters, snapshots: Snapshots, replies: Replies
) -> Iterator[Flag]:
    """Yield a question if two rosters put them in different groups, and nothing orders those.

    One that was passed later is the newer, unless the other has later work.
    """
    rows = [row for row in work.student.rows if row.groups]
    memberships = []
    for roster in rosters.oldest_first if len(rows) > 1 else ():
        for row in rows_in(roster).intersection(rows):
            number = snapshots.number_of(roster, row.groups[0])
            memberships.append(_Membership(roster, row.groups, number))
    newest = []
    for place, one in enumerate(memberships):
        later = memberships[place + 1 :]
        if not any(_is_outdated_by(other, one, rosters, snapshots) for other in later):
            newest.append(one)
    if all(one.is_like(newest[0]) for one in newest):
        return
    answers = []
    candidates = [one.roster for one in newest]
    for place, one in enumerate(sorted(newest, key=lambda one: one.roster.id)):
        text = f"{one.roster.origin}, with {one.groups[0]}, is the newest"
        answers.append(Answer(text, letter(place), as_the_newest(one.roster, candidates, replies)))
    yield Flag(FlagKind.RIVAL_GROUPS, "two rosters put them in different groups", answers)


class _Membership(NamedTuple):
    """This is the group that one roster gives a student."""

    roster: Roster
    groups: tuple[str, ...]
    number: Id | None  # in the download that came with it

    def is_like(self, other: "_Membership") -> bool:
        """Return whether these are one group. Unlike a number, a name can pass to another."""
        if self.number and other.number:
            return self.number == other.number
        return self.groups == other.groups

    @property
    def team(self) -> frozenset[Id]:
        """Return the group's members."""
        return teams_in(self.roster)[self.groups]


def _is_outdated_by(
    later: _Membership, one: _Membership, rosters: Rosters, snapshots: Snapshots
) -> bool:
    if rosters.is_known_older(one.roster, later.roster):
        return True
    if one.roster.id not in later.roster.follows:
        return False
    has_numbers = one.number and later.number
    is_one_group = one.is_like(later) if has_numbers else one.team == later.team
    return is_one_group or not snapshots.has_later_work(one.roster, later.roster)


def on_names(work: Work, namesakes: Sequence[Work], has_a_roster: bool) -> Iterator[Flag]:
    """Yield what there is to tell of the name that a student is known by."""
    look = [Answer("see their attempts, to assign one", command=["history", work.id])]
    if not all(attempt.is_assigned for attempt in work.attempts):
        others = [other.id for other in namesakes if other is not work]
        if work.student.person.id.casefold() == work.homework.name:
            yield Flag(FlagKind.HANDOUTS_NAME, "still has the handout's name: whose is it?", look)
        elif others:
            text = f"another submission, {others[0]}, has the same name"
            yield Flag(FlagKind.NAMESAKE, text, look)
    if has_a_roster and not work.student.listed:
        yield Flag(FlagKind.NOT_ON_ROSTER, "is not on the roster", look)
