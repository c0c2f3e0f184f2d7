"""The assignment `textbook` against the figures that are known for its problems."""

import numpy as np
import pytest

from gpikit.course.known_mistakes import Program, forms_of
from gpikit.course.problems import draw_variant
from gpikit.grading.judge import Judge
from gpikit.questions import Draws
from gpikit_assignments.coursekit.diagnose import diagnose
from gpikit_assignments.textbook.given import worlds
from gpikit_reference import episodes, rentals
from helpers import grade, lost, mistake, model_answers, new_course, solved

model = model_answers("textbook")


def test_the_gridworld():
    P, r, terminal = worlds.gridworld(4, 4, [0, 15])
    grid = episodes.gridworld(4, 4, [0, 15])
    for V in (
        episodes.values(grid, grid.uniform_policy),
        model.episodic_values(P, r, terminal, grid.uniform_policy),
    ):
        assert np.allclose(V[:8], [0, -14, -20, -22, -14, -18, -20, -20])


def test_the_gambler():
    task = episodes.gambler(100, 0.4)
    for V in (
        episodes.optimum(task),
        model.optimal_values(*model.gambler(100, 0.4), task.terminal),
    ):
        assert np.allclose(V[[25, 50, 75]], [0.16, 0.4, 0.64])


def test_the_car_rental():
    rental = rentals.of_the_usual_size([3, 4], [3, 2])
    met, V = rentals.policies(rental)
    assert (len(met), V[0, 0].round(2), V[-1, -1].round(2)) == (5, 421.41, 636.99)
    assert np.allclose(worlds.rental_values(*rental[:2], met[-1], 2, 0.9), V)


@pytest.mark.parametrize("seed", range(20))
def test_policy_iteration_and_value_iteration_agree_on_episodes(seed):
    task = episodes.random_episodic(Draws(seed), 6, 3, 2, -9, 9)
    assert np.allclose(episodes.optimum(task), model.optimal_values(*task), rtol=0, atol=1e-7)


def test_variants_differ(tmp_path):
    homework = new_course(tmp_path, name="textbook")
    variants = [draw_variant(homework, f"student {n}") for n in range(8)]
    assert len({str(variant.telltales) for variant in variants}) == 8


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Yield a judge of `textbook`."""
    homework = new_course(tmp_path_factory.mktemp("textbook"), name="textbook")
    with Judge(homework, confined=True) as running:
        yield running


@pytest.mark.parametrize("id", ["gambler-sure-reward", "lot-tails-dropped", "ends-backwards"])
def test_a_fault_is_not_charged_again_in_the_experiments(judge, id):
    wrong = mistake(judge.homework, id)
    assert lost(grade(judge, solved(judge.homework, **wrong))) == list(wrong)


FORGETS_TERMINALS = """def optimal_values(P, r, legal, terminal):
    V, change = np.zeros(len(r)), 1
    {loop}:
        V, old = np.where(legal, r + (P @ V).T, {mask}).max(axis=1), V
        change = abs(V - old).max()
        if change < 1e-9:
            break
    return V"""


def named_in_public(homework, question, source):
    """Return the id of the mistake that the public cases find in this code, if they find one."""
    program, seen = Program(homework.answers, source), []
    for check in homework.function_checks:
        if check.question == question and not check.hidden:
            for case in check.cases:
                seen.append(program.observe(case, fuel=500))
                if seen[-1].outcome.ends_series:
                    break
    found = diagnose(seen, [form.suspect for form in forms_of(homework.answers, question)])
    return found and found.id


@pytest.mark.parametrize("mask", ["-np.inf", "-1e18"])
@pytest.mark.parametrize("loop", ["while True", "while change >= 1e-9", "for _ in range(300)"])
def test_forgotten_terminal_states_are_named_however_the_loop_ends(judge, loop, mask):
    source = FORGETS_TERMINALS.format(loop=loop, mask=mask)
    assert named_in_public(judge.homework, "optimal_values", source) == "optimal-forgets-terminals"


@pytest.mark.parametrize("body", ["while True: pass", "return np.zeros(len(r))", "return r[:, 0]"])
def test_other_failures_are_not_taken_for_forgotten_terminal_states(judge, body):
    source = f"def optimal_values(P, r, legal, terminal):\n    {body}"
    assert named_in_public(judge.homework, "optimal_values", source) is None


def test_the_grader_names_forgotten_terminal_states(judge):
    source = FORGETS_TERMINALS.format(loop="for _ in range(300)", mask="-np.inf")
    verdict = grade(judge, solved(judge.homework, optimal_values=source))
    assert lost(verdict) == ["optimal_values"]
    assert "What must a terminal state be worth" in verdict.questions["optimal_values"].hint


def test_a_model_of_lists_with_zeros_and_ones_does_not_break_the_experiment(judge):
    code = judge.homework.answers.code
    gambler = code("gambler").replace("return P, r, legal", "return P.tolist(), r, 1 * legal")
    assert gambler != code("gambler")
    needs_booleans = code("optimal_values").replace(
        "np.where(legal, r + (P @ V).T, -np.inf)", "np.where(~legal, -np.inf, r + P.dot(V).T)"
    )
    stakes = """
coin = gambler_arrays(my_goal, my_heads)
chances = optimal_values(*coin, np.isin(np.arange(my_goal + 1), [0, my_goal]))
chance_to_win = chances[my_capital]
best_stakes = np.flatnonzero(best_actions(*coin, chances, 1e-5)[my_capital])
"""
    notebook = solved(judge.homework, gambler=gambler, optimal_values=needs_booleans, stakes=stakes)
    assert lost(grade(judge, notebook)) == []
