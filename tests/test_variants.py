"""Each student's own problem: drawn, issued, recognised and graded."""

import dataclasses
import json
import re
import shutil
import zipfile

import numpy as np
import pytest

from gpikit.common.errors import GraderError
from gpikit.course.assignments.loading import built_in
from gpikit.course.variants.store import Store, draw_variant
from gpikit.grading.judge import Judge
from gpikit.lms.people import Person
from gpikit.release import variants
from gpikit_reference import solvers
from gpikit_solutions.story import mdp_of
from helpers import (
    blank,
    edited,
    grade,
    lost,
    new_course,
    no_progress,
    snapshot,
    solved,
    succeeding,
)


def issue(homework, *ids, wish="keep"):
    """Issue variants to these students, and return what became of each and the notes."""
    persons = [Person.plain(id, f"{id}@example.org") for id in ids]
    return variants.issue_variants(homework, persons, wish, 1, no_progress)


@pytest.fixture(scope="module")
def pair(homework, tmp_path_factory):
    """Yield the judge of a course in which Ann and Bob have variants."""
    folder = shutil.copytree(homework.folder, tmp_path_factory.mktemp("pair") / "course")
    copy = dataclasses.replace(homework, folder=folder)
    issue(copy, "ann", "bob")
    with Judge(copy, confined=True) as judge:
        yield judge


@pytest.mark.parametrize(("states", "actions", "count"), [(3, 2, 30), (2, 2, 3), (10, 5, 1)])
def test_variants_are_certified(homework, states, actions, count):
    sized = dataclasses.replace(homework, size={"states": states, "actions": actions})
    drawn = [draw_variant(sized, str(number)) for number in range(count)]
    assert len({variant.code for variant in drawn}) == count
    for mdp in (mdp_of(variant.problem.numbers) for variant in drawn):
        run = solvers.optimum(mdp)
        assert mdp.P.shape == (actions, states, states)
        assert np.allclose(20 * mdp.P, (20 * mdp.P).round())
        assert (mdp.r == mdp.r.round()).all()
        assert len(run.history) == 3
        assert len(set(run.policy)) > 1
        assert (run.policy != mdp.r.argmax(axis=1)).any()
        assert solvers.action_gaps(mdp, run.V).min() >= 0.05


def test_order_and_later_enrolments_change_nothing(pair, course):
    issue(course, "cat", "bob")
    assert issue(course, "ann", "bob")[0] == ["new", "kept"]
    ours, theirs = snapshot(course.release), snapshot(pair.homework.release)
    same = [name for name in theirs if re.search("ann|bob", name)]
    assert len(same) > 80
    assert [name for name in same if ours[name] != theirs[name]] == []


def test_reissue_keeps_the_old_problem_gradable(course):
    issue(course, "ann")
    old_work, old = solved(course, student="ann"), Store(course).current("ann")
    succeeding(course.folder, "variants", "--reissue", "ANN@example.org")
    assert Store(course).current("ann").problem != old.problem
    with Judge(course, confined=True) as judge:
        record = grade(judge, old_work, student="ann")
    assert (lost(record), record.flags) == ([], ["carries a variant that has since been replaced"])
    names = zipfile.ZipFile(course.release / "staff/autograder.zip").namelist()
    for stored in ("ann.json", f"{old.code}.json"):
        assert any(name.endswith(stored) for name in names), stored


def test_a_change_of_settings_replaces_nothing_unasked(course):
    issue(course, "ann")
    before = snapshot(course.release / "variants")
    changed = new_course(course.folder, more='[policy-iteration]\ntrack = "statistics"')
    assert issue(changed, "ann")[0] == ["stale"]
    larger = dataclasses.replace(course, size={"states": 4, "actions": 2})
    _, notes = issue(larger, "ann")
    assert "--replace" in notes[0]
    assert snapshot(course.release / "variants") == before
    assert issue(changed, "ann", wish="refresh")[0] == ["refreshed"]


