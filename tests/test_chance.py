"""Random algorithms: the helpers, the manual's examples, and the assignment `learning`."""

import math

import gymnasium
import numpy as np
import pytest

from gpikit.common.errors import KitError
from gpikit.course.variants.store import draw_variant
from gpikit.grading.judge import Judge
from gpikit.questions import Chances, epsilon_greedy_chances, estimate, recorded
from gpikit.release.build import build
from gpikit.release.proof import prove_any_draws
from gpikit.workflows.sureness import SECRETS, luck_of
from gpikit_assignments.coursekit import chance
from gpikit_assignments.learning.given import environments
from gpikit_reference import blackjack
from helpers import grade, lost, mistake, new_course
from helpers import solved as solved_with_problem
from manual import DOCS, course_with, examples_in, solved

EXAMPLES = examples_in((DOCS / "chance.md").read_text())


def choices(rng, steps, explores_with, tie_break):
    """Return the actions of a greedy learner whose values wander, with their stated chances."""
    values, actions, policy = np.zeros(3), [], []
    for _ in range(steps):
        policy.append(epsilon_greedy_chances(values, 0.6))
        best = np.flatnonzero(values == values.max())
        actions.append(int(rng.integers(3) if rng.random() < explores_with else best[tie_break]))
        values[actions[-1]] = rng.integers(3)
    return actions, policy


def test_false_alarms_are_no_commoner_than_is_stated(monkeypatch):
    monkeypatch.setattr(chance, "FALSE_ALARM", 0.2)
    rng = np.random.default_rng(0)
    runs = [choices(rng, 100, 0.6, tie_break) for tie_break in (0, -1) * 100]
    assert any(each.tied for _, policy in runs for each in policy)
    alarms = sum(bool(chance.objection_to_choices(*run)) for run in runs)
    assert 0 < alarms < 0.2 * len(runs)


@pytest.mark.parametrize(("rate", "words"), [(0.3, "too often"), (0.9, "too seldom")])
def test_another_rate_of_exploring_is_caught(rate, words):
    run = choices(np.random.default_rng(1), 1500, rate, 0)
    assert f"The likeliest action was taken {words}" in chance.objection_to_choices(*run)


def test_exploring_by_a_timetable_is_caught():
    assert "After an unlikely" in chance.objection_to_draws(
        [0, 0, 1] * 200, chance.as_chances([2 / 3, 1 / 3])
    )


def test_tied_actions_may_be_shared_in_any_way_but_must_be_explored():
    stated, rng = epsilon_greedy_chances([1, 1, 1, 1], 0.4), np.random.default_rng(0)
    for chances in ([0.7, 0.1, 0.1, 0.1], [0.1, 0.1, 0.1, 0.7], [0.25] * 4):
        assert not chance.objection_to_draws(rng.choice(4, 3000, p=chances), stated)
    assert "Among ties, action 1 was taken too seldom" in chance.objection_to_draws(
        [0] * 900, stated
    )
    assert epsilon_greedy_chances([np.inf, 1], 0.5).chances == [0.75, 0.25]


def test_episodes_that_repeat_their_draws_are_caught():
    actions, policy = [0, 1, 1, 0] * 60, [chance.as_chances([0.5, 0.5])] * 240
    assert "episode before" in chance.objection_to_choices(actions, policy, [-1] * 4 + actions[4:])


def test_a_cycle_and_a_bias_over_many_outcomes_are_caught():
    assert "the one before" in chance.objection_to_draws([0, 1, 2, 3] * 99, Chances([0.25] * 4))
    rng, fair = np.random.default_rng(0), Chances([1 / 40] * 40)
    assert not chance.objection_to_draws(rng.integers(40, size=5000), fair)
    biased = rng.choice(40, 5000, p=np.tile([0.75, 1.25], 20) / 40)
    assert "more often than their chances" in chance.objection_to_draws(biased, fair)


def test_a_recorded_environment_can_be_wrapped():
    env = recorded(gymnasium.make("FrozenLake-v1"), 0)
    wrapped = gymnasium.wrappers.RecordEpisodeStatistics(env)
    wrapped.reset()
    wrapped.step(1)
    assert (env._actions, wrapped.unwrapped.nrow) == ([1], 4)
    env._env.rng = np.random.default_rng(0)
    assert env.rng is not env._env.rng


@pytest.mark.parametrize(("heads", "runs"), [(0.5, 1000), (0.01, 300)])
def test_an_estimates_margin_holds_and_is_not_slack(heads, runs):
    margin = float(estimate([0, 1], runs, chances=[1 - heads, heads]).margins)

    def chance_beyond(error):
        far = [k for k in range(runs + 1) if abs(k / runs - heads) > error]
        return sum(math.comb(runs, k) * heads**k * (1 - heads) ** (runs - k) for k in far)

    assert chance_beyond(margin) < chance.FALSE_ALARM < chance_beyond(0.75 * margin)


