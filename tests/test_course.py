"""Reading course.toml, and what is said of bad settings and bad commands."""

import pytest

from gpikit.common.errors import KitError
from gpikit.course.settings.reading import load_homework
from gpikit.course.settings.writing import create_course
from helpers import FORMAT, gpikit, new_course


def test_the_first_file_is_private_valid_and_never_replaced(tmp_path):
    assert create_course(tmp_path)
    first = (tmp_path / "course.toml").read_bytes()
    assert f"format = {FORMAT}\n" in first.decode()  # so that the tests run on today's format
    assert not create_course(tmp_path)
    assert (tmp_path / "course.toml").read_bytes() == first
    assert (tmp_path / "course.toml").stat().st_mode & 0o077 == 0
    assert load_homework(tmp_path, "policy-iteration").points == 100


def test_a_lost_secret_is_not_silently_replaced(tmp_path):
    (tmp_path / "release").mkdir()
    with pytest.raises(KitError, match="Restore the file"):
        create_course(tmp_path)


def test_single_questions_and_points(tmp_path):
    more = '[policy-iteration]\nexperiments = ["ties"]\nwritten = []\npoints = { ties = 2.5 }'
    homework = new_course(tmp_path, more=more)
    assert [question.id for question in homework.questions][6:] == ["ties"]
    assert homework.points == 44 + 2.5


@pytest.mark.parametrize("format", [1, 2])
def test_the_old_name_of_question_seconds_is_read_in_old_formats(tmp_path, format):
    homework = new_course(tmp_path, more="[limits]\nsubmission_seconds = 9", format=format)
    assert homework.limits.question_seconds == 9
    assert homework.settings["limits"] == {"submission_seconds": 9}  # editions keep their names


@pytest.mark.parametrize(("format", "more"), [(3, ""), (2, "question_seconds = 5")])
def test_the_old_name_is_unknown_in_format_3_or_beside_the_new_one(tmp_path, format, more):
    with pytest.raises(KitError, match=r"unknown key limits\.submission_seconds"):
        new_course(tmp_path, more=f"[limits]\nsubmission_seconds = 9\n{more}", format=format)


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ("[limits]\ncall_second = 1", "limits.call_second. Did you mean call_seconds"),
        ('[limits]\ncall_seconds = "3"', "limits.call_seconds must be a number"),
        ("[limits]\nmemory_mb = true", "must be a number"),
        ("[limits]\nmemory_mb = nan", "must be a number"),
        ("limits = 3", "must be a table"),
        ("[policy-iteration.points]\nq_from_v = -1", "points.q_from_v must be"),
        ('[policy-iteration]\ntrack = "pure"', "track must be one of"),
        ('[policy-iteration]\nwritten = ["starts"]', "written must be a list"),
        ("[policy-iteration]\nstates = 99", "policy-iteration.states must be one of"),
        ("[limits", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, more, said):
    with pytest.raises(KitError, match=said):
        new_course(tmp_path, more=more)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["grade", "nowhere"], "nowhere does not exist"),
        (["grade", "empty"], "no notebook, script or zip"),
        (["build", "homework-9"], "Choose from: gpi, learning, policy-iteration"),
        (["variants"], "--roster FILE"),
        (["marks"], "Run `gpikit grade` first"),
        (["demo", "--out", "."], "already holds other files"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, arguments, said):
    new_course(tmp_path)
    (tmp_path / "empty").mkdir()
    done = gpikit(tmp_path, *arguments)
    assert done.returncode == 1
    assert said in done.stderr
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "grades").exists()