def test_no_id_escapes_its_folder(course):
    issue(course, "../../evil", ".", "a/b", "007")
    folder = course.release / "variants"
    assert len(list(folder.glob("*/policy-iteration.ipynb"))) == 4
    assert (folder / "007.zip").exists()
    assert Store(course).current("../../evil").student == "../../evil"


def test_a_clash_is_reported(homework):
    variant = draw_variant(homework, "ann")
    twins = [variant, dataclasses.replace(variant, student="bob")]
    assert "ann and bob have the same optimal_values" in next(variants._clashes(twins))


def test_sheets_show_the_rounds(pair):
    sheets = pair.homework.release / "staff/sheets"
    value = f"{Store(pair.homework).current('ann').telltales['optimal_values'][0]:.4f}"
    solution = (sheets / "ann-solution.html").read_text()
    assert value in solution
    assert "Round 3" in solution
    assert value not in (sheets / "ann-problem.html").read_text()


def without(pattern):
    """Return a change that takes this pattern out of every cell."""

    def change(notebook):
        for cell in notebook["cells"]:
            cell["source"] = re.sub(pattern, "", "".join(cell["source"]))

    return change


def test_identity_survives_renaming_and_edits(pair):
    work = solved(pair.homework, student="ann")
    for data in (
        work,
        edited(work, without("VARIANT = .*")),
        solved(pair.homework, student="ann", after="my_r = my_r + 1"),
    ):
        record = grade(pair, data, student="hw (1)")
        assert (lost(record), record.variant, record.flags) == ([], "ann", [])


def test_a_classmates_variant_is_flagged_without_penalty(pair):
    record = grade(pair, solved(pair.homework, student="ann"), student="bob@example.org")
    assert (lost(record), record.flags) == ([], ["carries the variant of ann"])


def test_a_classmates_answers_are_flagged(pair):
    theirs = Store(pair.homework).current("ann").telltales["optimal_values"]
    starts = f"{pair.homework.answers.code('starts')}\noptimal_values = {theirs}"
    record = grade(pair, solved(pair.homework, student="bob", starts=starts), student="bob")
    assert (lost(record), record.flags) == (
        ["starts"],
        ["optimal_values is the answer to the variant of ann"],
    )


def test_a_problem_that_the_course_does_not_hold_gives_no_score(pair, judge):
    with pytest.raises(GraderError, match="has not stored"):
        grade(judge, solved(pair.homework, student="ann"))


def test_public_checks_reveal_no_answer(pair):
    folders = pair.homework.release / "variants"
    ann, bob = ((folders / name / "coursekit/checks.json").read_bytes() for name in ("ann", "bob"))
    assert ann == bob
    assert {"P", "r", "gamma"} <= json.loads(
        Store(pair.homework).path_of("ann").read_bytes()
    ).keys()
    assert (folders / "ann/policy-iteration.ipynb").read_bytes() != blank(pair.homework)


def test_every_experiment_has_a_model_answer_that_passes(tmp_path):
    ids = json.dumps(list(built_in("policy-iteration").experiments))
    homework = new_course(
        tmp_path, more=f"[policy-iteration]\nstates = 4\nactions = 3\nexperiments = {ids}"
    )
    with Judge(homework, confined=True) as judge:
        assert lost(grade(judge, solved(homework))) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("patient_mdp = tied_mdp", "fail to be optimal"),
        ("tied_mdp = (stay_or_move, np.ones((2, 2)), 0.5)", "rewards differ"),
        ("tied_mdp = (2 * stay_or_move, tied_mdp[1], 0.5)", "not a valid transition"),
        ("tied_mdp = (*tied_mdp[:2], 1)", "gamma"),
    ],
)
def test_constructed_mdps_are_judged_by_their_properties(judge, homework, change, said):
    construct = f"{homework.answers.code('construct')}\n{change}"
    result = grade(judge, solved(homework, construct=construct)).questions["construct"]
    assert result.score(4) == 2
    assert said in "".join(check.text for check in result.checks)
