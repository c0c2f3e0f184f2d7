"""Marks go by what was said, and a disagreement is a question whose answers work as printed."""

import os
import subprocess
import sys

import pytest

from browsers import keys, opened, saved
from gpikit.common.errors import KitError
from term import nb

ANN, BOB = ("101", "patience"), ("102", "patience")
TYPED = "student,question,mark,comment\n"
ROSTER = (
    "Student,ID,SIS User ID,SIS Login ID,Section,Homework 3 (5501),Quiz 3 (5502)\n"
    "    Points Possible,,,,,120.00,20.00\n"
    '"Adler, Kim",101,007001,kadler@example.org,A,,17.00\n'
    '"Brandt, Jose",102,007002,jbrandt@example.org,A,,EX\n'
    '"Chen, Wei",103,007003,wchen@example.org,B,,\n'
)
QUIZ = "student,name,mark,out of\n"
EXPORT = "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/20.00\n"


@pytest.fixture
def term(term):
    files = {"adlerkim_101_9001_hw.ipynb": nb(10), "brandtjose_102_9002_hw.ipynb": nb(20, "No.")}
    term.grade("class", files, roster=ROSTER)
    return term


@pytest.fixture
def quiz(term):
    path = term.folder / "course.toml"
    path.write_text(path.read_text() + "[policy-iteration.quiz]\npoints = 20\n")
    term.zero_the_rest()
    return term


def take(term, name, text, *options):
    return term.run("quiz", "--marks", term.put(name, text), *options)


def test_a_sheet_that_stays_open_corrects_itself(term):
    left_open = term.sheet.read_text()
    for mark, amount in ((1, -5), (2, -3), (3, -4)):
        edited = term.edited({ANN: {"mark": mark}}, left_open)
        term.sheet.write_text(f"{edited}101,adjustment,,{amount},Late\n")
        term.run("marks")
        assert (term.totals()["101"], term.offers()) == (10 + mark + amount, {})


@pytest.mark.parametrize("stays_open", [False, True])
@pytest.mark.parametrize(("answer", "total"), [("it is erased", 10), ("3", 13)])
def test_a_mark_that_is_moved_to_another_row_is_asked_about(term, stays_open, answer, total):
    left_open = term.sheet.read_text() if stays_open else None
    term.mark(*ANN, 3)
    term.sheet.write_text(term.edited({ANN: {"mark": ""}, BOB: {"mark": 3}}, left_open))
    term.run("marks")
    assert "gives it to another student" in term.flags("101")
    offers = term.offers("conflict")
    term.run(*next(command for text, command in offers.items() if text.startswith(answer)))
    assert term.totals() == {"101": total, "102": 23, "103": None}
    assert "conflict" not in term.flags("101")


def test_a_mark_that_is_moved_to_another_question_is_asked_about(term):
    term.mark(*ANN, 2)
    term.sheet.write_text(term.edited({ANN: {"mark": ""}, ("101", "safe_gap"): {"mark": 2}}))
    term.run("marks")
    term.answer("gives it to another question", "it is erased")
    assert term.totals()["101"] == 12


@pytest.mark.parametrize(
    ("second", "repeats", "is_asked"),
    [("al.csv", False, True), ("al-v2.csv", True, True), ("bo.csv", False, False)],
)
def test_a_mark_that_is_moved_in_a_copy_is_asked_about(term, second, repeats, is_asked):
    copy = term.sheet.read_text()
    other = {("101", "safe_gap"): {"mark": 1}} if repeats else {}
    term.run("marks", term.put("al.csv", term.edited({ANN: {"mark": 3}} | other, copy)))
    term.run("marks", term.put(second, term.edited({BOB: {"mark": 3}} | other, copy)))
    assert ("gives it to another student" in term.flags("101")) == is_asked


@pytest.mark.parametrize("order", [1, -1])
def test_neither_a_files_time_nor_a_markers_name_decides(term, order):
    for mark in (1, 2):
        term.put(f"{mark}.csv", term.edited({ANN: {"mark": mark, "marker": "Al"}}))
        os.utime(f"{mark}.csv", (mark * 1e9, mark * 1e9))
    term.run("marks", *["1.csv", "2.csv"][::order])
    assert "conflict" in term.flags("101")


