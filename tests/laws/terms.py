"""Random terms, in which events and episodes come in any order and some commands are killed."""

from .answering import settle, settle_all
from .checks import check
from .episodes import EPISODES, Mixing
from .episodes.episode import Episode
from .events import EVENTS


def plan(course, turn, episodes):
    """Return the steps of a term: half of the events, some episodes, and one on the whole class.

    Terms with an even `turn` have one half of the events, and those with an odd one the other.
    """
    mixed, on_the_class = [], []
    for episode in EPISODES:
        if type(course.system) not in episode.systems:
            continue
        if episode.mixing in (Mixing.FREELY, Mixing.ANSWERED_AT_ONCE):
            mixed.append(episode)
        elif episode.mixing is Mixing.ONCE:
            on_the_class.append(episode)
    events = EVENTS[turn % 2 :: 2]
    steps = [*events, *course.random.sample(mixed, episodes), course.random.choice(on_the_class)]
    course.random.shuffle(steps)
    return steps


def live_through(course, steps):
    """Take the steps, and check the laws after each. Doubts stay open for a while."""
    course.chance_of_a_kill = 0.15
    check(course)
    for step in steps:
        print(getattr(step, "__name__", step))  # pytest shows these if the term fails
        if isinstance(step, Episode):
            _play(course, step)
        else:
            step(course)
            check(course)
        if course.model.doubts and course.random.random() < 0.2:
            settle(course, course.random.choice(course.model.doubts))
    settle_all(course)


def _play(course, episode):
    if episode.mixing is Mixing.ONCE:
        settle_all(course)
    doubt = episode.play(course)
    if episode.mixing is not Mixing.FREELY:
        settle(course, doubt)
