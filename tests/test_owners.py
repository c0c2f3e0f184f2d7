"""Law 3: nothing that a student can choose changes whose work it is, or when it came."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from helpers import new_course, zip_of
from term import SETTINGS, nb

LATE = """[policy-iteration.late]
due = 2026-10-05T23:59:00
zone = "America/New_York"
percent_a_day = 10
"""
INDEX = "".join(
    f"submission_{n}:\n  :submitters:\n  - :name: {name} Sample\n    :sid: 10{n}\n"
    f"  :created_at: 2026-10-0{day} 12:00:00.0 Z\n"
    for n, name, day in ((1, "Ann", 4), (2, "Bob", 4), (3, "Cy", 7))
)
# How each system begins the names of Ann's, Bob's and Cy's files. Cy is two days late.
SYSTEMS = {
    "canvas": ["sampleann_101_9001_", "samplebob_102_9002_", "samplecy_LATE_103_9004_"],
    "moodle": [f"{n} Sample_10{i}_assignsubmission_file/" for i, n in enumerate("ABC", 1)],
    "flat moodle": [f"{n} Sample_10{i}_assignsubmission_file_" for i, n in enumerate("ABC", 1)],
    "blackboard": [
        f"HW_10{n}_attempt_2026-10-0{day}-12-00-00_" for n, day in ((1, 4), (2, 4), (3, 7))
    ],
    "brightspace": [
        f"10{n}-8 - {name} Sample - Oct {day}, 2026 900 AM - "
        for n, name, day in ((1, "Ann", 4), (2, "Bob", 4), (3, "Cy", 7))
    ],
    "gradescope": [f"submission_{n}/" for n in (1, 2, 3)],
}
PIECES = [
    *(starts[1] for starts in SYSTEMS.values()),
    *(starts[2].replace("7", "1").replace("LATE_", "") for starts in SYSTEMS.values()),
    *("x_102_attempt_2026-10-05-21-14-00_", "102_9999_", "102", "LATE_", "anon_x7_9999_", " - "),
    "_",
]
names = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)


def grade_afresh(term, system, name, data):
    """Return each total, and whether it waits, after a download in which Cy sent this file."""
    shutil.rmtree(term.folder / "grades", ignore_errors=True)
    ann, bob, cy = SYSTEMS[system]
    files = {f"{ann}hw.ipynb": nb(31), f"{bob}hw.ipynb": nb(32), cy + name: data}
    if system == "gradescope":
        files["submission_metadata.yml"] = INDEX
    term.grade("download.zip", files)
    return {id: (row["total"], "waits" in row["flags"]) for id, row in term.table().items()}


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_students_file_names_and_zips_change_no_owner_and_no_time(term, system):
    new_course(term.folder, more=SETTINGS + LATE)
    honest = grade_afresh(term, system, "hw.ipynb", nb(90))
    assert list(honest) == ["101", "102", "103"]

    @settings(
        max_examples=25, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
    )
    @given(names, st.lists(names, max_size=3))
    def holds(name, inside):
        name = name.replace("/", "_")  # no system takes a file with that in its name
        if inside:
            files = {f"{each}hw.ipynb": nb(90) for each in inside}
            files["submission_metadata.yml"] = INDEX
            assert grade_afresh(term, system, f"{name}hw.zip", zip_of(files)) == honest
        else:
            assert grade_afresh(term, system, f"{name}hw.ipynb", nb(90)) == honest

    holds()


ROSTER = "ID,SIS Login ID,Student,Policy iteration (7)\n101,ann,Ann Sample,\n"
ROSTER += "102,bob,Bob Sample,\n103,cy,Cy Sample,"


@pytest.mark.parametrize("name", ["cy.zip", "homework.zip", "submissions (1).zip"])
@pytest.mark.parametrize("roster", [ROSTER, None])
@pytest.mark.parametrize("comes_first", [False, True])
def test_an_emailed_zip_that_reads_like_a_download_displaces_nobody(
    term, name, roster, comes_first
):
    files = {f"{start}hw.ipynb": nb(30) for start in SYSTEMS["canvas"]}
    steps = [("class.zip", files), (name, {"samplebob_102_9999_hw.ipynb": nb(1)})]
    if comes_first:
        steps.reverse()
    for where, content in steps:
        term.grade(where, content, roster=roster)
    term.zero_the_rest()
    marks = {line[1]: line[-1] for line in term.gradebook(ROSTER)[1]}
    assert marks["ann"] == "30"
    if name == "cy.zip" and roster:  # the roster shows that Cy sent it
        assert marks["bob"] == "30"
    else:
        assert "bob" not in marks
        question = "whose is attempt" if name == "cy.zip" else "the later?"
        assert question in term.flags("102")


def test_the_instructor_can_vouch_for_a_download_of_one_student(term):
    term.grade("class.zip", {f"{start}hw.ipynb": nb(30) for start in SYSTEMS["canvas"]})
    term.grade("more.zip", {"samplebob_102_9999_hw.ipynb": nb(60)})
    term.grade("more.zip", None, "--layout", "download")
    assert term.totals()["102"] == 60
    assert "later" not in term.flags("102")


@pytest.mark.parametrize("name", ["kayai\u0307pek", "team_1", "王芳", "शर्माराहुल", "group_12", ""])
def test_canvas_names_in_any_script_and_groups_of_any_name(term, name):
    term.grade("class", {f"{name}_101_9001_hw.ipynb": nb(1), "samplebob_102_9002_hw.ipynb": nb(2)})
    assert term.totals() == {"101": 1, "102": 2}


def test_a_students_text_cannot_steer_the_instructors_terminal(term):
    name = "ann\x1b[2J\x9b31m\u202e"
    said = term.grade("class", {f"{name}.ipynb": nb(1), "bob.ipynb": nb(2)}, roster="id\nbob")
    said += term.run("history", next(id for id in term.table() if id != "bob"))
    assert "ann" in said
    assert not set(said) & set("\x1b\x9b\u202e")
