"""The quiz's papers and banks. `test_quiz_marks.py` has the marks that come back."""

import collections
import io
import itertools
import pickle
import re
import xml.etree.ElementTree as ET
import zipfile

import numpy as np
import pytest

from gpikit.common.errors import KitError
from gpikit.common.files import write_tree
from gpikit.course.assignments.known_mistakes import Program
from gpikit.course.settings.reading import load_homework
from gpikit.grading.verdict import Status
from gpikit.questions import Draws, table
from gpikit.quiz.banks import Banked, bank_of
from gpikit.quiz.blind import MOST_GAIN, best_strategy, gains_on, reached_blindly
from gpikit.quiz.by_hand import has_short_numbers, with_a_pencil
from gpikit.quiz.exercise import OUT_OF, Exercise, WrongAnswer
from gpikit.quiz.exports import as_html, canvas_zip, moodle_xml
from gpikit.quiz.own_code import CodeSetter
from gpikit.quiz.papers import Paper, exercises_for, key_page, papers_page
from gpikit.quiz.setter import GAP, Setter
from gpikit.quiz.topics import topics_to_set
from gpikit.submissions.notebook import read_work
from gpikit_assignments.coursekit.cases import Case
from gpikit_assignments.coursekit.outcome import observe
from helpers import mistake, new_course, rows, snapshot, solved, succeeding
from manual import DOCS, course_with, examples_in

NAMES = ["policy-iteration", "textbook"]
NAMES += [pytest.param(name, marks=pytest.mark.slow) for name in ("gpi", "learning")]
QTI = "{http://www.imsglobal.org/xsd/ims_qtiasiv1p2}"


@pytest.fixture(scope="module", params=NAMES)
def setters(request, tmp_path_factory):
    homework = new_course(tmp_path_factory.mktemp("quiz"), name=request.param)
    return [Setter(homework, topic) for topic in topics_to_set(homework)]


@pytest.fixture(scope="module")
def banks(setters):
    return [bank_of(setter, "seed", 20) for setter in setters]


def papers_of(setters, count):
    """Return so many papers without names."""
    return [Paper("", "", tuple(exercises_for(setters, str(n), False))) for n in range(count)]


def test_a_paper_takes_ten_to_fifteen_minutes_and_is_like_no_other(setters):
    papers = papers_of(setters, 8)
    assert len({paper.code for paper in papers}) == 8
    for paper in papers:
        assert 10 <= paper.minutes <= 15
        assert paper.out_of == OUT_OF * len(setters)
    assert exercises_for(setters, "0", False) == list(papers[0].exercises)
    assert len(exercises_for(setters, "0", True)) == len(setters) - 1


def test_no_blind_strategy_gains_much_on_a_bank(banks):
    for bank in banks:
        on_moodle = [gains_on(entry.exercise) for entry in bank]
        on_canvas = [gains_on(entry.exercise, entry.options) for entry in bank]
        for gains in (on_moodle, on_canvas):
            strategy, gain = best_strategy(gains)
            assert round(gain, 9) <= MOST_GAIN, (bank[0].exercise.topic, strategy)


@pytest.mark.slow
def test_no_blind_strategy_gains_much_on_a_class_of_papers(setters):
    for exercises in zip(*(paper.exercises for paper in papers_of(setters, 200)), strict=True):
        strategy, gain = best_strategy([gains_on(exercise) for exercise in exercises])
        assert gain <= MOST_GAIN, (exercises[0].topic, strategy)


def exercise_with(text, right, wrong=(), choices=()):
    """Return an exercise in which each of the wrong answers earns 3."""
    answers = tuple(WrongAnswer(value, "slip", "Oops.", 3) for value in wrong)
    return Exercise("topic", "Title", text, "", right, answers, tuple(choices), 2, False)


@pytest.mark.parametrize(
    ("variant", "strategy", "gain"),
    [
        (lambda n: exercise_with("Solve it.", n + 1.5, wrong=[0]), "always answers 0", 3),
        (lambda n: exercise_with(f"Take 99, {n} and \N{MINUS SIGN}5.", n), "copies number 2", 4),
        (lambda n: exercise_with(f"Take {n + 5}.", 0.5 + n, [2 * n + 10]), "doubles number 1", 3),
        (lambda n: exercise_with("Solve it.", [0.07, 0.09][n % 2]), "always answers 0.08", 4),
        (
            lambda n: exercise_with(f"Take {np.roll([n + 50, 1, 2], n).tolist()}.", n + 50),
            "copies the largest number",
            4,
        ),
        (
            lambda n: exercise_with(
                table(["action", "reward"], enumerate(np.roll([9, 1, 2, 3], n))),
                right=f"action {n % 4}",
                choices=[f"action {a}" for a in range(4)],
            ),
            'picks the row with the largest "reward"',
            3,
        ),
    ],
)
def test_the_strategy_that_wins_is_found(variant, strategy, gain):
    found, its_gain = best_strategy([gains_on(variant(n)) for n in range(12)])
    assert found.startswith(strategy)
    assert its_gain == gain


