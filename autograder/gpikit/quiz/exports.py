"""The banks as Moodle XML, and as the QTI 1.2 package that Canvas imports."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..common.files import harmless, zipped
from ..common.markup import formulas, rendered
from ..common.names import name_of
from ..common.pages import filled
from ..questions.quiz_items import printed
from .banks import Banked
from .exercise import OUT_OF, TOLERANCE, Exercise, Value

# Moodle scores a decimal comma, a fraction and a typographic minus as 0.
HOW_TO_TYPE = "<p>Type one number, to two decimals, with a point and a plain hyphen: -1.25.</p>"
CELL = 'style="border: 1px solid #999; padding: 2px 10px"'


class Response(NamedTuple):
    """An answer that a system is told of."""

    value: Value
    percent: int
    feedback: str

    @property
    def typed(self) -> str:
        return self.value if isinstance(self.value, str) else f"{self.value:.2f}"


def moodle_xml(title: str, category: str, banks: Sequence[Sequence[Banked]]) -> bytes:
    """Return the file for Moodle's question bank, with a category for each topic."""
    return _xml("moodle.xml", title=title, category=category, banks=banks, tolerance=TOLERANCE)


def canvas_zip(title: str, banks: Sequence[Sequence[Banked]]) -> bytes:
    """Return a quiz for Canvas, with a group for each topic from which one question is picked."""
    # Canvas takes the same identifier for the same quiz, so a make-up needs another.
    id = "g" + name_of(title, [entry.exercise.text for bank in banks for entry in bank])
    about = {"id": id, "title": title, "banks": banks, "tolerance": TOLERANCE}
    return zipped(
        {
            "imsmanifest.xml": _xml("canvas_manifest.xml", **about),
            f"{id}/{id}.xml": _xml("canvas_questions.xml", **about),
            f"{id}/assessment_meta.xml": _xml("canvas_settings.xml", **about),
        }
    )


def _xml(template: str, **values: object) -> bytes:
    text = filled(
        template,
        **values,
        out_of=OUT_OF,
        as_html=as_html,
        how_to_type=HOW_TO_TYPE,
        responses=responses,
        review=review,
    )
    return harmless(text).encode()  # XML has no place for control characters


def responses(exercise: Exercise, listed: Sequence[Value] = ()) -> list[Response]:
    """Return the `listed` answers, or else all known ones, with their credit and feedback."""
    known = {exercise.right: Response(exercise.right, 100, "<p>Right.</p>")}
    for wrong in exercise.wrong:
        percent = 100 * wrong.marks // OUT_OF
        known[wrong.value] = Response(wrong.value, percent, as_html(wrong.hint))
    found = []
    for value in listed or known:
        found.append(known.get(value, Response(value, 0, "")))
    return found


def review(entry: Banked) -> str:
    """Return what Canvas shows after any answer. It has no comment for a wrong typed number."""
    exercise = entry.exercise
    markup = as_html(exercise.working, exercise.pictures)
    if not entry.options:
        for wrong in exercise.wrong:
            markup += as_html(f"If you answered {printed(wrong.value)}: {wrong.hint}")
    return markup


def as_html(text: Value, pictures: Mapping[str, str] = {}) -> str:
    r"""Return Markdown as HTML for an LMS, which typesets only \( \) and styles no tables."""
    markdown = printed(text)
    markup = rendered(markdown, pictures.__getitem__)
    for formula in sorted(set(formulas(markdown)), key=len, reverse=True):
        if formula.startswith("$") and not formula.startswith("$$"):
            markup = markup.replace(_escaped(formula), rf"\({_escaped(formula[1:-1])}\)")
    markup = markup.replace("<table>", '<table style="border-collapse: collapse; margin: 8px 0">')
    return re.sub(r"<(td|th)>", rf"<\1 {CELL}>", markup).strip()


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
