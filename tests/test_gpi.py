"""The assignment `gpi`: its mathematics, and its way from the build to a verdict."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gpikit.grading.judge import Judge
from gpikit.lms.people import Person
from gpikit.platforms.gradescope import bundled_homework
from gpikit.release.build import build
from gpikit.release.variants import issue_variants
from gpikit_assignments.gpi.figures import LEARNERS, simulate
from gpikit_reference import generalized, solvers
from gpikit_reference.mdps import study, two_states
from helpers import grade, lesson, lost, mistake, model_answers, new_course, no_progress, solved

gpi = model_answers("gpi")


def test_the_two_state_trace():
    trace = [(1, 0), (3, 2), (4, 3), (4.5, 3.5), (4.75, 3.75)]
    assert_allclose(generalized.interleave(two_states(), 1, 1e-7).values[:5], trace)
    stops = [gpi.generalized_policy_iteration(*two_states(), 1, tol)[1] for tol in (1.5, 0.75, 0.3)]
    assert_allclose(stops, trace[2:])


@pytest.mark.parametrize(("sweeps", "total"), [(1, 27), (3, 28), (100, 50)])
def test_the_two_state_counts(sweeps, total):
    policy, V, *counts = gpi.generalized_policy_iteration(*two_states(), sweeps, 1e-7)
    trace = generalized.interleave(two_states(), sweeps, 1e-7)
    assert counts == [len(trace.changes), trace.action_changes] == [total, 2]
    assert list(policy) == [1, 1]
    assert_allclose(V, [5, 4], atol=1e-6)


def test_all_members_reach_one_fixed_point():
    best = solvers.optimum(study())
    order = np.tile([2, 0, 0, 1], 300)
    assert_allclose(gpi.value_iteration(*study(), 1e-9)[1], best.V)
    assert_allclose(gpi.asynchronous_value_iteration(*study(), np.zeros(3), order), best.V)
    pi = gpi.epsilon_greedy(study().r, 0.3)
    assert_allclose((pi * gpi.advantages(*study(), pi)).sum(axis=1), 0, atol=1e-9)


def test_the_actors_step_is_the_gradient_of_log_pi():
    theta, h = np.array([[0.3, -1.0, 2.0]]), 1e-6
    step = gpi.actor_critic_update(theta, np.zeros(1), 0, 1, 1.0, 0, 0.0, 1.0, 0.0)[0] - theta

    def log_pi(row):
        return row[1] - np.log(np.exp(row).sum())

    slopes = [(log_pi(theta[0] + h * e) - log_pi(theta[0])) / h for e in np.eye(3)]
    assert_allclose(step[0], slopes, atol=1e-5)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("seed", range(3))
def test_the_model_learners_reach_the_optimum(learner, seed):
    plain = two_states()
    mdp = plain._replace(P=0.8 * plain.P + 0.2 * plain.P[::-1])
    *_, (_, V, table) = simulate(learner, *mdp, vars(gpi), 5000, seed)
    best = solvers.optimum(mdp)
    assert list(gpi.greedy_policy(table)) == list(best.policy)
    assert abs(V - best.V).max() < 0.1 * best.V.max()


def test_it_has_what_the_first_assignment_has(tmp_path):
    homework = new_course(tmp_path, name="gpi")
    build(homework)
    issue_variants(homework, [Person.plain("s1")], "keep", 1, no_progress)
    assert lesson(homework, "s1").text != lesson(homework).text
    with Judge(homework, confined=True) as judge:
        wrong = mistake(homework, "greedy-last-on-tie") | mistake(homework, "sarsa-is-q-learning")
        record = grade(judge, solved(homework, student="s1", **wrong), student="s1")
    assert lost(record) == ["greedy_policy", "sarsa_update"]
    assert record.questions["sarsa_update"].mistake == "sarsa-is-q-learning"
    assert (record.variant, record.flags) == ("s1", [])
    zipfile.ZipFile(homework.release / "staff/autograder.zip").extractall(tmp_path / "source")
    assert bundled_homework(tmp_path / "source").name == "gpi"
