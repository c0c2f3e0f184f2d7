"""The column Status of Moodle's worksheet, which is Moodle's own verdict on lateness.

It is a list of translated phrases with " - " between them. Their shapes are the same in every
language: a draft has a remark in brackets, lateness is a length of time, an extension is a date.
"""

import functools
import re
from datetime import datetime

from .dates import YEAR, duration_in, moment_in
from .people import Person
from .system import Progress

SUBMITTED = {
    "submitted for grading",
    "zur bewertung abgegeben",
    "remis pour évaluation",
    "enviado para calificar",
    "consegnato per la valutazione",
    "submetido para avaliação",
}
REOPENED = {"reopened", "reabierto", "reaberta", "riaperto"}
BRACKETS = re.compile(r"[(\uff08].+[)\uff09]")


@functools.cache
def progress_of(row: Person) -> Progress:
    """Return what a worksheet's row says of its student's submission."""
    return _in_status(row.status)._replace(changed=_moment(row.handed_in), due=_moment(row.due))


def _moment(text: str) -> datetime | None:
    found = moment_in(text)
    return datetime.fromisoformat(found) if found else None


@functools.cache
def _in_status(status: str) -> Progress:
    """Return what a cell of that column says."""
    state, *remarks = (phrase.strip() for phrase in status.split(" - "))
    verdict = Progress(
        is_submitted=state.casefold() in SUBMITTED,
        is_draft=bool(BRACKETS.search(state)),
        is_reopened=state.casefold() in REOPENED,
    )
    for place, remark in enumerate(remarks):
        if YEAR.search(remark):
            # An extension comes last, and some languages have " - " within a date.
            return verdict._replace(extension=_moment(" ".join(remarks[place:])))
        if re.search(r"\d", remark):
            verdict = verdict._replace(is_late=True, late_by=duration_in(remark))
    return verdict


def looks_like_one(text: str) -> bool:
    """Return whether a cell of a column with an unknown title is surely a status."""
    verdict = _in_status(text)
    return verdict.is_submitted or verdict.late_by is not None or verdict.extension is not None
