"""Importing a master that has changed: ids, edits, and notebooks from an earlier handout."""

import re
import shutil

import pytest

from gpikit.common.errors import KitError
from gpikit.course.builds.as_built import built_homework
from gpikit.grading.judge import Judge
from gpikit.release.build import build
from gpikit.submissions.candidates import other_assignment
from gpikit.submissions.notebook import read_work
from gpikit.submissions.written import written_answers
from gpikit.term.evidence import by_submissions
from gpikit.term.term import Term
from helpers import new_course
from importing_steps import graded, imported, marks
from manual import solved
from masters import code, notebook, question, text


def manual(name, prompt, answer):
    return question(f"name: {name}\nmanual: true\npoints: 1", prompt, text(answer))


def test_importing_again_keeps_edits_and_names_clashes(tmp_path):
    first = [text("# Title"), *manual("a", "One?", "Yes."), *manual("b", "Two?", "No.")]
    first += manual("c", "Three?", "Maybe.")
    imported(tmp_path, first)
    a, b, c = (tmp_path / f"hw/questions/{name}.md" for name in "abc")
    a.write_bytes(a.read_bytes().replace(b"points: 1", b"points: 5").replace(b"\n", b"\r\n"))
    b.write_text(b.read_text().replace("Two?", "Two, in my words?"))
    assert imported(tmp_path, first).merged.written == []

    second = [text("# Title"), *manual("a", "One?", "Surely."), *manual("b", "Deux?", "No.")]
    merged = imported(tmp_path, second).merged
    assert "points: 5" in a.read_text()
    assert "Surely." in a.read_text()
    assert "in my words" in b.read_text()
    assert "Deux?" in (tmp_path / "hw/clashes/questions/b.md").read_text()
    assert [clash.split()[0] for clash in merged.clashes] == ["questions/b.md"]
    assert not c.exists()
    with pytest.raises(KitError, match="still holds clashes"):
        imported(tmp_path, second)
    with pytest.raises(KitError, match="still holds clashes"):
        build(new_course(tmp_path, name="hw"))


def test_renumbered_questions_keep_their_ids_and_their_marks(tmp_path):
    def coded(number, name, value):
        solution, test = f"{name} = {value} # SOLUTION", code(f"assert {name} == {value}")
        return question(f"name: q{number}", f"{number}. Set `{name}`.", solution, [test])

    imported(tmp_path, coded(1, "a", 5) + coded(2, "b", 6) + manual("q3", "3. Why?", "So."))
    build(new_course(tmp_path, name="hw"))
    early = solved(built_homework(tmp_path, "hw"))
    for last in (7, 8):  # the second import finds the ids that the first has kept
        later = coded(1, "b", 6) + manual("q2", "2. Why?", f"{last} ways.") + coded(3, "c", last)
        notes = imported(tmp_path, later, same={"q2": "q3"}).notes
        assert "q1 is called q2 here" in "".join(notes)
        files = sorted(path.name for path in (tmp_path / "hw/questions").iterdir())
        assert files == ["q2.py", "q3.md", "q3_2.py"]
        assert 'TITLE = "Question 1"' in (tmp_path / "hw/questions/q2.py").read_text()
    build(new_course(tmp_path, name="hw"))
    with Judge(built_homework(tmp_path, "hw"), confined=True) as judge:
        assert marks(judge, early) == {"q2": 1, "q3_2": 0}


def test_a_question_of_nbgraders_keeps_its_id_when_another_comes_before_it(tmp_path):
    def answer(id):
        return [text(f"Ask {id}."), text("So.", solution=True, grade=True, points=1, grade_id=id)]

    imported(tmp_path, answer("cell-aaaaaaaaaa"))
    imported(tmp_path, answer("cell-bbbbbbbbbb") + answer("cell-aaaaaaaaaa"))
    assert "Ask cell-aaaaaaaaaa" in (tmp_path / "hw/questions/q1.md").read_text()


def choice(name, prompt, value):
    test = code(f"assert choice == {value}")
    return question(f"name: {name}", prompt, f"choice = {value} # SOLUTION", [test])


