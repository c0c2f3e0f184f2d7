"""The five laws, checked after each step against a model that is kept apart from the kit.

1. Same facts, same grades.
2. Same work, same mark.
3. What a student chooses affects only that student.
4. A person's mark is never lost, and stands only on what they saw.
5. One total.

Where a law cannot be kept, the total waits for a person. `laws/__init__.py` lists the parts.
"""

import contextlib
import os
from unittest import mock

import pytest

from gpikit.ledger.flags import flag
from gpikit.ledger.flags.kinds import ONLY_INFORM, FlagKind
from laws.answering import try_every_answer, ways_to_answer
from laws.checks import TotalInDoubtLeft, check
from laws.course import Course
from laws.episodes import EPISODES, Mixing
from laws.events import ACROSS_HOMEWORKS, EVENTS
from laws.systems import Canvas, Gradescope, Moodle, MoodleGroups
from laws.terms import live_through, plan

WAITS = [kind for kind in FlagKind if kind not in ONLY_INFORM]
# For a longer search, give other seeds: LAWS_SEEDS="1 2 3" pytest tests/test_laws.py -k random
SEEDS = [int(seed) for seed in os.environ.get("LAWS_SEEDS", "0").split()]


@pytest.fixture(scope="module")
def beginnings(tmp_path_factory):
    """Return a built course with no students under None, and a marked class for each system."""
    with Course(tmp_path_factory.mktemp("laws") / "course", system=None) as built:
        built.build_with(factor=2)
    courses = {None: built}
    for system in (Canvas, Gradescope, Moodle, MoodleGroups):
        with Course(tmp_path_factory.mktemp("laws") / "course", system=None) as course:
            course.start_from(built)
            course.system = system()
            course.newcomer(score=60, adjustments=(-2.5,), days_late=int(system is Moodle))
            course.newcomer(score=60, factor=3, quiz=4)
        courses[system] = course
    return courses


@pytest.fixture
def begin(beginnings, tmp_path):
    """Yield a function that returns a new course on some system."""
    with contextlib.ExitStack() as stack:

        def begin(system, is_empty=False, seed=0):
            course = stack.enter_context(Course(tmp_path / "course", None, seed))
            course.start_from(beginnings[None if is_empty else system])
            course.system = course.system or system()
            return course

        yield begin


def course_for(episode, begin):
    """Return the course in which an episode is told by itself."""
    return begin(episode.systems[0], is_empty=episode.mixing is Mixing.EMPTY_CLASS)


def test_a_total_with_an_adjustment_lateness_and_a_quiz_is_the_one_worked_out_by_hand(begin):
    course = begin(Moodle)
    ann = course.model.students["1"]
    course.mark_in_own_sheet(ann, "patience", 2)
    course.model.learn(ann.marked("patience", 2))
    # Code 60 + 3, answers 2 + 3, adjustment -2.5, a day costs 10% of 103, quiz 7 of 10 is 14.
    assert check(course)["1"] == 69.2


def test_each_kind_of_wait_has_an_episode():
    """An episode passes only if the kit really waits with the kind that it is listed under."""
    assert {episode.kind for episode in EPISODES} == set(WAITS)


@pytest.mark.parametrize("episode", EPISODES, ids=str)
def test_a_total_in_doubt_waits_and_each_answer_gives_its_total(episode, begin):
    course = course_for(episode, begin)
    doubt = episode.play(course)
    try_every_answer(course, doubt)
    assert doubt.ids
    assert doubt.ids.isdisjoint(check(course))


@pytest.mark.parametrize("kind", WAITS, ids=lambda kind: kind.name)
def test_the_laws_fail_if_one_kind_of_wait_only_informs(kind, begin):
    episode = next(episode for episode in EPISODES if episode.kind is kind)
    course = course_for(episode, begin)
    with (
        mock.patch.object(flag, "ONLY_INFORM", ONLY_INFORM | {kind}),
        pytest.raises(TotalInDoubtLeft, match=kind.name),
    ):
        episode.play(course)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("turn", "system"), list(enumerate([Canvas, Moodle, MoodleGroups])))
def test_the_laws_hold_throughout_a_random_term(turn, system, seed, begin):
    course = begin(system, seed=f"{system.__name__} {seed}")
    live_through(course, plan(course, turn + seed, episodes=5))
    assert set(check(course)) == set(course.model.students)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("turn", "system"), list(enumerate([MoodleGroups, Moodle])))
def test_the_laws_hold_throughout_a_term_of_two_homeworks(turn, system, seed, begin):
    course = begin(system, seed=f"two of {system.__name__} {seed}")
    course.add_the_earlier_homework(late_days=2)
    course.hand_in_earlier_work(course.anyone().name, days_late=0)
    steps = [*ACROSS_HOMEWORKS, *EVENTS[(turn + seed) % 2 :: 2]]
    live_through(course, course.random.sample(steps, len(steps)))
    assert set(check(course)) == set(course.model.students)
    assert any(standing.spending.spent for standing in course.grades.standings)


def test_the_order_of_sheets_and_their_repetition_change_nothing(begin):
    course = begin(Canvas)
    ann, bob = course.model.students.values()
    sheets = [f"{ann.id},patience,1,", f"{ann.id},patience,2,", f"{bob.id},adjustment,2,Bonus"]
    commands = [("drop", "--attempt", 2), ("date", ann.id, "2 days")]
    for number, row in enumerate(sheets):
        path = course.receive(f"{number}.csv", f"student,question,mark,comment\n{row}")
        commands.append(("marks", path))
    tables = []
    for _ in range(3):
        with course.in_a_copy():
            for command in course.random.sample(2 * commands, 2 * len(commands)):
                course.run(*command)
            tables.append(course.table())
    assert tables == [tables[0]] * 3
    assert "the marks conflict" in tables[0][ann.id]["flags"]


def test_a_mark_that_is_kept_under_a_new_rubric_is_the_one_that_was_given(begin):
    course = begin(Canvas)
    ann = course.tick_on_the_page(course.anyone())
    course.set_rules(rubric=(("apples", 25), ("berries", 50), ("cherries", 25)))
    course.answer("the rubric has changed", "the mark stands")
    assert float(course.table()[ann.id]["patience"]) == ann.marks["patience"]


def test_the_other_printed_answer_works_after_the_first_is_undone(begin):
    course = begin(Canvas)
    doubt = next(each for each in EPISODES if each.kind is FlagKind.RIVAL_MARKS).play(course)
    (first, _), (second, outcome), _ = ways_to_answer(course, doubt)
    course.run(*first)
    course.run("undo")
    course.run(*second)
    course.model.doubts.remove(doubt)
    course.model.learn(*outcome)
    assert doubt.ids <= set(check(course))
