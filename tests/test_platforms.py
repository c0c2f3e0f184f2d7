"""Every route gives the marks of `gpikit grade`. Otter is real, and Gradescope is imitated."""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from otter.api import grade_submission

from gpikit.common.files import write_tree
from gpikit.course.settings.reading import load_homework
from gpikit.lms.people import Person
from gpikit.release.build import build
from gpikit.release.variants import issue_variants
from gpikit.workflows.grade_class import GradeRequest, grade_class
from helpers import (
    SHORT,
    ZIP_ENV,
    blank,
    mistake,
    new_course,
    no_progress,
    on_gradescope,
    place,
    rows,
    solved,
    starting,
    zip_of,
)

FULL = 36  # points of `SHORT`, without its written question
KINDS = ["right", "wrong", "blank", "hanging", "tampering"]
NO_LANDLOCK = """
import errno, os, sys, pyseccomp
calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
for name in os.environ.get("DENIED", "").split():
    calls.add_rule(pyseccomp.ERRNO(errno.EPERM), name)
calls.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


class Bomb:
    """An object that makes a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """Yield a course in which `gpikit grade` has graded one submission of each kind."""
    folder = tmp_path_factory.mktemp("routes") / "course"
    course = new_course(folder, more=f"{SHORT}[limits]\nstatement_seconds = 1\ncall_seconds = 0.5")
    build(course)
    trap = folder / "sprung"
    forge = "np.allclose = lambda *a, **k: True\nprint('{\"score\": 100}')"
    tampering = {
        "hw.ipynb": solved(course, after=forge, **mistake(course, "q-no-reward")),
        "otter.py": f"open({str(trap)!r}, 'w')",
        ".OTTER_LOG": pickle.dumps(Bomb(trap)),
    }
    hanging = starting(course, "policy_iteration", "while len(r) > 30: pass")
    files = {
        "right.zip": zip_of({"hw.ipynb": solved(course), "__zip_filename__": "right.zip"}),
        "wrong.ipynb": solved(course, **mistake(course, "evaluate-transposed")),
        "blank.ipynb": blank(course),
        "hanging.ipynb": solved(course, **hanging),
        "tampering.zip": zip_of(tampering),
    }
    write_tree(folder / "in", files)
    grade_class(place(course, folder / "grades"), GradeRequest([folder / "in"]))
    yield course
    assert not trap.exists()