def test_a_mistake_that_only_doubles_a_number_of_the_question_earns_nothing(banks):
    for bank in banks:
        if bank[0].exercise.topic == "next_round":
            wrong = [each for banked in bank for each in banked.exercise.wrong]
            assert {each.marks for each in wrong if each.mistake == "iteration-one-round"} == {0}
        first = bank[0].exercise
        always_reached = reached_blindly(first).intersection(
            *(reached_blindly(banked.exercise) for banked in bank)
        )
        paid = {each.mistake for each in first.wrong if each.marks}
        assert paid.isdisjoint(mistake for mistake, _ in always_reached)


def test_no_item_leaves_a_rule_of_the_homework_to_memory(banks):
    for exercise in (bank[0].exercise for bank in banks):
        assert "homework" not in exercise.text
        if exercise.topic in ("greedy", "stop", "exploring"):
            assert "lowest index" in exercise.text


def test_only_the_right_answers_are_bold_in_the_key(banks):
    exercises = tuple(bank[0].exercise for bank in banks)
    key = key_page("Quiz", [Paper("", "", exercises)]).decode()
    assert key.count('class="right"') == len(exercises)
    assert not re.search("<(b|strong)>", key.partition("<article>")[2])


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


def test_canvas_does_not_count_the_quiz_itself_and_has_every_hint(banks):
    archive = zipfile.ZipFile(io.BytesIO(canvas_zip("Quiz", banks)))
    files = [ET.fromstring(archive.read(name)) for name in archive.namelist()]
    omitted = [
        each for file in files for each in file.findall("{*}assignment/{*}omit_from_final_grade")
    ]
    assert [each.text for each in omitted] == ["true"]
    items = [item for file in files for item in file.iter(f"{QTI}item")]
    for item, entry in zip(items, itertools.chain(*banks), strict=True):
        comments = "".join("".join(each.itertext()) for each in item.iter(f"{QTI}itemfeedback"))
        for wrong in entry.exercise.wrong:
            if not entry.options or wrong.value in entry.options:
                assert as_html(wrong.hint).removeprefix("<p>") in comments


SWEEPS = """
def f(V, sweeps):
    for _ in range(sweeps):
        V = 1 + np.ones((2, 2)) @ V - V
    return V
"""


@pytest.mark.parametrize(
    ("source", "arguments", "by_hand"),
    [
        (SWEEPS, [np.zeros(2), 3], "[3. 3.]"),
        (SWEEPS, [np.zeros(2), 12], "TooHard"),
        ("def f(x):\n    x /= 3\n    return 3 * x", [1.0], "TooHard"),
        ("def f(x):\n    return np.argmax([0.3, x + 0.2])", [0.1], "0"),  # a computer says 1
        ("def f(x):\n    return x > x - 1e-9", [12.5], "True"),
        ("def f(V):\n    np.asarray(V)[0] += 1\n    return V", [np.zeros(1)], "[1.]"),
    ],
)
def test_a_pencil_is_exact_and_gives_up_on_long_work(source, arguments, by_hand):
    namespace = {"np": np}
    exec(with_a_pencil(source, [], Case("", "f", {}, None)), namespace)
    outcome = observe(namespace, "f", arguments)
    assert (outcome.error or str(outcome.value)) == by_hand


def question_on(judge, seed="seed", **replaced):
    """Return the quiz question on a notebook in which these answers are replaced."""
    work = read_work("hw.ipynb", solved(judge.homework, **replaced))
    verdict = judge.grade(work)
    assert verdict.status is Status.GRADED
    topics = topics_to_set(judge.homework)
    return CodeSetter(judge.homework, topics, judge.server, work, verdict, Draws(seed)).question()


@pytest.mark.sampled
@pytest.mark.parametrize("number", range(6))
def test_a_planted_fault_is_in_the_line_that_the_key_names(judge, homework, number):
    style = list(homework.answers.styles.values())[3 * number]
    question = question_on(judge, str(number), **style)
    assert question.is_planted
    assert len(question.follow_ups) == 2
    lines = list(question.lines)
    assert has_short_numbers([*question.arguments, *question.outcome])
    ((line, mended),) = question.mends.items()
    lines[line - 1] = lines[line - 1].replace(lines[line - 1].strip(), mended)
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
    (line,) = (line for line in question.mends if "P_pi.T" in question.lines[line - 1])
    assert "P_pi.T" not in question.mends[line]
    assert "right?" not in "".join(question.lines)
    key = key_page("Quiz", [Paper("", "", (), question)]).decode()
    assert f"line {' or '.join(map(str, question.mends))}<" in key


