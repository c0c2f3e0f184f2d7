"""Each system's download and gradebook, imitated. A mark goes by evidence, or waits."""

import pytest

from gpikit.common.errors import KitError
from helpers import zip_of
from term import nb

LONG = "21070000000000103"
CANVAS = f"""Student,ID,SIS User ID,SIS Login ID,Section,Essay (76),Policy iteration (77),Final
,,,,,Manual Posting (scores hidden from instructors),,
    Points Possible,,,,,10.00,100.00,(read only)
"Sample, Ann",101,5002,ann,A,,,
"Sample, Bob",5002,s2,bob,A,7.00,,
"Núñez, Cy",{LONG},s3,cy,A,,,
"Student, Test",199,,0a1b2c,A,,,
"""
ENGLISH = (
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments"
)
TRANSLATED = "ID,氏名,メール,状態,班,評点,最大評点,変更,提出,評定,コメント"


def worksheet(*students, header=ENGLISH, word="Participant ", most="100.00"):
    """Return Moodle's worksheet. A student is a number and a name, and perhaps more."""

    def row(number, name, group="", can_change="Yes"):
        who = f"{word}{number},{name},{number}@example.org"
        return f'{who},Done,{group},,"{most}",{can_change},-,-,'

    return "\n".join([header, *(row(*student) for student in students)])


def moodle(**scores):
    """Return a Moodle download. `Ann_Lee_2=50` is Ann Lee, participant 2, who scores 50."""
    files = {}
    for student, score in scores.items():
        folder = student.replace("_", " ", 1)
        files[f"{folder}_assignsubmission_file/hw.ipynb"] = nb(score)
    return files


def filled(term, export, *options, by=1, at=5):
    """Finish the marking, fill the export, and return its column `at` by its column `by`."""
    term.zero_the_rest()
    rows = term.gradebook(export, *options)[1][1:]
    return {row[by]: row[at] for row in rows if row[by] and row[at]}


def test_canvas(term):
    files = {
        "sampleann_101_9001_hw-2.ipynb": nb(1),
        "sampleann_101_9004_helper-1.py": b"x = 1",
        "samplebob_LATE_5002_9002_hw_1_2.zip": zip_of({"hw.ipynb": nb(2)}),
        f"nezcy_{LONG}_21070000000009003_hw.ipynb": nb(3),
        "sampledee_104_text.html": b"See my email.",
        "LATE_anon_x7Kq_9005_hw.ipynb": nb(5),
    }
    term.grade("submissions.zip", files)
    assert term.totals() == {"101": 1, "5002": 2, LONG: 3, "104": None, "x7Kq": 5}
    assert "helper.py" in term.flags("101")
    assert "late" in term.flags("5002")
    assert filled(term, CANVAS) == {"101": "1", "5002": "2", LONG: "3"}
    assert term.gradebook(CANVAS)[1][0][4:] == ["Section", "Policy iteration (77)"]


def test_canvas_with_split_names(term):
    term.grade("class", {"sampleann_101_9001_hw.ipynb": nb(1), "sampleal_102_9002_hw.ipynb": nb(2)})
    export = (
        "LastName,FirstName,ID,SIS Login ID,Section,Policy iteration (77)\n"
        "    Points Possible,,,,,100\n"
        "Sample,Ann,101,ann,A,\nOther,Bob,102,bob,A,\nStudent,Test,9,x,A,"
    )
    assert filled(term, export, by=2) == {"101": "1"}
    assert "it comes from sampleal under an id of Bob Other" in term.gradebook(export)[0]


@pytest.mark.parametrize("roster", [CANVAS, None])
def test_a_file_named_by_an_id_that_two_students_have_waits_for_a_person(term, roster):
    term.grade("class", {"samplebob_5002_9002_hw.ipynb": nb(2)}, roster=roster)
    term.grade("5002.ipynb", nb(1))
    assert filled(term, CANVAS) == {}
    term.run("grade", "--roster", term.put("roster.csv", CANVAS))
    term.run("assign", 2, "ann")
    assert filled(term, CANVAS) == {"101": "1", "5002": "2"}


def test_a_canvas_group(term):
    groups = "name,canvas_user_id,login_id,group_name\n"
    groups += "Ann Sample,101,ann,Red 1\nBob Sample,5002,bob,Red 1"
    term.grade("class", {"red1_101_9001_hw.ipynb": nb(7)})
    assert filled(term, CANVAS) == {}
    term.grade("class", roster=groups)
    assert filled(term, CANVAS) == {"101": "7", "5002": "7"}


def test_a_column_is_chosen_on_sure_evidence_and_remembered(term):
    term.grade("class", {"sampleann_101_9001_hw.ipynb": nb(1)})
    for titles in (
        "Midterm (1)",
        "HW3: Policy iteration (1),HW4: Generalized policy iteration (2)",
    ):
        export = f"Student,ID,SIS Login ID,Section,{titles}\nAnn Sample,101,ann,A,,"
        with pytest.raises(KitError, match="--column"):
            term.gradebook(export)
    term.gradebook(export, "--column", "hw3: policy iteration")
    assert term.gradebook(export)[1][0][-1] == "HW3: Policy iteration (1)"


