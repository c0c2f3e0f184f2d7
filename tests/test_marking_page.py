"""Marking quickly, and feedback that says only what a marker said."""

import json
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from browsers import found, keys, opened, saved
from gpikit.common.markup import rendered
from gpikit.common.pages import ENGINE
from gpikit.course.assignments.rubric import Item
from gpikit.ledger.marks.schemes import Scheme
from gpikit.reports.feedback.passages import with_notes
from gpikit.reports.feedback.persons_words import as_html, as_typed, finished
from gpikit.reports.marking.order import like_together
from term import nb
from test_rubric import (  # noqa: F401
    feedback,
    mark,
    marking,
    marks,
    merged,
    set_points,
    set_rubric,
    visit,
    waiting,
)

# ruff: noqa: F811

CASES = Path(__file__).with_name("rubric_cases.json")
IN_NODE = """
const {markOf} = await import(process.argv[1]);
const marks = JSON.parse(process.argv[2]).map(each => {
  const items = [...each.rubric, ...each.added].map((percent, id) => ({id, percent}));
  const added = items.splice(each.rubric.length);
  return markOf({...each, rubric: items, added}, each.ticked, each.offset);
});
console.log(JSON.stringify(marks));
"""


def test_both_languages_give_the_marks_of_one_table():
    cases = json.loads(CASES.read_text())
    in_python = []
    for case in cases:
        items = [Item(str(id), each, "") for id, each in enumerate(case["rubric"] + case["added"])]
        own = len(case["rubric"])
        scheme = Scheme(case["points"], items[:own], items[own:], case.get("isCode", False))
        ticks = scheme.ticks_for(map(str, case["ticked"]), None)
        in_python.append(scheme.worth(type(ticks)(ticks.ticked, ticks.unticked, case["offset"])))
    module = (ENGINE / "reports/templates/marking/rubric.js").as_uri()
    command = [found("node"), "--input-type=module", "-e", IN_NODE, module, json.dumps(cases)]
    assert in_python == json.loads(subprocess.check_output(command)) == [c["mark"] for c in cases]


def add_item(page, words, points):
    keys(page, "a")
    page.get_by_label("Words").fill(words)
    page.get_by_label("Points").fill(points)
    keys(page, "Enter")


# A browser tells of a closed dialog only later, so this key comes first.
CLOSE_AND_COMMENT = """() => new Promise(done => {
  const dialog = document.getElementById("ask");
  dialog.addEventListener("close", () => done(document.activeElement.id));
  dialog.close();
  const key = new KeyboardEvent("keydown", {key: "c", bubbles: true});
  document.getElementById("ask-text").dispatchEvent(key);
})"""


def test_a_key_just_after_a_dialog_has_closed_is_not_lost(marking):
    keys(marking, "a")
    assert marking.evaluate(CLOSE_AND_COMMENT) == "comment"


def test_a_new_answer_gets_none_of_the_old_ones_marking(marking, term):
    mark(marking, ann=["1", "c", "Q", "Q", "Escape"])
    merged(term, marking)
    term.grade("later", {"ann.ipynb": nb(10, "By ann, again.")}, "--latest")
    for words in ("QQ", "4 of 8", "Apples", "How it adds up"):
        assert words not in feedback(term, "ann")
    assert "still to settle: patience" in feedback(term, "ann")
    marking.reload()
    mark(marking, ann="f")
    merged(term, marking)
    assert (marks(term)["ann"], "QQ" in feedback(term, "ann")) == ("8", False)


def test_a_mark_that_is_kept_for_a_new_answer_is_only_its_number(marking, term):
    mark(marking, ann=["1"])
    merged(term, marking)
    term.grade("later", {"ann.ipynb": nb(10, "By ann, again.")}, "--latest")
    term.answer("ann", "the mark stands")
    assert (marks(term)["ann"], "Apples" in feedback(term, "ann")) == ("4", False)


def test_a_comment_on_identical_answers_takes_nobodys_own_away(marking):
    keys(marking, *"fff", "Enter", "c", "Q", "Escape")
    other = marking.locator("#twins input:enabled").first
    other.uncheck()
    marking.fill("#comment", "Z")
    other.check()
    marking.fill("#comment", "Z, and more")
    other.uncheck()
    keys(marking, "ArrowRight")
    assert marking.input_value("#comment") == "Q\nZ, and more"