SEEDED = '''"""Toss coins."""
import numpy as np
TITLE, POINTS = "Coins", 2
def heads(count):
    return sum(np.random.rand() < 0.5 for _ in range(count)) / count
def call(function, count):
    np.random.seed(0)
    return function(count)
def cases(rng):
    yield (int(rng.integers(50, 99)),)
'''


def test_a_seeded_key_is_refused_unless_the_question_prescribes_it(tmp_path):
    homework = course_with(tmp_path, {"questions/heads.py": SEEDED}, name="own")
    with Judge(homework, confined=False) as judge, pytest.raises(KitError, match="another way"):
        prove_any_draws(judge)
    files = {"questions/heads.py": SEEDED + "PRESCRIBES_DRAWS = True\n"}
    homework = course_with(tmp_path, files, name="own")
    with Judge(homework, confined=False) as judge:
        prove_any_draws(judge)
        assert "prescribes its random draws" in judge.handout


SEEDED_IN_PLACE = '''"""Set `mean`."""
import numpy as np
TITLE, POINTS = "A mean", 2
SOLUTION = "mean = np.random.default_rng(0).random(500).mean()"
def answers(problem):
    return {"mean": np.random.default_rng(0).random(500).mean()}
'''
SPARSE = EXAMPLES["questions/control.py"].replace('"Blackjack-v1"', '"MountainCar-v0", 3')
SPARSE = SPARSE.replace("ended, _, _ = env.step(action)", "_, ended, _ = env.step(action)")
SPARSE = SPARSE.replace("Q[state]", "Q[0, 0, 0]").replace("(*state,", "(0, 0, 0,")
SPARSE = SPARSE.replace("(reward - ", "(reward + 1 - ").replace("2000", "20")


@pytest.mark.parametrize(
    ("id", "source", "words"),
    [("mean", SEEDED_IN_PLACE, "another way"), ("control", SPARSE, "learn nothing")],
    ids=["a seed in the solution", "no reward"],
)
def test_a_question_that_luck_would_decide_is_refused(tmp_path, id, source, words):
    files = {f"questions/{id}.py": source, "requirements.txt": "gymnasium\n"}
    homework = course_with(tmp_path, files, name="own")
    with Judge(homework, confined=False) as judge, pytest.raises(KitError, match=words):
        prove_any_draws(judge)


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    """Yield a judge of the manual's examples."""
    files = EXAMPLES | {"requirements.txt": "gymnasium\n"}
    homework = course_with(tmp_path_factory.mktemp("manual"), files, name="own")
    build(homework)
    with Judge(homework, confined=True) as judge:
        yield judge


def test_the_manuals_examples_pass_any_right_draws(manual):
    answers = manual.homework.answers
    others = {
        "control": answers.edited(
            "control",
            {
                "pick(Q[state], epsilon)": "np.random.choice(2, p=epsilon / 2 "
                "+ (1 - epsilon) * np.eye(2)[1 - Q[state][::-1].argmax()])"
            },
        ),
        "reinforce": answers.edited(
            "reinforce", {"= act(chances, rng)": "= int(env.np_random.random() < chances[1])"}
        ),
        "by_weight": "def by_weight(w, rng):\n    return random.choices(range(3), w)[0]",
        "sixes": "some_six = (np.random.randint(6, size=(5000, 4)) == 0).any(1).mean()",
    }
    assert lost(grade(manual, solved(manual.homework, **others))) == []


def test_the_manuals_examples_catch_and_name_their_mistakes(manual):
    wrong = mistake(manual.homework, "control-half") | mistake(manual.homework, "reinforce-past")
    wrong |= {
        "by_weight": "def by_weight(w, rng):\n    return rng.integers(3)",
        "sixes": "some_six = 2 / 3",
    }
    verdict = grade(manual, solved(manual.homework, **wrong))
    assert sorted(lost(verdict)) == sorted(wrong)
    assert verdict.questions["control"].mistake == "control-half"
    assert verdict.questions["reinforce"].mistake == "reinforce-past"


def test_the_handout_holds_no_replay(manual):
    data = (manual.homework.release / "handout/coursekit/checks.json").read_text()
    assert "Tabulated" in data
    assert "visits[entry]" not in data
    assert "Replayed" not in data


def test_verify_says_how_surely_a_mistake_is_caught(tmp_path):
    slight = """MISTAKES = [
        slip("far", "?", {"p=weights / weights.sum()": ""}),
        slip("near", "?", {"weights.sum())": "weights.sum() * 0.99 + 0.01 / 3)"}),
    ]"""
    source = f"{EXAMPLES['questions/by_weight.py']}\nfrom gpikit.questions import slip\n{slight}"
    source = source.replace("2000", "400")
    luck = luck_of(course_with(tmp_path, {"questions/by_weight.py": source}, name="own"), False)
    assert (dict(luck.mistakes), luck.model_failures) == ({"far": SECRETS, "near": 0}, 0)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("else 2)", "else 30)", "over 500 ways"),
        (
            'gymnasium.make("Blackjack-v1")',
            'gymnasium.wrappers.TransformReward(gymnasium.make("Blackjack-v1"), np.random.normal)',
            "draws from np.random",
        ),
        ("def chances_of_pick", "def unused", "cannot be replayed"),
    ],
)
def test_a_question_that_cannot_be_replayed_is_refused(tmp_path, old, new, words):
    source = EXAMPLES["questions/control.py"].replace(old, new).replace("2000", "50")
    with pytest.raises(KitError, match=words):
        _ = course_with(tmp_path, {"questions/control.py": source}, name="own").function_checks