@pytest.mark.parametrize("names", [("Ann Lee", "Bob Roy", "Cara Day"), ("", "", "")])
def test_moodles_numbers_are_not_the_rosters(term, names):
    roster = "id,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names, start=1))
    term.grade("class", moodle(Ann_Lee_2=1, Bob_Roy_3=2), roster=roster)
    nameless = {"1": None, "2": None, "3": None, "moodle-2": 1, "moodle-3": 2}
    assert term.totals() == ({"1": 1, "2": 2, "3": None} if names[0] else nameless)


def test_two_students_of_one_name_are_not_guessed_between(term):
    term.grade(
        "class", moodle(Ann_Lee_2=1, Ann_Lee_3=2), roster="email,name\na@example.org,Ann Lee"
    )
    assert term.totals() == {"2": 1, "3": 2, "a@example.org": None}
    assert filled(term, worksheet((3, "Ann Lee"), (2, "Ann Lee")), by=0) == {
        "Participant 2": "1",
        "Participant 3": "2",
    }


@pytest.mark.parametrize("words", [{}, {"header": TRANSLATED, "word": "参加者"}])
@pytest.mark.parametrize("early", [False, True])
def test_moodle_groups_are_graded_and_marked_once(term, words, early):
    teams = [(17, "Ann", "Blue"), (18, "Bob", "Red"), (19, "Cy", "Red"), (20, "Di", "Blue", "No")]
    sheet = worksheet(*teams, **words)
    files = {
        f"{team}_assignsubmission_file/hw.ipynb": nb(n)
        for team, n in (("Red_17", 5), ("Blue_18", 1))
    }
    term.grade("class", files, roster=sheet if early else None)
    assert term.sheet.read_text().count("patience") == 2
    term.mark("18" if early else "17", "patience", 4)
    assert filled(term, sheet) == {"Ann": "1", "Bob": "9", "Cy": "9"}
    assert "locked in Moodle: Di" in term.gradebook(sheet)[0]


def test_a_sheet_that_is_older_than_the_roster_keeps_to_its_group(term):
    files = {f"{team}_assignsubmission_file/hw.ipynb": nb(1) for team in ("Red_17", "Blue_18")}
    term.grade("class", files)
    term.put("old.csv", term.edited({("17", "patience"): {"mark": 4}}))
    term.grade("class", roster=worksheet((17, "Ann", "Blue"), (18, "Bob", "Red")))
    term.run("marks", "old.csv")
    assert term.totals() == {"17": 1, "18": 5}
    with pytest.raises(KitError, match='"17" could be'):
        term.run("marks", term.put("typed.csv", "student,question,mark\n17,safe_gap,1"))


def test_older_moodle_gives_each_member_a_copy(term):
    names = ("Red-Ann Lee_1", "Red-Bob Roy_2")
    term.grade("class", {f"{name}_assignsubmission_file_/hw.ipynb": nb(3) for name in names})
    term.mark("1", "patience", 4)
    assert filled(term, worksheet((1, "Ann Lee"), (2, "Bob Roy"))) == {
        "Ann Lee": "7",
        "Bob Roy": "7",
    }


def test_the_worksheet_of_another_assignment_fills_nothing_wrongly(term):
    term.grade("class", moodle(Ann_Lee_1=1, Bob_OBest_2=2, Cy_Day_3=3))
    sheet = worksheet((3, "Ann Lee"), (2, "Bob O'Best"), (1, "Cy Day"))
    with pytest.raises(KitError, match="another assignment's"):
        filled(term, sheet)


def test_blind_marking(term):
    term.grade(
        "class", {f"Teilnehmer_{n}_assignsubmission_file_hw.ipynb": nb(n) for n in (1, 2, 3)}
    )
    rows = "".join(f'\nTeilnehmer/in{n},Abgegeben,,"10,00",Ja,-,-' for n in (1, 2))
    blind = f"ID,Status,Bewertung,Bestwertung,Änderbar,Abgabe,Bewertet{rows}"
    with pytest.raises(KitError, match="--scale"):
        term.gradebook(blind)
    assert filled(term, blind, "--scale", by=0, at=2) == {
        "Teilnehmer/in1": "0,1",
        "Teilnehmer/in2": "0,2",
    }


def test_a_moodle_scale(term):
    term.grade("class", moodle(Ann_Lee_1=49, Bob_Roy_2=50))
    sheet = worksheet((1, "Ann Lee"), (2, "Bob Roy"), header=TRANSLATED, most="Fail\nPass")
    with pytest.raises(KitError, match=r"scale Fail, Pass.*--cutoff"):
        term.gradebook(sheet)
    assert filled(term, sheet, "--cutoff", 50) == {"Ann Lee": "Fail", "Bob Roy": "Pass"}


