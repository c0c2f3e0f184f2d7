"""A marker's notes on passages of an answer. Each is a line of the comment that quotes one."""

import html
import itertools
import re

from .persons_words import as_html

NOTE = re.compile(r"On “(.+?)”: (.+)")  # as the marking page writes it
TAG = re.compile(r"(<[^>]*>)")


def with_notes(markup: str, comment: str) -> tuple[str, str]:
    """Return an answer's HTML with each note in its place, and the rest of the comment."""
    pieces = TAG.split(markup)  # texts, with the tags between them
    texts = [html.unescape(piece) for piece in pieces[::2]]
    notes = []
    rest = []
    for line in comment.split("\n"):
        note = NOTE.fullmatch(line)
        found = _only_place_of(note[1], "".join(texts)) if note else None
        if note and found:
            notes.append((*found, note[2]))
        else:
            rest.append(line)
    if not notes:
        return markup, comment

    start = 0
    for index, text in enumerate(texts):
        pieces[2 * index] = _marked(text, start, notes)
        start += len(text)
    return "".join(pieces), "\n".join(rest).strip()


def _only_place_of(passage: str, text: str) -> tuple[int, int] | None:
    """Return where a passage starts and ends, unless the text has it twice or it cuts a formula."""
    found = list(re.finditer(r"\s*".join(map(re.escape, passage.split())), text))
    if len(found) != 1:
        return None
    start, end = found[0].span()
    is_in_a_formula = text.count("$", 0, start) % 2 or text.count("$", 0, end) % 2
    return None if is_in_a_formula else (start, end)


def _marked(text: str, start: int, notes: list[tuple[int, int, str]]) -> str:
    """Return a piece of the answer's text as HTML. It begins at `start` within all of that text."""
    end = start + len(text)
    edges = {start, end}
    for first, last, _ in notes:
        edges.update(at for at in (first, last) if start < at < end)
    markup = ""
    for left, right in itertools.pairwise(sorted(edges)):
        words = html.escape(text[left - start : right - start])
        is_quoted = any(first <= left and right <= last for first, last, _ in notes)
        markup += f"<mark>{words}</mark>" if is_quoted and words.strip() else words
        for _, last, note in notes:
            if last == right:
                markup += f'<span class="note"><b>From the staff:</b> {as_html(note)}</span>'
    return markup
