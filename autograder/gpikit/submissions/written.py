"""A submission's written answers, read against the handouts that the course has given out."""

import functools
import itertools
import re
from collections.abc import Iterator

from gpikit_assignments.coursekit.written import Cell, answers_in, heading_pattern, sections

from ..course.homework import Homework
from ..course.loading import built_in, built_in_names
from .notebook import Work, digest_of

FEEDBACK = "<!-- feedback -->"  # begins each cell that the kit adds to a notebook that it returns
CELL_SIGN = re.compile(r"# (%%|%python|In\[|COMMAND -+$|DBTITLE \d|Databricks notebook source)")
MARKDOWN_MAGIC = re.compile(r"\A\s*(%md|%%markdown)\b[ \t]*\n?")


@functools.lru_cache(maxsize=8)
def heading_of(homework: Homework) -> re.Pattern[str]:
    earlier = (id for release in homework.releases for id in release.questions)
    return heading_pattern(
        dict.fromkeys([*(q.id for q in homework.assignment.questions), *earlier])
    )


@functools.lru_cache(maxsize=8)
def given_lines(homework: Homework) -> dict[str, set[str]]:
    """By written question, each line that any handout has had under its heading."""
    kits = built_in(homework.name).questions if homework.name in built_in_names() else ()
    texts = [(question.id, question.prompt) for question in (*homework.questions, *kits)]
    for release in homework.releases:
        texts += [
            (id, cell["source"]) for id, cell in sections(release.cells, heading_of(homework))
        ]
    given = {question.id: set[str]() for question in homework.of_kind("written")}
    for id, text in texts:
        given.get(id, set()).update(line.strip() for line in text.splitlines())
    return given


def _script_cells(source: str) -> Iterator[Cell]:
    """Jupytext saves Markdown as comments, as does Databricks, and Colab as strings."""
    source = re.sub(r"(?m)^# MAGIC( %md(-sandbox)?\b)?", "#", source)
    for index, part in enumerate(re.split(r'(?ms)^r?"""(.*?)"""[ \t]*$', source)):
        if index % 2:
            yield {"cell_type": "markdown", "source": part}
            continue
        for is_comment, lines in itertools.groupby(part.splitlines(), lambda line: line[:1] == "#"):
            kept = [re.sub(r"^# ?", "", line) for line in lines if not CELL_SIGN.match(line)]
            yield {"cell_type": "markdown" if is_comment else "code", "source": "\n".join(kept)}


def _cells(work: Work, heading: re.Pattern[str]) -> Iterator[Cell]:
    for cell in _script_cells(work.all_code) if work.is_script else work.cells:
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
    prose = (cell for cell in _cells(work, heading) if cell.get("cell_type") != "code")
    return {id for cell in prose for id in heading.findall(cell["source"])}


def lost_headings(work: Work, homework: Homework) -> list[str]:
    """The written questions that cannot be found in a notebook that began as the handout."""
    found = _headings(work, homework)
    return [q.id for q in homework.of_kind("written") if found and q.id not in found]


def not_handed_out(work: Work, homework: Homework) -> list[str]:
    """The questions that were set after the release that this notebook is most like."""
    found, releases = _headings(work, homework), [set(r.questions) for r in homework.releases]
    if not found or not releases:
        return []
    own = min(reversed(releases), key=lambda ids: len(ids ^ found))
    return [question.id for question in homework.questions if question.id not in own | found]


def written_answers(work: Work, homework: Homework) -> dict[str, list[Cell]]:
    """By question, the cells from its heading to the next. Blank answers are left out."""
    heading = heading_of(homework)
    return answers_in(_cells(work, heading), heading, given_lines(homework))


def last_cells(work: Work, homework: Homework) -> dict[str, int]:
    """Return the number of the last cell under each question's heading."""
    ends = {}
    for id, piece in sections(work.cells, heading_of(homework)):
        if piece["source"].strip() or piece["follows_heading"]:
            ends[id] = piece["number"]
    return ends


def answer_digest(cells: list[Cell]) -> str:
    """Of what was written and pasted. Running a cell again does not change an answer."""
    return digest_of(f"{cell['own_words']}{cell.get('attachments') or ''}" for cell in cells)
