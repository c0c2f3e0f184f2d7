"""What the lessons say about their figures, held against what the figures draw."""

import numpy as np
import pytest

from gpikit.course.loading import built_in
from gpikit_assignments.gpi import figures as gpi
from gpikit_assignments.policy_iteration import figures as policy_iteration
from gpikit_assignments.textbook import figures as textbook
from gpikit_assignments.textbook.given.worlds import gridworld
from gpikit_reference import episodes

STUDY_P = np.array(
    [
        [[0.70, 0.25, 0.05], [0.15, 0.70, 0.15], [0.05, 0.10, 0.85]],
        [[0.45, 0.45, 0.10], [0.20, 0.40, 0.40], [0.10, 0.20, 0.70]],
    ]
)
STUDY_R = np.array([[1.0, 0.0], [2.0, 4.0], [5.0, 6.0]])


def answers_of(name):
    """Return an assignment's model functions by name, with no limit on their loops."""
    namespace = {}
    exec(built_in(name).answers.script(), namespace)
    return namespace


@pytest.fixture
def drawn(monkeypatch):
    """Return a function that gives a lesson's figure, with its controls set as the keywords say."""

    def figure_of(function, *arguments, **settings):
        figures = []

        def show(draw, uses=(), **controls):
            for name, value in settings.items():
                controls[name].value = value  # a slider refuses to go beyond its ends
            figures.append(draw(**{name: control.value for name, control in controls.items()}))

        monkeypatch.setitem(function.__globals__, "show", show)
        function(*arguments)
        return figures[0]

    return figure_of


def gamblers_functions():
    model = answers_of("textbook")
    return model["gambler"], model["optimal_values"], model["best_actions"]


def best_stakes_in(figure):
    """Return the pairs of a capital and a best stake that a gambler's figure marks."""
    return figure.axes[1].lines[0].get_xydata().astype(int).tolist()


@pytest.mark.parametrize(
    ("heads", "at_a_capital_of_10"),
    [(0.3, [10]), (0.45, [10]), (0.5, list(range(1, 11))), (0.55, [1]), (0.6, [1])],
)
def test_the_best_stakes_depend_on_the_coin(drawn, heads, at_a_capital_of_10):
    marked = best_stakes_in(drawn(textbook.coins, *gamblers_functions(), heads=heads))
    assert [stake for capital, stake in marked if capital == 10] == at_a_capital_of_10
    task = episodes.gambler(20, heads)
    assert marked == np.argwhere(episodes.shortfalls(task, episodes.optimum(task)) < 1e-9).tolist()


def test_the_textbooks_gambler_shows_only_true_ties(drawn):
    task = episodes.gambler(100, 0.4)
    ties = np.argwhere(episodes.shortfalls(task, episodes.optimum(task)) < 1e-9)
    assert best_stakes_in(drawn(textbook.stakes, *gamblers_functions())) == ties.tolist()


def test_the_work_of_modified_policy_iteration_is_as_the_lesson_says(drawn):
    modified = answers_of("policy-iteration")["modified_policy_iteration"]
    figure = drawn(policy_iteration.convergence, STUDY_P, STUDY_R, modified)
    labels = [text.get_text() for text in figure.legends[0].get_texts()]
    assert labels[0] == "m = 1: 189 rounds,\n189 sweeps, 1701 backups"
    assert labels[-1] == "m = 10: 20 rounds,\n200 sweeps, 720 backups"


def as_lists_of_floats(value):
    """Return a result in the loosest form that the checks accept."""
    if isinstance(value, list | tuple):
        return [as_lists_of_floats(part) for part in value]
    return np.asarray(value, dtype=float).tolist()


def loosely(function):
    """Return a right function that counts on the types of the checks, and returns other ones."""

    def loose(*arguments):
        assert not any(isinstance(argument, list) for argument in arguments)
        return as_lists_of_floats(function(*arguments))

    return loose


@pytest.mark.parametrize(
    ("name", "figure", "given", "functions"),
    [
        (
            "policy-iteration",
            policy_iteration.advantages,
            (STUDY_P, STUDY_R),
            "evaluate_policy q_from_v",
        ),
        ("policy-iteration", policy_iteration.rounds, (STUDY_P, STUDY_R), "policy_iteration"),
        (
            "policy-iteration",
            policy_iteration.convergence,
            (STUDY_P, STUDY_R),
            "modified_policy_iteration",
        ),
        ("gpi", gpi.zigzag, (), "greedy_policy asynchronous_value_iteration"),
        ("textbook", textbook.drift, gridworld(4, 4, [0, 15]), "episodic_values"),
        ("textbook", textbook.coins, (), "gambler optimal_values best_actions"),
    ],
)
def test_a_figure_takes_every_type_that_the_checks_do(drawn, name, figure, given, functions):
    model = answers_of(name)
    strict = [model[function] for function in functions.split()]
    usual, loose = drawn(figure, *given, *strict), drawn(figure, *given, *map(loosely, strict))
    for ours, theirs in zip(usual.axes, loose.axes, strict=True):
        for line, other in zip(ours.lines, theirs.lines, strict=True):
            assert np.allclose(line.get_xydata(), other.get_xydata())