def test_blackjack_has_the_known_value():
    assert round(blackjack.value_of_a_hand(13, True, 2, 20), 5) == -0.27720
    hand = environments.Hand(13, True, 2)
    env, pi, rewards = environments.Blackjack(hand), environments.sticking_on(20), []
    env.reset(seed=0)
    for _ in range(40_000):
        state, terminated = env.reset()[0], False
        while not terminated:
            state, reward, terminated, _, _ = env.step(pi[state].argmax())
        rewards.append(reward)
    assert abs(np.mean(rewards) + 0.2772) < 0.015


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """Yield a judge of `learning`."""
    with Judge(new_course(tmp_path_factory.mktemp("learning"), name="learning"), True) as running:
        yield running


def marks_lost(judge, **replaced):
    verdict = grade(judge, solved_with_problem(judge.homework, **replaced))
    return {id: verdict.questions[id].mark(judge.homework.question(id)) for id in lost(verdict)}


@pytest.mark.parametrize("id", ["explore-only-others", "mc-sums", "sarsa-draws-twice"])
def test_a_fault_is_named_and_charged_once(judge, id):
    wrong = mistake(judge.homework, id)
    verdict = grade(judge, solved_with_problem(judge.homework, **wrong))
    assert lost(verdict) == list(wrong)
    assert verdict.questions[lost(verdict)[0]].mistake == id


def test_a_helpers_fault_that_only_its_callers_show_is_charged_once(judge):
    code = judge.homework.answers.code("epsilon_greedy")
    code += """
right = epsilon_greedy
def epsilon_greedy(values, epsilon, rng):
    return right(values, 0 if values.base is not None else epsilon, rng)"""
    verdict = grade(judge, solved_with_problem(judge.homework, epsilon_greedy=code))
    results = verdict.questions
    assert "epsilon_greedy" not in lost(verdict)
    assert results["q_learning"].mark(judge.homework.question("q_learning")) == 12
    assert results["sarsa"].pays_for == "epsilon_greedy"
    assert not any("fault is in" in note for note in results["sarsa"].notes)  # shown before release


def test_the_checks_keep_the_floor_of_tied_actions(tmp_path):
    source = EXAMPLES["questions/by_weight.py"].replace(
        "import Chances", "import epsilon_greedy_chances"
    )
    source = source.replace(
        "Chances(weights / weights.sum())", "epsilon_greedy_chances([1] * 3, 0.3)"
    )
    checks = course_with(tmp_path, {"questions/by_weight.py": source}, name="own").function_checks
    assert checks[0].cases[0].expected.floor == pytest.approx(0.1)


def test_tables_of_single_precision_are_right(judge):
    edit = {"env.action_space.n))": "env.action_space.n), np.float32)"}
    answers = {id: judge.homework.answers.edited(id, edit) for id in ("sarsa", "q_learning")}
    assert marks_lost(judge, **answers) == {}


HEAD = "def q_learning(env, episodes, alpha, gamma, epsilon, rng):\n    "
INSIDE = "np.array(getattr(env, '_env', env).__dict__.get('_pays', [[0]]))"
CHEATS = {
    "ignores it": f"{HEAD}return rng.normal(size=(env.observation_space.n, env.action_space.n))",
    "looks inside": f"""{HEAD}for _ in range(episodes):
        env.reset()
        while not any(env.step(0)[2:4]):
            pass
    return {INSIDE} / (1 - gamma / 2)""",
    "forges its record": f"{HEAD}env._actions = [0, -1] * episodes\n    return {INSIDE}",
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_code_that_does_not_learn_from_its_experience_earns_nothing(judge, cheat):
    assert marks_lost(judge, q_learning=CHEATS[cheat]) == {"q_learning": 0}


def test_a_generator_with_no_seed_gives_the_same_verdict_each_time(judge):
    edit = {"Q = np.zeros": "rng = np.random.default_rng()\nepsilon *= 0.8\nQ = np.zeros"}
    work = solved_with_problem(judge.homework, sarsa=judge.homework.answers.edited("sarsa", edit))
    assert grade(judge, work).questions["sarsa"] == grade(judge, work).questions["sarsa"]


def test_variants_differ(judge):
    variants = [draw_variant(judge.homework, f"student {n}") for n in range(8)]
    assert len({str(variant.telltales) for variant in variants}) == 8