def test_a_browsers_rows_name_their_earlier_versions_and_no_namesakes(term, browser):
    def sheet_of(page, marker, mark):
        page.fill("#mark", str(mark))
        keys(page, "Enter")
        return saved(page, marker, term.folder)

    ours, theirs = (opened(browser, term.folder / "grades/written.html") for _ in range(2))
    first, second = sheet_of(ours, "Wei", 1), sheet_of(ours, "Wei Chen", 2)
    other = sheet_of(theirs, "wei", 3)
    term.run("marks", second)
    term.run("marks", first)
    assert (sum(filter(None, term.totals().values())), term.offers()) == (32, {})
    term.run("marks", other)
    assert [text[0] for text in term.offers("conflict")] == ["2", "3"]


def test_a_comment_like_a_quizs_title_and_ticks_with_no_number_are_taken_in(term):
    sheet = "student,question,mark,comment,rubric\n101,patience,1,eps/2,\n102,patience,,,1\n"
    term.run("marks", term.put("more.csv", sheet))
    share = term.homework.question("patience").rubric[0].percent / 100
    assert term.totals() == {"101": 11, "102": 20 + 4 * share, "103": None}
    assert "more.csv: 0." in term.run("marks", "more.csv")
    with pytest.raises(KitError, match=r"row 2: .* go from 1 to"):
        term.run("marks", term.put("bad.csv", "student,question,mark,rubric\n101,safe_gap,,9"))


def test_one_answer_serves_many_and_can_be_given_twice_or_undone(term):
    for name, row in (("late.csv", "-5,Late by a day"), ("bonus.csv", "2,Found a typo")):
        term.run("marks", term.put(name, f"{TYPED}101,adjustment,{row}\n102,adjustment,{row}"))
    command = term.offers("For all 2")["both count"]
    for _ in range(2):
        term.run(*command)
        assert (term.totals(), term.offers()) == ({"101": 7, "102": 17, "103": None}, {})
    term.run("undo")
    term.answer("102", "only 2")
    with pytest.raises(KitError, match="has changed since"):
        term.run(*command)
    assert (term.totals()["102"], "two adjustments" in term.flags("101")) == (22, True)


@pytest.mark.parametrize("in_the_sheet", [False, True])
def test_the_chosen_mark_keeps_only_its_own_comment(term, in_the_sheet):
    for mark, comment in ((1, "Most is missing."), (4, "Perfect.")):
        term.put(f"{mark}.csv", term.edited({ANN: {"mark": mark, "comment": comment}}))
    term.run("marks", "1.csv", "4.csv")
    if in_the_sheet:
        term.mark(*ANN, 4)
    else:
        term.answer("conflict", "4 from")
    page = (term.folder / "grades/students/101/feedback.html").read_text()
    assert ("Perfect." in page, "Most is missing." in page) == (True, False)


def test_at_a_terminal_a_disagreement_is_asked_at_once(term):
    for mark in (1, 2):
        term.put(f"{mark}.csv", term.edited({ANN: {"mark": mark}, BOB: {"mark": mark}}))
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "gpikit", "marks", "1.csv", "2.csv"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs) as process:
        os.write(ours, b"y\n\nb\nfive\n3.5\n")  # one at a time: a ready answer, a slip, and a mark
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen, pytest.raises(OSError):
            while screen.read(4096):
                pass
    assert (process.returncode, term.totals()) == (0, {"101": 12, "102": 23.5, "103": None})


@pytest.mark.parametrize("appeal", ["marks.csv", "--latest"])
def test_no_earlier_export_undoes_an_appeal(quiz, appeal):
    export = EXPORT + "Adler,Kim,kadler@example.org,Finished,a,b,c,12.00\n"
    take(quiz, "export.csv", export)
    if appeal == "marks.csv":
        quiz.mark("101", "the quiz", 18)
    else:
        take(quiz, "export.csv", export.replace("12.00", "18.00"), "--latest")
    take(quiz, "export (1).csv", export, "--latest")
    take(quiz, "export.csv", export)
    assert (quiz.totals()["101"], quiz.flags("101")) == (28, "")


def test_a_quiz_alone_is_not_exported_until_it_is_known_that_no_work_came(quiz):
    take(quiz, "q.csv", f"{QUIZ}103,,8,20\n")
    assert quiz.gradebook(ROSTER, "--column", "Homework 3")[1][2:] == []
    quiz.answer("103", "handed nothing in")
    assert quiz.gradebook(ROSTER)[1][2][-1] == "8"
    quiz.grade("chenwei_103_9003_hw.ipynb", nb(30))
    assert quiz.totals()["103"] == 38


