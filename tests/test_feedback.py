"""What goes back to students, what lateness costs, and what the report tells the staff."""

import io
import re
import zipfile

import nbformat
import pytest

from gpikit.common.errors import KitError
from gpikit.submissions.notebook import read_work
from gpikit.submissions.written import written_answers
from helpers import WRITTEN_POINTS, edited, lesson, mistake, solved, succeeding, zip_of
from moodle_site import Participant, Site, at
from term import nb
from test_systems import moodle, worksheet


def returned(folder):
    """Return the files in feedback.zip, by name."""
    with zipfile.ZipFile(folder / "grades/feedback.zip") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_feedback_on_an_upload_that_canvas_may_have_replaced_is_also_sent_by_hand(term):
    term.grade("class", {f"s{n}_10{n}_900{n}_hw.ipynb": nb(n) for n in range(1, 7)})
    term.grade("more.zip", zip_of({"s1_101_9100_hw.ipynb": nb(9)}), "--latest")
    term.run("feedback")
    (page,) = (term.folder / "grades/feedback-by-hand").iterdir()
    assert "101" in page.name


def test_canvas_gets_back_the_type_that_each_student_sent(term):
    files = {
        "ann_101_9001_hw_link.ipynb": nb(1),
        "bob_LATE_102_9002_hw.zip": zip_of({"hw.ipynb": nb(2)}),
        "anon_x7_9003_hw.ipynb": b"",
    }
    term.grade("class", files)
    term.grade("ann_101_9100_hw.ipynb", nb(None))
    term.grade("dee.ipynb", nb(4))
    term.mark("101", "patience", 4, comment="Well put.")
    assert "dee.html" in term.run("feedback")
    files = returned(term.folder)
    assert sorted(files) == [
        "ann_101_9100_feedback.ipynb",
        "anon_x7_9003_feedback.ipynb",
        "bob_102_9002_feedback.zip",
    ]
    data = files["ann_101_9100_feedback.ipynb"]
    nbformat.validate(nbformat.reads(data.decode(), 4))
    assert all(text in data.decode() for text in ("scores 1", "An answer.", "Well put.", "✓ 2"))
    again = written_answers(read_work("hw.ipynb", data), term.homework)
    assert [cell["source"] for cell in again["patience"]] == ["An answer."]
    assert zipfile.ZipFile(io.BytesIO(files["bob_102_9002_feedback.zip"])).namelist() == [
        "feedback.html"
    ]


def test_moodle_gets_one_file_for_a_group_under_the_groups_own_number(term):
    groups = {"Ann": "Blue", "Bob": "Red", "Cy": "Red"}
    people = [Participant(f"{n} Sample", at("10-05 12:00"), group=g) for n, g in groups.items()]
    people[0].score = 71
    site = Site(at("10-05 23:59"), *people, groups={"Red": 1, "Blue": 2})
    term.grade("class.zip", site.download(), roster=site.worksheet())
    term.run(
        "marks",
        term.put("more.csv", "student,question,mark,comment\nBob Sample,adjustment,2,Extra"),
    )
    said = term.run("feedback")
    files = returned(term.folder)
    red, blue = (
        files.pop(f"{g}_assignsubmission_file_/feedback.html") for g in ("Red_1", "Blue_2")
    )
    assert files == {}
    assert b"scores 71" in blue
    assert b"scores 71" not in red
    # What concerns one member alone is not for the group to read.
    assert b"Extra" not in red
    assert "Bob Sample" in said
    assert "Cy Sample" not in said


def test_one_members_emailed_work_is_not_returned_to_their_canvas_group(term):
    roster = (
        "canvas_user_id,name,login_id,group_name\n101,Ann Sample,ann,Red\n102,Bob Sample,bob,Red"
    )
    term.grade("class", {"red_101_9001_hw.ipynb": nb(10)}, roster=roster)
    term.grade("ann.ipynb", nb(77), "--latest")
    assert "Ann Sample" in term.run("feedback")
    (file,) = returned(term.folder).values()
    assert b"scores 10" in file
    assert b"scores 77" not in file


def test_feedback_holds_no_flag_and_a_dry_run_no_hidden_result(course):
    (course.folder / "in").mkdir()
    (course.folder / "in/ann.ipynb").write_bytes(solved(course, **mistake(course, "q-no-discount")))
    (course.folder / "roster.csv").write_text("id,name\nbob,Bob Sample")
    succeeding(course.folder, "grade", "in", "--roster", "roster.csv")
    succeeding(course.folder, "feedback")
    (page,) = returned(course.folder).values()
    assert all(
        text in page for text in (b"(hidden", b"def q_from_v", b"Where is gamma", b"MathJax")
    )
    assert not any(text in page for text in (b"on the roster", b"Bob Sample"))
    succeeding(course.folder, "feedback", "--public")
    page = returned(course.folder)["ann.html"].partition(b"<body>")[2].partition(b"<script>")[0]
    assert b"(public" in page
    assert b"(hidden" not in page
    assert b"Where is gamma" not in page
    # "4 of 4 checks" may be said, but no points, such as "3 of 4" or "67 of 100".
    assert re.findall(rb" of \d+\b(?! checks)", page) == []
    succeeding(course.folder, "code")
    code = (course.folder / "grades/code/ann.py").read_text()
    assert "def policy_iteration" in code
    assert "grader." not in code
    assert "VARIANT" not in code