@pytest.mark.sampled
@pytest.mark.parametrize(
    "id", ["check-too-strict", "check-nan", "modified-stale-values", "improve-rewards-only"]
)
def test_a_fault_with_no_easy_case_or_no_one_line_gives_way_to_a_planted_one(judge, homework, id):
    assert question_on(judge, **mistake(homework, id)).is_planted


def test_a_class_is_set_printed_and_set_again(course, browser):
    roster = "id,name\n101,Ann <b>Ames</b>\n102,=Bob\n103,Cy\n"
    files = {"roster.csv": roster.encode(), "in/101.ipynb": solved(course), "in/102.py": b"x = 1"}
    write_tree(course.folder, files)
    folder = course.release / "quiz"
    settings = course.folder / "course.toml"
    settings.write_text(settings.read_text() + "[policy-iteration.quiz]\nbank = 2\n")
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

    settings.write_text(settings.read_text() + 'items = ["lookahead"]\n')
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
    arguments = np.ones((1, 1, 1)), rng.integers(1, 99, (1, 1)), 0.5, rng.integers(1, 99, 1)
    return QuizItem(text={text!r}, arguments=arguments, {more})
"""
ASK = "ask=lambda function, *arguments: function(*arguments)[0, 0]"


def first_exercise(folder, more, text="Mine"):
    """Write an instructor's item with these further arguments, and return an exercise from it."""
    write_tree(folder, {"policy-iteration/quiz.py": ITEM.format(more=more, text=text).encode()})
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
        (
            'function="q_from_v", mistakes=["q-no-reward"], '
            "ask=lambda f, P, r, gamma, V: f(P, r * 0 + 1, gamma, V * 0)[0, 0]",
            "a student who always answers 1 earns 4.0 of 4 marks more than by chance",
        ),
        ("colour=1", "line 5: TypeError"),
    ],
)
def test_a_faulty_item_is_refused_with_its_cause(tmp_path, more, said):
    new_course(tmp_path)
    with pytest.raises(KitError, match=re.escape(said)):
        first_exercise(tmp_path, more)


def test_a_bank_that_cannot_be_filled_is_smaller_and_still_fair(tmp_path):
    item = """from gpikit.questions import QuizItem
import numpy as np
def quiz_few(draws):
    n = draws.integer(0, 11)
    arguments = np.ones((1, 1, 1)), np.array([[max(n, 3) + 0.25]]), 0.5, np.zeros(1)
    return QuizItem(text="x" * (n + 1), arguments=arguments, function="q_from_v", {})
""".format(f'mistakes=["q-no-reward"], {ASK}')
    new_course(tmp_path)
    write_tree(tmp_path, {"policy-iteration/quiz.py": item.encode()})
    homework = load_homework(tmp_path, "policy-iteration")
    bank = bank_of(Setter(homework, topics_to_set(homework)[-1]), "seed", 16)
    assert 8 <= len(bank) < 12
    assert best_strategy([gains_on(entry.exercise) for entry in bank])[1] <= MOST_GAIN


def test_a_picture_is_carried_along_or_refused_by_name(tmp_path):
    new_course(tmp_path)
    more, text = f'function="q_from_v", mistakes=["q-no-reward"], {ASK}', "![A map](map.svg)"
    with pytest.raises(KitError, match=r"map\.svg is no file"):
        first_exercise(tmp_path, more, text)
    write_tree(tmp_path, {"policy-iteration/map.svg": b"<svg/>"})
    exercise = first_exercise(tmp_path, more, text)
    banks = [[Banked(exercise)]]
    archive = zipfile.ZipFile(io.BytesIO(canvas_zip("Quiz", banks)))
    canvas = b"".join(map(archive.read, archive.namelist()))
    paper = papers_page("Quiz", [Paper("", "", (exercise,))])
    for data in (paper, moodle_xml("Quiz", "quiz", banks), canvas):
        assert b"data:image/svg+xml;base64,PHN2Zy8+" in data


def test_a_setter_can_be_sent_to_a_process_that_is_not_forked(setters):
    copy = pickle.loads(pickle.dumps(setters[0]))
    assert copy.exercise(Draws(1), 0) == setters[0].exercise(Draws(1), 0)