def test_a_dropped_question_gets_its_id_back_and_no_other_gets_it(tmp_path):
    def prompts():
        files = (tmp_path / "hw/questions").iterdir()
        return {path.stem: re.search(r"Which (\w+)", path.read_text())[1] for path in files}

    mean, spread, mode = (f"Which {word}?" for word in ("mean", "spread", "mode"))
    imported(tmp_path, choice("q1", mean, 1) + choice("q2", mode, 3))
    whole = choice("q1", mean, 1) + choice("q2", spread, 2) + choice("q3", mode, 3)
    imported(tmp_path, whole)
    before = prompts()
    imported(tmp_path, choice("q1", mean, 1))
    imported(tmp_path, choice("q1", mean, 1) + choice("q2", "Which other?", 4))
    assert prompts() == {"q1": "mean", "q2_3": "other"}
    imported(tmp_path, whole)
    assert prompts() == before == {"q1": "mean", "q2_2": "spread", "q2": "mode"}


def test_an_answer_to_another_question_does_not_decide_one_that_was_added_later(tmp_path):
    first = choice("q1", "Which mean?", 3)
    imported(tmp_path, first)
    build(new_course(tmp_path, name="hw"))
    early = [solved(built_homework(tmp_path, "hw"), q1=f"choice = {n}") for n in (2, 3)]
    imported(tmp_path, first + choice("q2", "Which spread?", 2))
    build(new_course(tmp_path, name="hw"))
    with Judge(built_homework(tmp_path, "hw"), confined=True) as judge:

        def waiting(data):
            results = graded(judge, data).questions
            return [id for id in results if results[id].needs_a_person]

        assert [waiting(data) for data in early] == [["q2"], ["q2"]]
        assert waiting(solved(judge.homework)) == []


def nbgraders_pair(id, name, written):
    """Return a tested and a written question, as a master has them or as they come back."""
    answer, words = written or (f"{name} = len('{name}')", f"Since {name}.")
    test = f"assert {name} == {len(name)}"
    return [
        text(f"Set `{name}`."),
        code(answer, solution=True, grade_id=id),
        code(test, grade=True, points=1, grade_id=f"test_{id}"),
        text(f"Explain `{name}`."),
        text(words, solution=True, grade=True, points=2, grade_id=f"why_{id}"),
    ]


@pytest.mark.parametrize(
    "later",
    [
        [("first", "a"), ("second", "bb")],
        [("p1", "bb"), ("p2", "a")],
        [("p1", "a"), ("p2", "ccc"), ("p3", "bb")],
        [("p2", "bb"), ("p1", "a")],
    ],
    ids=["renamed", "swapped", "renumbered", "reordered"],
)
def test_nbgraders_questions_keep_their_ids_and_answers_from_either_handout(tmp_path, later):
    def cells(questions, answer=lambda name: None):
        return [cell for id, name in questions for cell in nbgraders_pair(id, name, answer(name))]

    def only_bb_is_right(name):
        return f"{name} = 2", f"About {name}."

    def blank(_):
        return "# YOUR CODE HERE\nraise NotImplementedError()", "YOUR ANSWER HERE"

    early = [("p1", "a"), ("p2", "bb")]
    imported(tmp_path, cells(early))
    imported(tmp_path, cells(later))
    assert "Explain `bb`" in (tmp_path / "hw/questions/why_p2.md").read_text()
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        for handout in (early, later):
            data = notebook(cells(handout, only_bb_is_right))
            assert marks(judge, data).items() >= {"p1": 0, "p2": 1}.items()
            answers = written_answers(read_work("a.ipynb", data), judge.homework)
            assert [cell["source"] for cell in answers["why_p1"]] == ["About a."]
            assert [cell["source"] for cell in answers["why_p2"]] == ["About bb."]
            assert not written_answers(
                read_work("a.ipynb", notebook(cells(handout, blank))), judge.homework
            )


def test_an_answer_that_a_draft_gave_away_is_not_taken_for_starter_code(tmp_path):
    for marker in ("", " # SOLUTION"):
        cells = question("name: q1", "Set `x`.", f"x = 5{marker}", [code("assert x == 5")])
        imported(tmp_path, cells)
        build(new_course(tmp_path, name="hw"))
    with Judge(built_homework(tmp_path, "hw"), confined=True) as judge:
        assert marks(judge, solved(judge.homework)) == {"q1": 1}