def as_percent_script(cells):
    """Return cells as Jupytext writes them, with `# %%` between them and text as comments."""
    pieces = []
    for cell in cells:
        if cell["cell_type"] == "code":
            pieces.append(f"# %%\n{cell['source']}")
        else:
            comments = [f"# {line}".rstrip() for line in cell["source"].split("\n")]
            pieces.append("\n".join(["# %% [markdown]", *comments]))
    return "\n\n".join(pieces).encode()


def as_colab_script(cells):
    """Return cells as Colab writes them, with text as strings."""
    pieces = []
    for cell in cells:
        quotes = "" if cell["cell_type"] == "code" else '"""'
        pieces.append(quotes + cell["source"] + quotes)
    return "\n\n".join(pieces).encode()


def test_answers_are_found_under_a_code_heading_and_in_a_script(homework):
    def heading_to_code(notebook):
        (heading,) = [cell for cell in notebook["cells"] if "(`detour`" in "".join(cell["source"])]
        heading["cell_type"] = "code"

    answer = "Mine:\n\n$x$"
    cells = lesson(homework).solved({"detour": answer})
    files = {
        "a.ipynb": edited(solved(homework, detour=answer), heading_to_code),
        "percent.py": as_percent_script(cells),
        "colab.py": as_colab_script(cells),
    }
    for name, data in files.items():
        answers = written_answers(read_work(name, data), homework)
        assert [cell["source"] for cell in answers["detour"]] == [answer]
        assert list(answers) == list(WRITTEN_POINTS)


def test_the_report_lists_blanks_and_shared_wording_but_not_like_code(term):
    odd = "# my cat says this bit needs the other axis somehow"
    same = (
        "The future is worth more than the present here because one reaches the good states sooner."
    )
    files = {
        "ann": nb(1, more=odd),
        "bob": nb(2, more=odd),
        "cy": nb(3, same),
        "dee": nb(4, f"Well. {same}"),
    }
    files |= {
        "eve": nb(5, more="# loop over all states"),
        "fay": nb(5, more="# loop over all states"),
        "gus": nb(None),
    }
    term.grade(
        "class",
        {f"{id}.ipynb": data for id, data in files.items()},
        roster="id,name\nann,Ann Sample",
    )
    report = (term.folder / "grades/report.html").read_text()
    alike = report.partition("Shared wording")[2].partition("<h2>")[0]
    assert [id for id in files if f"students/{id}/" in alike] == ["ann", "bob", "cy", "dee"]
    assert "not attempted" in report.partition("To know")[2].partition("<h2>")[0]
    assert (term.table()["ann"]["name"], term.totals()["ann"]) == ("Ann Sample", 1)


def test_another_assignments_worksheet_is_refused(term):
    term.grade("one", moodle(Bob_Roy_2=50))
    with pytest.raises(KitError, match="another assignment's"):
        term.gradebook(worksheet((7, "Bob Roy")))
    term.run("marks")
    assert term.totals() == {"2": 50}


def test_what_an_export_shows_holds_for_the_feedback_too(term):
    term.grade("class", {"101.ipynb": nb(10), "102.ipynb": nb(10)})
    term.grade("late", {"101.ipynb": nb(20), "102.ipynb": nb(20)}, "--latest")
    term.gradebook("id,name,Policy iteration\n101,Ann Sample,\n102,Bob Sample,")
    assert term.totals() == {"101": 20, "102": 20}


# The assignment could be "HW_3" and the username "jo_b", or they could be "HW_3_jo" and "b".
FROM_BLACKBOARD = {"HW_3_jo_b_attempt_2026-10-07-21-14-00_hw.ipynb": nb(5)}


def test_a_roster_shows_where_the_username_of_one_blackboard_file_begins(term):
    term.grade("class", FROM_BLACKBOARD, roster="username\njo_b")
    assert term.totals() == {"jo_b": 5}


def test_one_blackboard_file_that_two_usernames_fit_waits(term):
    term.grade("class", FROM_BLACKBOARD, roster="username\njo_b\nb")
    assert term.totals()["jo_b"] is None
    assert term.totals()["b"] is None
    assert "could be" in term.flags("b")


def test_a_member_who_left_a_gradescope_group_loses_its_mark(term):
    for name, members in (("one.zip", "12"), ("two.zip", "1")):
        listed = "".join(f"  - :name: Sample {n}\n    :sid: {n}\n" for n in members)
        index = f"submission_1:\n  :submitters:\n{listed}  :created_at: 2026-10-10 02:00:00.0 Z"
        term.grade(name, {"submission_metadata.yml": index, "submission_1/hw.ipynb": nb(50)})
        if name == "one.zip":
            term.mark("1", "patience", 3)
    assert "another does not" in term.flags("2")
    term.grade("two.zip", None, "--latest")
    assert term.totals() == {"1": 53}
    assert "Sample 2 is no longer" in term.flags("1")


def test_no_edit_of_a_sheet_is_dropped_in_silence(term):
    term.grade("class", {"ann.ipynb": nb(10), "bob.ipynb": nb(10)})
    term.mark("ann", "patience", 3)
    left_open = term.sheet.read_text()
    term.mark("ann", "patience", 1)
    term.sheet.write_text(left_open)
    assert "marks.csv, now back at an earlier mark" in term.run("marks")
    term.sheet.write_text(term.edited({("ann", "patience"): {"student": "bob"}}))
    with pytest.raises(KitError, match="Was the row copied"):
        term.run("marks")