def test_a_namesake_under_another_id_gets_no_mark_and_a_nickname_does(quiz):
    header = 'Apellido(s),Nombre,Número de ID,Estado,Comenzado,Fin,Tiempo,"Calificación/20,00"\n'
    rows = 'Adler,Kim,009999,Finalizado,x,x,12 minutos,"2,00"\n'
    rows += 'Brandt,Pepe,007002,Finalizado,x,x,12 minutos,"5,00"\n'
    assert "row 2: no roster or submission has Kim Adler" in take(quiz, "es.csv", header + rows)
    assert (quiz.totals()["101"], quiz.totals()["102"]) == (10, 25)
    take(quiz, "typed.csv", f"{QUIZ}101,Kimberly Adler,17,20\n103,陈伟,8,20\n")
    assert quiz.totals() == {"101": 27, "102": 25, "103": 8}


def test_a_pending_attempt_waits_until_it_has_a_grade_or_a_person_decides(quiz):
    kim, jose = "Adler,Kim,kadler@example.org", "Brandt,Jose,jbrandt@example.org"
    rows = [f"{kim},Finished,a,b,c,Not yet graded", f"{jose},Finished,a,b,c,12.00"]
    rows += [f"{jose},In progress,a,-,-,-", f"{kim},Never submitted,a,-,-,-"]
    take(quiz, "first.csv", EXPORT + "\n".join(rows))
    assert "no grade yet" in quiz.flags("101")
    take(quiz, "second.csv", EXPORT + "\n".join(rows).replace("Not yet graded", "9.00"))
    assert (quiz.totals()["101"], quiz.flags("101")) == (19, "")
    quiz.answer("ungraded attempt", "12 of 20")
    assert (quiz.totals()["102"], quiz.flags("102")) == (32, "")


def test_a_quiz_comes_from_its_column_of_a_gradebook(quiz):
    with pytest.raises(KitError, match=r'--column: "Homework 3 \(5501\)", "Quiz 3'):
        take(quiz, "export.csv", ROSTER)
    take(quiz, "export.csv", ROSTER, "--column", "quiz 3")
    assert quiz.totals() == {"101": 27, "102": 24, "103": None}
    quiz.gradebook(ROSTER, "--column", "Homework 3")
    with pytest.raises(KitError, match="takes the totals"):
        take(quiz, "export.csv", ROSTER, "--column", "Homework 3")


def test_ids_may_stand_under_any_title_and_a_scale_needs_a_maximum(term):
    term.zero_the_rest()
    export = "Matrikel,Name,Policy iteration\n007001,Kim Adler,\n"
    with pytest.raises(KitError, match="--id-column"):
        term.gradebook(export)
    with pytest.raises(KitError, match="--out-of"):
        term.gradebook(export, "--id-column", "matrikel", "--scale")
    _, rows = term.gradebook(export, "--id-column", "matrikel", "--out-of", 10)
    assert rows[1] == ["007001", "Kim Adler", "1"]


def test_an_old_copy_saved_over_the_sheet_replaces_no_mark_given_in_a_newer_one(term):
    old = term.sheet.read_text()
    term.mark(*ANN, 2)
    term.mark(*ANN, 4, comment="On appeal.")
    term.sheet.write_text(term.edited({ANN: {"mark": 1}}, old))
    assert "the marks conflict" in term.run("marks")


def test_an_adjustment_whose_row_is_copied_or_moved_is_neither_lost_nor_doubled(term):
    left_open = term.sheet.read_text()
    for student in (101, 102):
        term.sheet.write_text(f"{left_open}{student},adjustment,,2,Bonus\n")
        term.run("marks")
    term.answer("101: adjustment", "erased")
    assert term.totals() == {"101": 10, "102": 22, "103": None}
    row = term.sheet.read_text().splitlines()[-1]
    term.sheet.write_text(term.sheet.read_text() + row.replace("2,Bonus", "-1,Late"))
    with pytest.raises(KitError, match="In the copy, empty that cell"):
        term.run("marks")


def test_a_regraded_attempt_does_not_displace_the_one_that_was_chosen(quiz):
    rows = "".join(f"Adler,Kim,kadler@example.org,Finished,a,b,c,{n}\n" for n in (11, 17))
    take(quiz, "first.csv", EXPORT + rows)
    quiz.answer("conflict", "17 of 20")
    take(quiz, "second.csv", EXPORT + rows.replace("11", "12"), "--latest")
    assert [text[:2] for text in quiz.offers("conflict")] == ["12", "17"]


def test_a_quiz_row_that_does_not_count_is_named_and_a_comment_is_delivered(quiz):
    take(quiz, "one.csv", "student,mark,out of,comment\n101,15,20,See me.\n")
    assert "Passed over" in take(quiz, "two.csv", f"{QUIZ}101,,absent,20\n", "--latest")
    assert "Quiz: 15 of 20. See me." in quiz.run("history", 101)
