"""A submission's written answers, read against the handouts that the course has given out."""

import functools
import itertools
import re
from collections.abc import Iterator

from gpikit_assignments.coursekit.places import END, places_of
from gpikit_assignments.coursekit.written import OPENS, Cell, answers_in, heading_pattern, sections

from ..common.unique import unique
from ..course.assignments.loading import built_in, built_in_names
from ..course.builds.handouts import questions_in
from ..course.homework import Homework
from .notebook import Work, digest_of
from .original import handout_cells, most_like, with_landmarks

FEEDBACK = "<!-- feedback -->"  # begins each cell that the kit adds to a notebook that it returns
CELL_SIGN = re.compile(r"# (%%|%python|In\[|COMMAND -+$|DBTITLE \d|Databricks notebook source)")
MARKDOWN_MAGIC = re.compile(r"\A\s*(%md|%%markdown)\b[ \t]*\n?")


@functools.lru_cache(maxsize=8)
def heading_of(homework: Homework) -> re.Pattern[str]:
    """Return the pattern of the heading of any question, present or from an earlier release."""
    ids = [question.id for question in homework.assignment.questions]
    for release in homework.releases:
        ids += release.questions
    return heading_pattern(unique(ids))


def cells_with_landmarks(work: Work, homework: Homework) -> list[Cell]:
    """Return the work's cells. If they are another tool's, they say what stands where."""
    original = homework.assignment.original
    if original is None or work.is_script or questions_in(work.cells):
        return work.cells
    return with_landmarks(work.cells, most_like(work.cells, original.handouts))


def blank_handouts(homework: Homework) -> list[list[Cell]]:
    """Return the cells of each handout that was given out, another tool's included."""
    handouts = [release.cells for release in homework.releases]
    original = homework.assignment.original
    if original:
        handouts += map(handout_cells, original.handouts)
    return handouts


@functools.lru_cache(maxsize=8)
def given_lines(homework: Homework) -> dict[str, set[str]]:
    """Return, by written question, each line that any handout has had under its heading."""
    given = {question.id: set[str]() for question in homework.of_kind("written")}
    for id, text in _given_texts(homework):
        if id in given:
            given[id].update(line.strip() for line in text.splitlines())
    return given


def _given_texts(homework: Homework) -> Iterator[tuple[str, str]]:
    """Yield each question's id with its wording: today's, the kit's own, and each release's."""
    for question in homework.questions:
        yield question.id, question.prompt
    if homework.name in built_in_names():
        for question in built_in(homework.name).questions:
            yield question.id, question.prompt
    for cells in blank_handouts(homework):
        for id, cell in sections(cells, heading_of(homework)):
            yield id, cell["source"]


def _script_cells(source: str) -> Iterator[Cell]:
    """Yield the cells that a script had when it was a notebook.

    Jupytext saves Markdown as comments, as does Databricks, and Colab as strings.
    """
    source = re.sub(r"(?m)^# MAGIC( %md(-sandbox)?\b)?", "#", source)
    for index, part in enumerate(re.split(r'(?ms)^r?"""(.*?)"""[ \t]*$', source)):
        is_a_string = index % 2 == 1
        if is_a_string:
            yield {"cell_type": "markdown", "source": part}
        else:
            yield from _comments_and_code(part)


def _comments_and_code(source: str) -> Iterator[Cell]:
    """Yield a Markdown cell for each run of comments, and a code cell for each run between them."""
    runs = itertools.groupby(source.splitlines(), key=lambda line: line.startswith("#"))
    for is_comment, lines in runs:
        kept = [re.sub(r"^# ?", "", line) for line in lines if not CELL_SIGN.match(line)]
        cell_type = "markdown" if is_comment else "code"
        yield {"cell_type": cell_type, "source": "\n".join(kept)}


def _cells(work: Work, homework: Homework) -> Iterator[Cell]:
    """Yield the work's cells, with prose as Markdown, and without the kit's own feedback."""
    heading = heading_of(homework)
    cells = _script_cells(work.all_code) if work.is_script else cells_with_landmarks(work, homework)
    for cell in cells:
        if MARKDOWN_MAGIC.match(cell["source"]):
            text = MARKDOWN_MAGIC.sub("", cell["source"])
            cell = {**cell, "cell_type": "markdown", "source": text, "outputs": []}
        source = cell["source"].lstrip()
        if source.startswith("##") and heading.match(source):  # whatever its cell has become
            yield {**cell, "cell_type": "markdown", "outputs": []}
        elif not source.startswith(FEEDBACK):
            yield cell


def _headings(work: Work, homework: Homework) -> set[str]:
    heading = heading_of(homework)
    ids = set()
    for cell in _cells(work, homework):
        if cell.get("cell_type") != "code" and "#" in cell["source"]:  # pictures have none
            ids.update(heading.findall(cell["source"]))
        if cell.get(OPENS):
            ids.add(cell[OPENS])
    return ids


def lost_headings(work: Work, homework: Homework) -> list[str]:
    """Return the written questions that cannot be found in a notebook that began as the handout."""
    found = _headings(work, homework)
    if not found and not homework.assignment.original:
        return []
    return [question.id for question in homework.of_kind("written") if question.id not in found]


def not_handed_out(work: Work, homework: Homework) -> list[str]:
    """Return the questions that were set after the release that this notebook is most like."""
    found = _headings(work, homework)
    original = homework.assignment.original
    if found and original and not questions_in(work.cells):
        # The other tool may have handed out a version of the master that was never imported.
        places = places_of(homework.placed, cells_with_landmarks(work, homework), spans={})
        lacking = [id for id, place in places.items() if place == END]
        had = {known.may_open for known in most_like(work.cells, original.handouts)}
        lacking += [
            question.id for question in homework.of_kind("written") if question.id not in had
        ]
        return [id for id in lacking if id not in found]
    if not found or not homework.releases:
        return []
    newest_first = [set(release.questions) for release in reversed(homework.releases)]
    most_alike = min(newest_first, key=lambda ids: len(ids ^ found))
    seen = most_alike | found
    return [question.id for question in homework.questions if question.id not in seen]


def written_answers(work: Work, homework: Homework) -> dict[str, list[Cell]]:
    """Return, by question, the cells from its heading to the next. Blank answers are left out."""
    heading = heading_of(homework)
    return answers_in(_cells(work, homework), heading, given_lines(homework))


def last_cells(work: Work, homework: Homework) -> dict[str, int]:
    """Return the number of the last cell under each question's heading."""
    ends = {}
    for id, piece in sections(cells_with_landmarks(work, homework), heading_of(homework)):
        if piece["source"].strip() or piece["follows_heading"]:
            ends[id] = piece["number"]
    return ends


def answer_digest(cells: list[Cell]) -> str:
    """Return a name for what was written and pasted. Running a cell again does not change it."""
    return digest_of(f"{cell['own_words']}{cell.get('attachments') or ''}" for cell in cells)
