"""The reference solvers and the model answers, against known figures, brute force and theorems."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gpikit.questions import Draws
from gpikit_reference import solvers
from gpikit_reference.mdps import MDP, chain, random_mdp, study
from helpers import model_answers

model = model_answers("policy-iteration")

CCC = np.zeros(3, int)
SOLVERS = {
    "reference": (solvers.iterate, solvers.iterate_modified, solvers.action_values),
    "model": (
        lambda mdp, start: model.policy_iteration(*mdp, start),
        lambda mdp, start, m: model.modified_policy_iteration(*mdp, start, m),
        lambda mdp, V: model.q_from_v(*mdp, V),
    ),
}
pytestmark = pytest.mark.parametrize(("iterate", "modified", "look"), SOLVERS.values(), ids=SOLVERS)


def small_mdps():
    """Yield 40 random MDPs, each small enough to try all of its policies."""
    draws = Draws("small")
    for _ in range(40):
        yield random_mdp(
            draws, draws.integer(1, 4), draws.integer(1, 3), draws.integer(0, 95) / 100
        )


def test_the_course_texts_rounds(iterate, modified, look):
    history = iterate(study(), CCC)[2]
    assert [list(policy) for policy, _ in history] == [[0, 0, 0], [1, 1, 0], [1, 1, 1]]
    figures = [
        [23.707692, 27.288112, 36.267133],
        [33.675163, 39.915229, 43.011715],
        [34.806538, 41.196786, 44.724351],
    ]
    assert_allclose([V for _, V in history], figures, atol=1e-6, rtol=0)
    challenge = look(study(), history[0][1])[:, 1]
    assert_allclose(challenge, [23.917343, 31.147273, 35.893846], atol=1e-6, rtol=0)
    assert_allclose(challenge - history[0][1], [0.209650, 3.859161, -0.373287], atol=1e-6)


def test_rounds_gaps_and_discounts(iterate, modified, look):
    assert [len(modified(study(), CCC, m)[2]) for m in (1, 2, 5, 10)] == [189, 95, 38, 20]
    Q = look(study(), iterate(study(), CCC)[1])
    assert_allclose(Q[:, 1] - Q[:, 0], [0.596546, 2.506141, 0.236218], atol=1e-6)
    for cut, optimum in ((0.2362, [1, 1, 1]), (0.2363, [1, 1, 0])):
        assert list(iterate(study()._replace(r=study().r - [0, cut]), CCC)[0]) == optimum
    assert list(iterate(study(0.5), CCC)[0]) == [0, 1, 1]
    assert max(len(iterate(study(), start)[2]) for start in study().policies()) == 3
    assert len(iterate(chain(30), np.zeros(30, int))[2]) == 30


def test_outside_figures(iterate, modified, look):
    """The forest is pymdptoolbox's example, and the two states are Puterman's."""
    P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
    forest = MDP(P, np.array([[0, 0], [0, 1], [4, 2]]), 0.9)
    P = np.array([[[0.5, 0.5], [0, 1]], [[0, 1], [0, 1]]])
    puterman = MDP(P, np.array([[5, 10], [-1, -1]]), 0.95)
    for mdp, values in ((forest, [26.244, 29.484, 33.484]), (puterman, [-8.57142857, -20])):
        start = np.ones(mdp.S, int)
        for policy, V, _ in (iterate(mdp, start), modified(mdp, start, 5)):
            assert not policy.any()
            assert_allclose(V, values, atol=1e-6, rtol=0)


def test_brute_force_and_the_theorems(iterate, modified, look):
    for mdp in small_mdps():
        states = np.arange(mdp.S)
        every = [
            np.linalg.solve(np.eye(mdp.S) - mdp.gamma * mdp.P[p, states], mdp.r[states, p])
            for p in mdp.policies()
        ]
        for start in mdp.policies(6):
            policy, V, history = iterate(mdp, start)
            values = [values for _, values in history]
            assert_allclose(V, np.max(every, axis=0), atol=1e-8)
            assert (np.diff(values, axis=0) >= -1e-9).all()
            assert_allclose(look(mdp, V)[states, policy], look(mdp, V).max(axis=1), atol=1e-9)
        assert_allclose([values for _, values in modified(mdp, start, 600)[2]], values, atol=1e-6)


def test_it_ends_when_all_actions_tie(iterate, modified, look):
    draws = Draws("tied")
    for _ in range(50):
        mdp = random_mdp(draws, 5, 3, 0.9)._replace(r=np.full((5, 3), 0.7))
        policy, _, history = iterate(mdp, np.full(5, 2))
        assert not policy.any()
        assert len(history) == 2
