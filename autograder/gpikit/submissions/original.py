"""Reading a notebook that began as another tool's handout, and so has none of our headings."""

import difflib
import functools
import re
from collections import Counter
from collections.abc import Sequence

from gpikit_assignments.coursekit.places import TESTED_BEFORE
from gpikit_assignments.coursekit.written import OPENS, Cell

from ..common.unique import unique
from ..course.assignments.imported import Handout, OriginalCell

# What Otter adds to the master's text, which differs with its version and its settings.
ADDED_BY_OTTER = re.compile(r"(?s)<!--.{0,2000}?-->|_Points:_ *[\d.]+")
BEGINNING_OF_A_QUESTION = "<!-- BEGIN QUESTION -->"
# Otter's comment, and the cells that it adds at the end.
END_OF_A_QUESTION = re.compile(
    r"\s*(<!-- END QUESTION -->|## Submission\s+Make sure you have run|---\s+To double-check your)"
)


def most_like(cells: Sequence[Cell], handouts: Sequence[Handout]) -> Handout:
    """Return the handout with which the notebook has most in common, and then the shortest."""
    if len(handouts) == 1:
        return handouts[0]
    ours = _signs([(_id_of(cell), cell["source"]) for cell in cells])

    def likeness(handout: Handout) -> tuple[int, int]:
        return len(ours & _signs_of_a_handout(handout)), -len(handout)

    return max(handouts, key=likeness)


@functools.lru_cache(maxsize=64)
def _signs_of_a_handout(handout: Handout) -> set[tuple[str, ...]]:
    return _signs([(known.id, known.source) for known in handout])


def _signs(cells: Sequence[tuple[str, str]]) -> set[tuple[str, ...]]:
    """Return what tells one handout from another, given each cell's id and its source.

    Two handouts may have the same cells in another order. So each cell also counts together with
    the text before it.
    """
    signs: set[tuple[str, ...]] = set()
    text_before = ""
    for id, source in cells:
        text = _bare(source)
        signs.add(("text", text))
        signs.add(("text after text", text, text_before))
        if id:
            signs.add(("id", id))
            signs.add(("id after text", id, text_before))
        text_before = text
    return signs


def with_landmarks(cells: Sequence[Cell], original: Sequence[OriginalCell]) -> list[Cell]:
    """Return the cells. Those that the handout had say what begins or is tested there."""
    marked = [dict(cell) for cell in cells]
    for cell in marked:
        if END_OF_A_QUESTION.match(cell["source"]):
            cell[OPENS] = ""

    counts = Counter(_bare(known.source) for known in original)
    opening: dict[str, Cell] = {}  # by question
    for cell, known in _matched(marked, original):
        # A placeholder that several questions have says nothing of which one this is.
        is_telling = counts[_bare(known.source)] == 1 or (known.id and known.id == _id_of(cell))
        if known.may_open and is_telling:
            opening.setdefault(known.may_open, cell)
        if known.tested_before:
            cell[TESTED_BEFORE] = known.tested_before
        if known.kind == "markdown" and _bare(cell["source"]) == _bare(known.source):
            cell["source"] = known.source
    for question, cell in (_by_otters_comments(cells, marked, original, opening) | opening).items():
        cell[OPENS] = question
    return marked


def _by_otters_comments(
    cells: Sequence[Cell],
    marked: list[Cell],
    original: Sequence[OriginalCell],
    opening: dict[str, Cell],
) -> dict[str, Cell]:
    """Return where the questions that a person marks begin, by the comment that Otter puts there.

    That finds one whose words have changed since, if there are as many comments as questions.
    """
    questions = unique(known.may_open for known in original if known.may_open)
    tested = {id for known in original for id in known.tested_before}
    manual = [id for id in questions if id not in tested]
    pairs = zip(cells, marked, strict=True)
    begins = [ours for cell, ours in pairs if BEGINNING_OF_A_QUESTION in cell["source"]]
    if len(begins) != len(manual):
        return {}
    found = dict(zip(manual, begins, strict=True))
    for id, cell in opening.items():
        if any(cell is begin and other != id for other, begin in found.items()):
            return {}  # the questions were in another order then
    return found


def _matched(
    cells: list[Cell], original: Sequence[OriginalCell]
) -> list[tuple[Cell, OriginalCell]]:
    """Return the cells that are the handout's, in its order, each with its counterpart there."""
    ids = {known.id for known in original if known.id}
    has_ids = any(_id_of(cell) in ids for cell in cells)
    theirs = [known.id if has_ids and known.id else _bare(known.source) for known in original]
    prompts = []
    for known in original:
        if known.may_open and known.kind == "markdown" and not (has_ids and known.id):
            prompts.append(_bare(known.source))

    ours = []
    for cell in cells:
        text = _bare(cell["source"])
        if _id_of(cell) in ids:
            ours.append(_id_of(cell))
        elif text in theirs:
            ours.append(text)
        else:
            # Some students type into the question's own cell.
            begun_with = [prompt for prompt in prompts if prompt and text.startswith(prompt)]
            ours.append(max(begun_with, key=len, default=text))

    pairs: list[tuple[Cell, OriginalCell]] = []
    matcher = difflib.SequenceMatcher(None, ours, theirs, autojunk=False)
    for here, there, length in matcher.get_matching_blocks():
        pairs += zip(cells[here : here + length], original[there : there + length], strict=True)
    return pairs


def _id_of(cell: Cell) -> str:
    match cell:
        case {"metadata": {"nbgrader": {"grade_id": str(id)}}}:
            return id
    return ""


def _bare(source: str) -> str:
    return "".join(ADDED_BY_OTTER.sub("", source).split())


def handout_cells(original: Sequence[OriginalCell]) -> list[Cell]:
    """Return the other tool's blank handout, with its landmarks."""
    cells = []
    for known in original:
        metadata = {"nbgrader": {"grade_id": known.id}}
        cells.append({"cell_type": known.kind, "source": known.source, "metadata": metadata})
    return with_landmarks(cells, original)