def test_a_conflict_is_settled_side_by_side_and_stays_so(browser, marking, term):
    other = opened(browser, term.folder / "grades/written.html")
    mark(marking, ann=["1", "c", "Q", "Q", "Escape"])
    mark(other, ann=["2", "3", "1", "c", "Z", "Z", "Escape"])
    merged(term, marking)
    merged(term, other, "Bo")
    other.reload()
    visit(other, "ann")
    assert other.locator("#rivals li.yes").count() == 4
    other.get_by_role("button", name="Take Bo's").click()
    merged(term, other, "Bo")
    mark(marking, ann=["c", "End", "Q", "Escape"], bob="1")
    merged(term, marking)
    assert (marks(term)["ann"], waiting(term)) == ("8", [])
    assert ("ZZ" in feedback(term, "ann"), "QQ" in feedback(term, "ann")) == (True, False)
    assert '<td class="id">Bo</td>' in (term.folder / "grades/report.html").read_text()


def test_one_number_from_different_ticks_stands_and_shows_neither(browser, marking, term):
    other = opened(browser, term.folder / "grades/written.html")
    mark(marking, ann=["1"])
    mark(other, ann=["2", "3"])
    merged(term, marking)
    assert "✓ 4" in feedback(term, "ann")
    merged(term, other, "Bo")
    assert (marks(term)["ann"], waiting(term)) == ("4", [])
    assert "✓ 4" not in feedback(term, "ann") and "✓ 2" not in feedback(term, "ann")


def test_no_key_runs_on_into_the_next_question_or_out_of_a_comment(marking, term):
    keys(marking, "c", "Q", "Enter", "f", "Escape")
    assert marking.input_value("#comment") == "Q\nf"
    keys(marking, *"fffff1")
    assert "last answer" in marking.inner_text("#stop")
    assert "3 of 6 in all" in marking.inner_text("#progress")
    keys(marking, "Enter")
    assert "These 3 are identical" in marking.inner_text("#twins")
    keys(marking, "f")
    assert "6 of 6 in all" in marking.inner_text("#progress")
    assert marking.locator("#finish").is_visible()


@pytest.mark.parametrize(("typed", "left"), [("", "5.5"), ("8", "5.5"), ("6", "3.5")])
def test_a_deduction_comes_off_the_mark_that_stands(marking, term, typed, left):
    mark(marking, ann=["m", typed, "Enter"] if typed else [])
    add_item(marking, "Untidy", "-2.5")
    assert marking.input_value("#mark") == left
    keys(marking, "4")
    assert marking.input_value("#mark") == (typed or "8")
    mark(marking, ann="4", bob="11", cy="d2")
    merged(term, marking)
    assert marks(term) == {"ann": left, "bob": "", "cy": "6"}


def test_a_markers_own_items_count_from_a_typed_mark_and_stay_live(marking, term):
    mark(marking, ann=["m", "3", "Enter"])
    add_item(marking, "Untidy", "-1")
    add_item(marking, "Neat idea", "0.5")
    merged(term, marking)
    assert (marks(term)["ann"], "Apples" in feedback(term, "ann")) == ("2.5", False)
    marking.reload()
    marking.get_by_label("Delete item 4").click()
    keys(marking, "p", "f", "f", "Enter")  # with nothing selected
    merged(term, marking)
    assert marks(term) == {"ann": "3.5", "bob": "", "cy": ""}


def test_new_points_scale_a_mark_as_it_last_stood_even_on_a_new_answer(marking, term):
    mark(marking, ann=["1", "m", "8", "Enter"], bob=["m", "7", "Enter"])
    merged(term, marking)
    set_rubric(term, "- 25%: Apples.\n- 50%: Berries.\n- 25%: Cherries.")
    set_points(term, 4)
    term.grade("later", {"bob.ipynb": nb(10, "By bob, again.")}, "--latest")
    said = term.run("settle")
    assert "scaled to today's points: 3: " in said
    assert "scaled to today's points: 3.5: " in said


def test_an_old_page_neither_loses_a_comment_nor_passes_off_old_points(marking, term):
    mark(marking, ann=["m", "6", "Enter"])
    merged(term, marking)
    set_points(term, 16)
    term.run(*re.search(r"gpikit (settle \w+ scale)", term.run("settle"))[1].split())
    term.mark("bob", "patience", 0)
    mark(marking, ann=["c", "Q", "Q", "Escape"], bob=["m", "7", "Enter"])
    said = merged(term, marking)
    assert (marks(term)["ann"], "QQ" in feedback(term, "ann")) == ("12", True)
    assert "That of Al was out of 8" in said
    marking.reload()
    visit(marking, "bob")
    assert marking.locator("#rivals button").count() == 1