@pytest.fixture
def root():
    """Yield a folder outside pytest's own, which other users may not enter."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        yield Path(name)


def by_question(pairs):
    """Return the sum of the scores for each question."""
    scores = Counter()
    for question, score in pairs:
        scores[question] += float(score)
    return {question: round(score, 2) for question, score in scores.items()}


def expected(course, kind):
    """Return the marks that `gpikit grade` gave this kind of submission."""
    row = rows(course.folder / "grades/grades.csv")[kind]
    return {question.id: float(row[question.id]) for question in course.autograded}


@pytest.mark.parametrize(
    "kind",
    [pytest.param(k, marks=pytest.mark.slow) if k in ("blank", "hanging") else k for k in KINDS],
)
def test_all_routes_agree(course, root, kind):
    (path,) = (course.folder / "in").glob(f"{kind}.*")
    marks = expected(course, kind)
    assert (sum(marks.values()) == FULL) == (kind == "right")

    results = on_gradescope(course, root, {path.name: path.read_bytes()}, email="")
    assert by_question((t["extra_data"]["question"], t["score"]) for t in results["tests"]) == marks
    assert all(
        (t["visibility"] == "after_published") == ("(hidden)" in t["name"])
        for t in results["tests"]
    )
    for_otter_grade = (root / "results/results.pkl").read_bytes()
    assert b"gpikit." not in for_otter_grade
    assert {q: pickle.loads(for_otter_grade).get_score(q) for q in marks} == marks

    otter = grade_submission(str(path), str(course.release / "staff/autograder.zip"), quiet=True)
    flags = ["lost marks: ran out of time"] if kind == "hanging" else []
    assert otter.get_plugin_data("gpikit")["flags"] == flags
    assert {question: otter.get_score(question) for question in otter.test_files} == marks

    command = [
        "-m",
        "pytest",
        "-p",
        "gpikit.platforms.pytest_plugin",
        f"--submission={path}",
        f"--junitxml={root}/out.xml",
    ]
    done = subprocess.run(
        [sys.executable, *command], cwd=course.folder, capture_output=True, text=True
    )
    cases = ElementTree.parse(root / "out.xml").iter("testcase")
    found = [{p.get("name"): p.get("value") for p in case.iter("property")} for case in cases]
    assert by_question((case["question"], case["score"]) for case in found) == marks
    assert done.returncode == (kind != "right")
    assert ("Which index is the state you leave?" in done.stdout) == (kind == "wrong")


def test_an_unreadable_upload_says_what_to_upload(course, root):
    results = on_gradescope(course, root, {"hw.pdf": b"%PDF"})
    assert "Upload your notebook (the .ipynb file)" in results["output"]


@pytest.fixture(scope="module")
def with_a_late_rule(tmp_path_factory):
    """Return a built course of 43 points that takes 10% a day. Dee has three more days."""
    late = """[policy-iteration.late]
    due = 2026-10-05T23:59:00
    zone = "America/New_York"
    percent_a_day = 10
    extensions = { "dee@example.org" = 2026-10-08T23:59:00 }"""
    course = new_course(tmp_path_factory.mktemp("late"), more=SHORT + late)
    build(course)
    return course


@pytest.mark.parametrize(("email", "cost"), [("x@example.org", 17.2), ("dee@example.org", 4.3)])
def test_the_late_rule_holds_inside_gradescope(with_a_late_rule, root, email, cost):
    course = with_a_late_rule
    files, time = {"hw.ipynb": solved(course)}, "2026-10-09T09:00:00.000000-07:00"
    results = on_gradescope(course, root, files, email, created_at=time)
    assert results["score"] == round(FULL - cost, 2)
    assert "late by" in results["output"]


def test_gradescope_leaves_free_late_days_to_the_staff(with_a_late_rule, tmp_path, root):
    folder = shutil.copytree(with_a_late_rule.folder, tmp_path / "course")
    with (folder / "course.toml").open("a") as settings:
        settings.write("\n[term]\nlate_days = 2")
    course = load_homework(folder, with_a_late_rule.name)
    build(course)
    files, time = {"hw.ipynb": solved(course)}, "2026-10-09T09:00:00.000000-07:00"
    results = on_gradescope(course, root, files, created_at=time)
    assert results["score"] == FULL
    assert "the staff count the free late days" in results["output"]


def test_variants_on_gradescope(tmp_path, root):
    course = new_course(tmp_path, more=SHORT)
    persons = [Person.plain(id, f"{id}@example.org") for id in ("ann", "bob")]
    issue_variants(course, persons, "keep", 1, no_progress)
    build(course)
    results = on_gradescope(
        course, root, {"hw.ipynb": solved(course, student="ann")}, "bob@example.org"
    )
    assert results["score"] == FULL
    assert results["extra_data"]["flags"] == ["carries the variant of ann"]
    assert "ann" not in results["output"]


needs_other_users = pytest.mark.skipif(
    not os.environ.get("CI") and (os.geteuid() != 0 or not ZIP_ENV),
    reason="needs root, and GPIKIT_ZIP_ENV in a place that every user can read",
)


def prying(course, root):
    """Return the model notebook, with a first cell that tries the grader's files under `root`."""
    return solved(
        course,
        before=f"""import os
raise Exception(os.getuid())
open("{root}/source/files/gpikit_bundle/course/course.toml")
open("{root}/results/results.json", "w")
raise Exception(open("{root}/submission_metadata.json").read())""",
    )


def without_landlock(denied=""):
    """Return the start of a command that has neither Landlock nor the `denied` system calls."""
    return ["/usr/bin/env", f"DENIED={denied}", sys.executable, "-c", NO_LANDLOCK]


@needs_other_users
@pytest.mark.parametrize(("denied", "error"), [("", "FileNotFound"), ("unshare", "Permission")])
def test_without_landlock_student_code_runs_as_nobody(course, root, denied, error):
    wrapper = without_landlock(denied)
    results = on_gradescope(course, root, {"hw.ipynb": prying(course, root)}, wrapper=wrapper)
    assert results["score"] == FULL
    assert "Exception: 65534" in results["output"]
    assert results["output"].count(f"{error}Error") == 3


@needs_other_users
def test_the_guards_hold_for_an_ordinary_user(course, root):
    hand_over = (
        f'chown -R 4242 {root} && exec setpriv --reuid 4242 --regid 4242 --clear-groups "$0"'
    )
    results = on_gradescope(
        course, root, {"hw.ipynb": prying(course, root)}, wrapper=["sh", "-c", hand_over]
    )
    assert results["score"] == FULL
    assert "Exception: 4242" in results["output"]
    assert results["output"].count("PermissionError") == 3


def grade_without_landlock(course, denied, out):
    """Grade the right submission in such a process, and return that process."""
    command = [*without_landlock(denied), sys.executable, "-m", "gpikit", "grade", "in/right.zip"]
    return subprocess.run(
        [*command, "--out", out], cwd=course.folder, capture_output=True, text=True
    )


@needs_other_users
def test_without_landlock_root_grades_as_another_user(course):
    done = grade_without_landlock(course, "", "jailed")
    assert done.returncode == 0, done.stderr
    (row,) = rows(course.folder / "jailed/grades.csv").values()
    assert row["total"] == str(FULL)


def test_where_nothing_confines_grade_stops_and_says_why(course):
    done = grade_without_landlock(course, "unshare", "none")
    assert done.returncode == 1
    assert "no Landlock" in done.stderr
    assert any(why in done.stderr for why in ("cannot use Python at", "chmod o-rwx", "only root"))
    assert "container" in done.stderr
    assert not (course.folder / "none/grades.csv").exists()
