"""Writing lesson.md, and the record of the handout that the other tool made."""

import re
from collections.abc import Collection, Mapping, Sequence

from ..course.assignments.imported import OriginalCell
from .flow import Step
from .master import Master, Piece, Question, Role
from .question_files import prompt_pieces

JINJA = re.compile(r"<[<%#]")


def lesson_file(
    master: Master, title: str, tested: Collection[Question], left: Mapping[Piece, Sequence[Step]]
) -> str:
    """Return lesson.md. `left` has the steps of test cells that later cells rely on."""
    blocks: list[str] = []
    for piece in master.pieces:
        if piece.question is None:
            blocks += _given(piece)
        elif piece is master.pieces_of(piece.question)[0]:
            blocks += _question(master, piece.question, piece.question in tested, left)

    first = master.pieces[0]
    has_a_title = first.role is Role.TEXT and not first.question and blocks[0].startswith("# ")
    if not has_a_title:
        blocks.insert(0, f"# {title}")
    # The kit's own cells come before any other code, and after the opening text.
    opening = [block.startswith(("```", "<<", "<%")) for block in blocks].index(True)
    blocks.insert(min(opening, 1 if not has_a_title else 2) or 1, "<< parts.setup() >>")
    return "\n\n".join(blocks) + "\n"


def _given(piece: Piece) -> list[str]:
    if not piece.source.strip():
        return []
    return [_code_cell(piece.source) if piece.role is Role.CODE else _prose(piece.source)]


def _prose(markdown: str) -> str:
    """Return Markdown whose blocks of code do not become cells."""
    text = re.sub(r"(?m)^```(?=[^`]*$)", "~~~", markdown.strip())
    return _as_it_stands(text)


def _code_cell(code: str) -> str:
    text = _as_it_stands(code.strip("\n"))
    if not JINJA.search(code):
        text = re.sub(r"(?m)^```", '<< verbatim("```") >>', text)
    return f"```python\n{text}\n```"


def _as_it_stands(text: str) -> str:
    return f"<% raw %>{text}<% endraw %>" if JINJA.search(text) else text


def _question(
    master: Master, question: Question, is_tested: bool, left: Mapping[Piece, Sequence[Step]]
) -> list[str]:
    id = question.id
    pieces = master.pieces_of(question)[len(prompt_pieces(master, question)) :]
    answers = master.pieces_of(question, Role.ANSWER)
    blocks = [_part("prompt", id)]
    for piece in pieces:
        if piece.role is Role.ANSWER:
            blocks.append(_part("stub", id, answers.index(piece) + 1 if len(answers) > 1 else 0))
        elif piece.role in (Role.TEXT, Role.CODE):
            blocks += _given(piece)
        elif piece in left and not all(each.role is Role.TEST for each in _from(pieces, piece)):
            blocks.append(_cell_of(left[piece]))

    has_words = any(piece.source.strip() for piece in master.pieces_of(question, Role.REPLY))
    if is_tested:
        blocks += [] if answers else [_part("stub", id)]
        blocks.append(_part("check", id))
    elif has_words or not answers:
        blocks.append(_part("reply", id))
    if len(blocks) == 1 + len(answers) + (is_tested or has_words or not answers):
        blocks = [_part("question", id)]

    for piece in pieces:
        if piece in left and all(each.role is Role.TEST for each in _from(pieces, piece)):
            blocks.append(_cell_of(left[piece]))
    return blocks


def _from(pieces: list[Piece], first: Piece) -> list[Piece]:
    return pieces[pieces.index(first) :]


def _cell_of(steps: Sequence[Step]) -> str:
    return _code_cell("\n".join(step.source for step in steps))


def _part(part: str, id: str, cell: int = 0) -> str:
    arguments = f'"{id}", cell={cell}' if cell else f'"{id}"'
    return f"<< parts.{part}({arguments}) >>"


def original_cells(master: Master) -> tuple[OriginalCell, ...]:
    """Return the other tool's handout, with where each question begins and is tested."""
    cells = []
    for piece in master.pieces:
        if piece.handed_out is None:
            continue
        may_open = ""
        tested_before = []
        if piece.question:
            own = master.pieces_of(piece.question)
            earlier = own[: own.index(piece)]
            if not any(each.role in (Role.ANSWER, Role.REPLY, Role.TEST) for each in earlier):
                may_open = piece.question.id
            # The first of the tests that end the question, with no other code among them.
            has_no_code_after = all(
                each.role in (Role.TEST, Role.TEXT) for each in _from(own, piece)
            )
            if piece.role is Role.TEST and has_no_code_after:
                tested_before.append(piece.question.id)
        kind = "markdown" if piece.role in (Role.TEXT, Role.REPLY) else "code"
        cells.append(OriginalCell(kind, piece.handed_out, piece.id, may_open, tuple(tested_before)))
    return _with_each_test_once(cells)


def _with_each_test_once(cells: list[OriginalCell]) -> tuple[OriginalCell, ...]:
    seen: set[str] = set()
    kept = []
    for cell in cells:
        new = tuple(id for id in cell.tested_before if id not in seen)
        seen.update(new)
        kept.append(OriginalCell(cell.kind, cell.source, cell.id, cell.may_open, new))
    return tuple(kept)