def test_undo_works_before_and_after_a_save(marking, term):
    mark(marking, ann="1", bob="f")
    keys(marking, "z")
    assert ("By bob" in marking.inner_text("#answer"), marking.input_value("#mark")) == (True, "")
    mark(marking, ann="2")
    first = saved(marking, "Al", term.folder)
    marking.locator("#answer").click()
    keys(marking, "z")
    term.run("marks", saved(marking, "Al", term.folder), first)
    assert (marks(term), waiting(term)) == ({"ann": "4", "bob": "", "cy": ""}, [])


def test_an_added_item_is_changed_on_a_share_that_has_no_use_of_it(browser, marking, term):
    mark(marking, ann="1")
    add_item(marking, "Untidy", "-1")
    merged(term, marking)
    term.run("share", "--parts", 3)
    (share, *_) = [p for p in term.folder.glob("grades/shares/*") if "By bob" in p.read_text()]
    other = opened(browser, share)
    assert "whoever sent you this page" in other.inner_text("#welcome")
    other.get_by_label("Change item 4").click()
    other.get_by_label("Points").fill("-2")
    keys(other, "Enter")
    merged(term, other, "Bo")
    assert marks(term) == {"ann": "2", "bob": "", "cy": ""}
    other.get_by_label("Delete item 4").click()
    merged(term, other, "Bo")
    assert (marks(term)["ann"], "Untidy" in feedback(term, "ann")) == ("4", False)


def test_numbers_stay_and_a_note_reaches_its_passage(marking, term):
    visit(marking, "ann")
    number = marking.inner_text("#who").split()[1]
    term.grade("late", {f"s{n}.ipynb": nb(10, f"By s{n}.") for n in range(4)})
    marking.reload()
    keys(marking, "l")
    assert marking.locator("#list li").count() == 7
    marking.get_by_role("button", name="By s2.").click()
    keys(marking, "g", number, "Enter")
    marking.locator("#answer p").select_text()
    keys(marking, "p", "<", "Enter")
    marking.locator("#answer p").select_text()
    keys(marking, "p", "<", "Enter")  # the same note again does not take it away
    merged(term, marking)
    note = '<mark>By ann.</mark><span class="note"><b>From the staff:</b> &lt;</span>'
    assert note in feedback(term, "ann")


def test_a_note_may_span_tags_and_one_with_no_place_stays_in_the_comment():
    markup, rest = with_notes("<p>a <b>big</b> cat, a dog</p>", "On “a big cat”: No.\nOn “a”: Hm.")
    assert markup.startswith("<p><mark>a </mark><b><mark>big</mark></b><mark> cat</mark><span")
    assert rest == "On “a”: Hm."


@pytest.mark.parametrize("words", ["2*gamma*eps", "a_1 + b_2 [x](y)", "# 1 <b>`c`", "- cell 12"])
def test_markdown_shows_a_persons_words_as_typed(words):
    text = finished(as_typed(words), lambda own: own.replace("12", "14"), is_rendered=True)
    assert rendered(text).strip() == "<p>{}</p>".format(
        words.replace("<", "&lt;").replace(">", "&gt;")
    )


def test_dollars_are_a_formula_only_around_one():
    words = "$5 and $6 for $x_1$"
    assert as_html(words) == "<span>$</span>5 and <span>$</span>6 for $x_1$"
    markup = rendered(finished(as_typed(words), str, is_rendered=True))
    assert (markup.count("<span>$</span>"), markup.count("$x_1$")) == (2, 1)


def test_a_comment_is_not_renumbered_in_the_notebook_that_goes_back(term):
    term.grade("class", {"ann_101_9001_hw.ipynb": nb(10)})
    term.sheet.write_text(term.edited({("101", "patience"): {"comment": "See cell 1."}}))
    term.run("feedback")
    assert b"See cell 1." in zipfile.ZipFile("grades/feedback.zip").read(
        "ann_101_9001_feedback.ipynb"
    )


def test_like_answers_come_together():
    texts = ["it is greedy", "values never fall", "", "it is so greedy", "the values never fall"]
    order = like_together(texts)
    assert order[:2] == [0, 3]
    assert abs(order.index(1) - order.index(4)) == 1