def test_a_later_import_lowers_no_limit_on_time(tmp_path, monkeypatch):
    cells = question("name: q1", "Set `x`.", "x = 5 # SOLUTION", [code("assert x == 5")])
    for measured, stated in ((10, 10), (5, 10), (0, 10), (20, 20)):
        monkeypatch.setattr("gpikit.importing.trying.seconds_to_state", lambda *_, s=measured: s)
        imported(tmp_path, cells)
        assert f"SECONDS = {stated}\n" in (tmp_path / "hw/questions/q1.py").read_text()


VARIES = "Answers will vary."
EXPLAIN = "Explain your result."


def ids_in(folder):
    return sorted(path.stem for path in (folder / "hw/questions").iterdir())


def in_words(id, prompt, answer):
    return [text(prompt), text(answer, solution=True, grade=True, points=1, grade_id=id)]


@pytest.mark.parametrize(
    ("first", "second", "name", "id"),
    [
        (manual("dice", "Dice?", VARIES), manual("chart", "A chart?", VARIES), "chart", "dice"),
        (manual("one", EXPLAIN, "So."), manual("two", EXPLAIN, "Thus."), "two", "one"),
        (choice("coins", "Fair?", True), choice("rain", "Wet?", True), "rain", "coins"),
        (
            manual("q1", "Dice?", "Six.") + manual("q2", "Coins?", "Two."),
            manual("q1", "Fair coins?", "Two."),
            "q1",
            "q2",
        ),
        (
            choice("mean", "Mean?", 1) + manual("why_mean", EXPLAIN, VARIES),
            choice("mode", "Mode?", 2) + manual("why_mode", EXPLAIN, VARIES),
            "why_mode",
            "why_mean",
        ),
        (
            in_words("cell-aaaaaaaaaa", "Dice?", VARIES),
            in_words("cell-bbbbbbbbbb", "A chart?", VARIES),
            "q1",
            "q1",
        ),
    ],
    ids=["answer", "prompt", "solution", "renumbered", "another place", "nbgrader"],
)
def test_the_instructor_is_asked_which_question_one_is(tmp_path, first, second, name, id):
    same, fresh = tmp_path / "same", tmp_path / "fresh"
    imported(same, first)
    record = (same / "hw/imported.json").read_bytes()
    with pytest.raises(KitError, match=f"`--same {name}={id}`.*`--fresh {name}`"):
        imported(same, second)
    assert (same / "hw/imported.json").read_bytes() == record

    shutil.copytree(same, fresh)
    imported(same, second, same={name: id})
    assert id in ids_in(same)
    imported(fresh, second, fresh=[name])
    ids = ids_in(fresh)
    assert id not in ids
    for repeated in ([], [name]):
        imported(fresh, second, fresh=repeated)
        assert ids_in(fresh) == ids


def test_a_dropped_question_that_returns_in_other_words_is_asked_about(tmp_path):
    stays = manual("a", "Dice?", "Six.")
    imported(tmp_path, stays + manual("b", "Coins?", "Two."))
    imported(tmp_path, stays)
    with pytest.raises(KitError, match="--same c=b"):
        imported(tmp_path, stays + manual("c", "How many sides has a coin?", "Two."))


def test_questions_with_the_same_words_are_told_apart_by_what_they_follow(tmp_path):
    def pair(number, word, value):
        why = manual(f"q{number + 1}", EXPLAIN, VARIES)
        return choice(f"q{number}", f"Which {word}?", value) + why

    imported(tmp_path, pair(1, "mean", 1) + pair(3, "mode", 2))
    imported(tmp_path, pair(1, "mean", 5) + pair(3, "mode", 2))
    assert ids_in(tmp_path) == ["q1", "q2", "q3", "q4"]
    imported(tmp_path, pair(1, "mode", 2))
    assert ids_in(tmp_path) == ["q3", "q4"]


