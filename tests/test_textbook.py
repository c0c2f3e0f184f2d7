"""The assignment `textbook` against the figures that are known for its problems."""

import numpy as np
import pytest

from gpikit.course.problems import draw_variant
from gpikit.grading.judge import Judge
from gpikit.questions import Draws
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
