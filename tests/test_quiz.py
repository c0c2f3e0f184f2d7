"""The quiz's papers and banks. `test_quiz_marks.py` has the marks that come back."""

import collections
import io
import itertools
import pickle
import re
import xml.etree.ElementTree as ET
import zipfile

import pytest
from gpikit.quiz.exercises import GAP, OUT_OF, Setter

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.course.known_mistakes import Program
from gpikit.course.settings import load_homework
from gpikit.grading.verdict import Status
from gpikit.questions import Draws
from gpikit.quiz.banks import bank_of
from gpikit.quiz.exports import canvas_zip, moodle_xml
from gpikit.quiz.own_code import CodeSetter
from gpikit.quiz.papers import Paper, exercises_for
from gpikit.quiz.topics import topics_to_set
from gpikit.submissions.notebook import read_work
from helpers import mistake, new_course, rows, snapshot, solved, succeeding
from manual import DOCS, course_with, examples_in

NAMES = ["policy-iteration", "gpi", "textbook", "learning"]
QTI = "{http://www.imsglobal.org/xsd/ims_qtiasiv1p2}"


@pytest.fixture(scope="module", params=NAMES)
def setters(request, tmp_path_factory):
    homework = new_course(tmp_path_factory.mktemp("quiz"), name=request.param)
    return [Setter(homework, topic) for topic in topics_to_set(homework)]


@pytest.fixture(scope="module")
def banks(setters):
    return [bank_of(setter, "seed", 20) for setter in setters]


def test_a_paper_takes_ten_to_fifteen_minutes_and_is_like_no_other(setters):
    papers = [Paper("", "", tuple(exercises_for(setters, str(n), False))) for n in range(30)]
    assert len({paper.code for paper in papers}) == 30
    for paper in papers:
        assert 10 <= paper.minutes <= 15
        assert paper.out_of == OUT_OF * len(setters)
    assert exercises_for(setters, "0", False) == list(papers[0].exercises)
    assert len(exercises_for(setters, "0", True)) == len(setters) - 1


def test_each_wrong_answer_has_one_meaning_and_earns_less(banks):
    for exercise in (banked.exercise for bank in banks for banked in bank):
        values = [exercise.right, *(wrong.value for wrong in exercise.wrong)]
        assert len(set(values)) == len(values) > 1
        assert all(wrong.hint and wrong.marks < OUT_OF for wrong in exercise.wrong)
        if not exercise.choices:
            values.sort()
            assert min(b - a for a, b in itertools.pairwise(values)) >= GAP


def test_the_right_option_takes_each_place_equally_often(banks):
    for bank in banks:
        assert len(bank) == 20
        places = collections.Counter(b.options.index(b.exercise.right) for b in bank if b.options)
        if places:
            assert len(places) == len(bank[0].options)
            assert max(places.values()) - min(places.values()) <= 1


def test_moodles_file_keeps_to_what_its_importer_takes(banks):
    questions = ET.fromstring(moodle_xml("A <b>", "quiz", banks)).findall("question")
    assert sum(q.get("type") == "category" for q in questions) == len(banks)
    asked = [question for question in questions if question.get("type") != "category"]
    assert len(asked) == 20 * len(banks)
    for question in asked:
        fractions = [answer.get("fraction") for answer in question.findall("answer")]
        assert fractions.count("100") == 1
        assert set(fractions) <= {"0", "25", "50", "75", "100"}
        if question.get("type") == "numerical":
            for answer in question.findall("answer/text"):
                assert re.fullmatch(r"-?\d+\.\d\d", answer.text)


def test_canvas_gets_a_group_for_each_item(banks):
    archive = zipfile.ZipFile(io.BytesIO(canvas_zip("A <b>", banks)))
    manifest = ET.fromstring(archive.read("imsmanifest.xml"))
    files = [each.get("href") for each in manifest.iter() if each.tag.endswith("file")]
    assert sorted(files) == sorted(set(archive.namelist()) - {"imsmanifest.xml"})
    groups = ET.fromstring(archive.read(files[0])).findall(f".//{QTI}section/{QTI}section")
    assert [len(group.findall(f"{QTI}item")) for group in groups] == [20] * len(banks)
    for item in (item for group in groups for item in group.findall(f"{QTI}item")):
        labels = [label.get("ident") for label in item.iter(f"{QTI}response_label")]
        right = item.find(f".//{QTI}respcondition[@continue='No']//{QTI}varequal")
        assert (labels == ["answer1"]) if right is None else (right.text in labels)


def question_on(judge, seed="seed", **replaced):
    """Return the quiz question on a notebook in which these answers are replaced."""
    work = read_work("hw.ipynb", solved(judge.homework, **replaced))
    verdict = judge.grade(work)
    assert verdict.status is Status.GRADED
    topics = topics_to_set(judge.homework)
    return CodeSetter(judge.homework, topics, judge.server, work, verdict, Draws(seed)).question()