def test_a_question_of_the_master_does_not_take_the_id_of_one_of_the_instructors(tmp_path):
    first = manual("q1", "Dice?", "Six.")
    imported(tmp_path, first)
    own = tmp_path / "hw/questions/q2.md"
    own.write_text((tmp_path / "hw/questions/q1.md").read_text().replace("Dice", "Cards"))
    second = first + manual("q2", "Coins?", "Two.")
    with pytest.raises(KitError, match="--fresh q2"):
        imported(tmp_path, second)
    assert not imported(tmp_path, second, fresh=["q2"]).merged.clashes
    assert ids_in(tmp_path) == ["q1", "q2", "q2_2"]
    assert "Cards" in own.read_text()


def test_the_staffs_answer_to_one_question_earns_nothing_in_the_next(tmp_path):
    later = question("name: q2", "Median?", "choice = 4 # SOLUTION", [code("assert choice > 0")])
    imported(tmp_path, choice("q1", "Which mean?", 3) + later)
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        assert marks(judge, solved(judge.homework, q1="choice = ...", q2="")) == {"q1": 0, "q2": 0}


def test_an_old_notebook_has_not_lost_a_question_that_its_handout_lacked(tmp_path):
    first = in_words("dice", "Dice?", "Six.")
    imported(tmp_path, first)
    imported(tmp_path, first + in_words("coins", "Coins?", "Two."))
    with Judge(new_course(tmp_path, name="hw"), confined=True) as judge:
        (flag,) = graded(judge, notebook(in_words("dice", "Dice?", "Five."))).flags
    assert "earlier handout, without coins" in flag


def test_a_notebook_is_known_by_its_text_where_homeworks_have_the_same_ids(tmp_path):
    def asking(name):
        prompt = f"Find the {name} of the data."
        return question("name: q1", prompt, f"{name} = 1 # SOLUTION", [code(f"assert {name}")])

    for name, asked in (("one", "mean"), ("two", "mode"), ("again", "mode")):
        imported(tmp_path, asking(asked), name)
        build(new_course(tmp_path, name=name))
    one, two = built_homework(tmp_path, "one"), built_homework(tmp_path, "two")
    from_otter = [text("Find the mean of the data."), code("mean = 1")]

    def whose(data):
        return other_assignment(read_work("work.ipynb", data), two)

    assert whose(solved(one)) == whose(notebook(from_otter)) == "one"
    assert whose(solved(two)) is None
    assert whose(solved(built_homework(tmp_path, "again"))) is None
    assert whose(notebook([*from_otter, code("mode = 1")])) is None

    (tmp_path / "work.ipynb").write_bytes(notebook(from_otter))
    assert by_submissions(Term(tmp_path), [tmp_path / "work.ipynb"]) == ["one"]


@pytest.mark.parametrize(("prompt", "mark"), [("Halve 8.", 1), ("Halve 6.", 0)])
def test_an_earlier_hidden_key_counts_only_if_the_question_has_changed(tmp_path, prompt, mark):
    def halving(prompt, half):
        test = code(f"# HIDDEN\nassert half == {half}")
        return question("name: q1", prompt, f"half = {half} # SOLUTION", [test])

    imported(tmp_path, halving(prompt, 4))
    build(new_course(tmp_path, name="hw"))
    early = solved(built_homework(tmp_path, "hw"))
    imported(tmp_path, halving("Halve 6.", 3))
    build(new_course(tmp_path, name="hw"))
    with Judge(built_homework(tmp_path, "hw"), confined=True) as judge:
        assert marks(judge, early) == {"q1": mark}
        assert marks(judge, solved(judge.homework, q1="half = 4")) == {"q1": 0}


def test_a_hidden_key_that_was_corrected_does_not_come_back_with_a_later_change(tmp_path):
    def build_with(prompt, half, other_prompt):
        test = code(f"# HIDDEN\nassert half == {half}")
        halving = question("name: q1", prompt, f"half = {half} # SOLUTION", [test])
        imported(tmp_path, halving + choice("q2", other_prompt, 1))
        build(new_course(tmp_path, name="hw"))

    build_with("Halve 8.", 5, "Which?")
    early = [solved(built_homework(tmp_path, "hw"), q1=f"half = {half}") for half in (4, 5)]
    build_with("Halve 8.", 4, "Which one?")
    build_with("Halve 6.", 3, "Which one?")
    with Judge(built_homework(tmp_path, "hw"), confined=True) as judge:
        assert [marks(judge, data)["q1"] for data in early] == [1, 0]