def test_gradescope(term):
    index = """---
submission_1:
  :submitters:
  - :name: Ann Sample
    :sid: '007'
  - :name: Bob Sample
    :sid:
    :email: bob@example.org
  :created_at: 2026-12-01 10:00:00.000000000 Z
...
submission_2:
  :submitters:
  - :name: Cat Sample
    :sid: 010
"""
    files = {"export/submission_metadata.yml": index, "export/submission_1/hw.ipynb": nb(1)}
    term.grade("submissions.zip", files)
    term.mark("007", "patience", 2)
    assert term.totals() == {"007": 3, "bob@example.org": 3, "010": None}


def test_blackboard(term):
    receipt = (
        "Name: Al Sample (a_l)\nDate Submitted: Monday, October 5, 2026 9:20:00 PM EDT\n\n"
        "Submission Field:\nName: Bob Sample (bob)\n\n"
        "Files:\n\tOriginal filename: hw.ipynb\n\tFilename: HW_3_a91f.ipynb\n"
    )
    files = {
        "HW_3_bob_attempt_2026-10-06-09-00-00_hw.ipynb": nb(2),
        "HW_3_bob_attempt_2026-10-05-09-00-00_hw.ipynb": nb(9),
        "HW_3_a_l_attempt_2026-10-05-21-14-00.txt": receipt.encode(),
        "HW_3_a91f.ipynb": nb(1),
    }
    term.grade("gradebook_RL_HW_3.zip", files)
    export = (
        "Last Name,First Name,Username,Student ID,Total [Total Pts: up to 30 Score] |1,"
        "Policy iteration [Total Pts: 100 Score] |2\nSample,Al,a_l,1,9,\nSample,Bob,bob,2,9,"
    )
    assert filled(term, export, by=2, at=4) == {"a_l": "1", "bob": "2"}


def test_brightspace(term):
    files = {
        "5501-88001 - Ann Sample - Oct 10, 2026 1002 AM/hw.ipynb": nb(1),
        "5501-88001 - Ann Sample - Oct 9, 2026 914 PM/hw.ipynb": nb(9),
        "7-88001 - Bo - Jo Sample - Oct 5, 2026 914 PM - my - hw.ipynb": nb(2),
        "index.html": b"",
    }
    assert "Not graded" not in term.grade("HW3 Download.zip", files)
    export = (
        "OrgDefinedId,Username,Last Name,First Name,Policy iteration Points Grade <Numeric "
        "MaxPoints:100 Weight:5>,End-of-Line Indicator\n"
        "#7,#ann,Sample,Ann,,#\n#8,#bo,Sample,Bo-Jo,,#"
    )
    assert filled(term, export, by=0, at=2) == {"#7": "1", "#8": "2"}
    assert term.gradebook(export)[1][1] == ["#7", "#ann", "1", "#"]


@pytest.mark.parametrize(("total", "half"), [('"1,150"', "84.5"), ('"1.150,25"', "84,5")])
def test_a_separator_of_thousands_is_not_taken_for_the_decimal_mark(term, total, half):
    term.grade("class", {"sampleann_101_9001_hw.ipynb": nb(84)})
    term.mark("101", "patience", 0.5)
    export = (
        "Student,ID,SIS Login ID,Policy iteration (77),Essay (78)\n"
        f"    Points Possible,,,100,{total}\nAnn Sample,101,ann,,{total}"
    )
    assert filled(term, export, at=3) == {"101": half}


def test_moodle_needs_no_column_and_is_given_no_grade_that_it_would_skip(term):
    term.grade("class", moodle(Ann_Sample_1=92, Bob_Sample_2=50))
    term.run("marks", term.put("more.csv", "student,question,mark\n1,adjustment,20"))
    export = worksheet((1, "Ann Sample"), (2, "Bob Sample"))
    assert filled(term, export, "--column", "Homework 3") == {"Bob Sample": "50"}
    said = term.gradebook(export)[0]
    assert "over the maximum" in said
    assert "Allow updating records" in said


@pytest.mark.parametrize(
    ("download", "export", "place"),
    [
        (
            "sampleann_101_9001_hw.ipynb",
            "Étudiant,ID,SIS User ID,SIS Login ID,Section,Devoir (7)\n"
            "    Points possibles,,,,,100\nAnn Sample,101,s1,ann,A,",
            -1,
        ),
        (
            "HW_ann_attempt_2026-10-05-21-14-00_hw.ipynb",
            "Nachname,Vorname,Anmeldename,Devoir [Gesamtpunkte: 100 Punkte] |7\nSample,Ann,ann,",
            -1,
        ),
        (
            "5-8 - Ann Sample - 5 oct. 2026 2114/hw.ipynb",
            "Code,Nom,Prénom,Devoir <Numérique PointsMax:100>,Fin de ligne\n#s1,Sample,Ann,,#",
            -2,
        ),
    ],
)
def test_exports_from_a_site_in_another_language(term, download, export, place):
    term.grade("class", {download: nb(40)})
    term.zero_the_rest()
    assert term.gradebook(export, "--column", "Devoir")[1][-1][place] == "40"


def test_a_roster_that_was_pasted_with_its_fence_gains_no_student(term):
    term.grade("class", {"ann.ipynb": nb(1)}, roster="```csv\nid\nann\nbob\n```\n")
    assert term.totals() == {"ann": 1, "bob": None}
