"""What an episode is. Its story gives commands, and returns the doubt that they must raise."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from gpikit.ledger.flags.kinds import FlagKind

from ..checks import check
from ..model import Doubt
from ..systems import Canvas, Moodle, MoodleGroups

ANY_CLASS = (Canvas, Moodle, MoodleGroups)
EPISODES = []


class Mixing(Enum):
    """This says how an episode can be part of a random term."""

    FREELY = auto()  # its doubt may stay open while other things happen
    ANSWERED_AT_ONCE = auto()  # a later download or grading would answer it
    ONCE = auto()  # it concerns the whole class, so a term has one such, with no other doubt open
    NEVER = auto()  # it needs the class as it is at the start
    EMPTY_CLASS = auto()  # it needs a class with nobody else in it


@dataclass(frozen=True)
class Episode:
    """An episode is a story, with the classes in which it can happen."""

    story: Callable
    kind: FlagKind
    systems: tuple
    mixing: Mixing

    def __str__(self):
        return self.story.__name__

    def play(self, course):
        """Tell the story, check the laws, and return the doubt."""
        doubt = self.story(course)
        assert doubt.kind is self.kind
        course.model.learn(doubt)
        check(course)
        return doubt


def episode(kind, *systems, mixing=Mixing.FREELY):
    """Return a decorator that lists a story as one that reaches this kind of wait."""

    def add(story):
        EPISODES.append(Episode(story, kind, systems or ANY_CLASS, mixing))
        return story

    return add


def only_the_quiz(student):
    """Return the doubt on a student who sat the quiz, and of whom no work counts."""
    zeros = {"patience": 0, "safe_gap": 0}
    nothing = student.but(score=0, marks=zeros, has_ticks=False, days_late=0)
    return Doubt(FlagKind.ONLY_THE_QUIZ, [student], {"handed nothing in": [nothing]})


def left_without_work(student):
    """Return what follows when the only work of a student who sat the quiz is left out."""
    return [student.but(score=None), only_the_quiz(student)]