@pytest.mark.parametrize("number", range(6))
def test_a_planted_fault_is_in_the_line_that_the_key_names(judge, homework, number):
    style = list(homework.answers.styles.values())[3 * number]
    question = question_on(judge, str(number), **style)
    assert question.is_planted
    assert len(question.follow_ups) == 2
    lines = list(question.lines)
    faulty = lines[question.line - 1]
    lines[question.line - 1] = faulty.replace(faulty.strip(), question.mended)
    cases = [c for k in homework.siblings if k.question == question.function for c in k.cases]

    def fails(source):
        program = Program(homework.answers, homework.answers.script(style) + "\n" + source)
        return any(program.observe(case, 10**6).mismatch for case in cases)

    assert not fails("\n".join(lines))
    assert fails("\n".join(question.lines))


def test_a_real_fault_is_asked_about_without_the_comment_that_gives_it_away(judge, homework):
    source = mistake(homework, "evaluate-transposed")["evaluate_policy"]
    source = source.replace("r_pi)", "r_pi)  # is the .T right?")
    question = question_on(judge, evaluate_policy=source)
    assert question.function == "evaluate_policy"
    assert not question.is_planted
    assert "P_pi.T" in question.lines[question.line - 1]
    assert "P_pi.T" not in question.mended
    assert "right?" not in "".join(question.lines)


def test_a_class_is_set_printed_and_set_again(course, browser):
    roster = "id,name\n101,Ann <b>Ames</b>\n102,=Bob\n103,Cy\n"
    files = {"roster.csv": roster.encode(), "in/101.ipynb": solved(course), "in/102.py": b"x = 1"}
    write_tree(course.folder, files)
    folder = course.release / "quiz"
    assert "Papers: 3, of which 0" in succeeding(course.folder, "quiz", "--roster", "roster.csv")
    before = snapshot(folder)
    succeeding(course.folder, "quiz", "--roster", "roster.csv", "--jobs", 1)
    assert snapshot(folder) == before

    sheet = folder / "quiz-marks.csv"
    sheet.write_text(sheet.read_text().replace("103,Cy,,", "103,Cy,7,"))
    succeeding(course.folder, "grade", "in", "--roster", "roster.csv")
    assert "Papers: 3, of which 1" in succeeding(course.folder, "quiz")
    assert (folder / "earlier/1/key.html").read_bytes() == before["key.html"]
    assert [row["mark"] for row in rows(sheet).values()] == ["", "", "7"]
    assert rows(sheet)["102"]["name"] == "'=Bob"

    page = browser.new_page()
    page.goto((folder / "papers.html").as_uri())
    assert "Ann <b>Ames</b> · 101" in page.inner_text("header")
    for size in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=size))) == 6

    succeeding(course.folder, "quiz", "--make-up", 1, "--student", "cy")
    codes = [
        set(re.findall(r"out of \d+ · (\w+)", (home / "key.html").read_text()))
        for home in (folder, folder / "make-up-1")
    ]
    assert (len(codes[0]), len(codes[1]), codes[0] & codes[1]) == (3, 1, set())


def test_the_manuals_item_works(tmp_path):
    files = examples_in((DOCS / "quiz.md").read_text())
    homework = course_with(tmp_path, files, '[policy-iteration]\nquiz = { items = ["return"] }')
    (topic,) = topics_to_set(homework)
    exercise = Setter(homework, topic).exercise(Draws(1), 0)
    a, b, c = map(int, re.findall(r"\d", exercise.text)[:3])
    assert exercise.right == a + b / 2 + c / 4
    assert [(w.value, w.marks) for w in exercise.wrong][1] == ((a + b + c) / 2, 1)


ITEM = """from gpikit.questions import QuizItem
import numpy as np
def quiz_lookahead(rng):
    arguments = np.ones((1, 1, 1)), rng.integers(1, 9, (1, 1)), 0.5, rng.integers(1, 9, 1)
    return QuizItem(text="Mine", arguments=arguments, {})
"""
ASK = "ask=lambda function, *arguments: function(*arguments)[0, 0]"


def first_exercise(folder, more):
    """Write an instructor's item with these further arguments, and return an exercise from it."""
    write_tree(folder, {"policy-iteration/quiz.py": ITEM.format(more).encode()})
    homework = load_homework(folder, "policy-iteration")
    topic = next(topic for topic in topics_to_set(homework) if topic.id == "lookahead")
    return Setter(homework, topic).exercise(Draws(1), 0)


def test_an_instructors_item_replaces_the_kits(tmp_path):
    new_course(tmp_path)
    exercise = first_exercise(tmp_path, f'function="q_from_v", mistakes=["q-no-reward"], {ASK}')
    assert (exercise.text, exercise.wrong[0].mistake) == ("Mine", "q-no-reward")


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (ASK, 'needs function="NAME"'),
        ('function="q_from_v"', "must be one number"),
        (f'function="q_from_v", mistakes=["nope"], {ASK}', "no mistake has the id 'nope'"),
        (f'function="q_from_v", mistakes=["q-transposed-P"], {ASK}', "no answer of its own"),
        ("colour=1", "line 5: TypeError"),
    ],
)
def test_a_faulty_item_is_refused_with_its_cause(tmp_path, more, said):
    new_course(tmp_path)
    with pytest.raises(KitError, match=re.escape(said)):
        first_exercise(tmp_path, more)


def test_a_setter_can_be_sent_to_a_process_that_is_not_forked(setters):
    copy = pickle.loads(pickle.dumps(setters[0]))
    assert copy.exercise(Draws(1), 0) == setters[0].exercise(Draws(1), 0)
