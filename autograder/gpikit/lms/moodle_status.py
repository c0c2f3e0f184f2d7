"""The column Status of Moodle's worksheet, which is Moodle's own verdict on lateness.

It is a list of translated phrases with " - " between them. Their shapes are the same in every
language: a draft has a remark in brackets, lateness is a length of time, an extension is a date.
"""

import functools
import re
from datetime import datetime, timedelta
from typing import NamedTuple

from .dates import YEAR, duration_in, moment_in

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


class Timeliness(NamedTuple):
    """What a status says of a submission and its deadline."""

    is_submitted: bool = False  # False too where the words are not known
    is_draft: bool = False
    is_reopened: bool = False
    is_late: bool = False  # or overdue, if nothing was handed in
    late_by: tuple[timedelta, timedelta] | None = None  # the least and the most
    extension: datetime | None = None  # on the worksheet's clock


@functools.cache
def timeliness_in(status: str) -> Timeliness:
    """Return what a cell of that column says."""
    state, *remarks = (phrase.strip() for phrase in status.split(" - "))
    verdict = Timeliness(
        is_submitted=state.casefold() in SUBMITTED,
        is_draft=bool(BRACKETS.search(state)),
        is_reopened=state.casefold() in REOPENED,
    )
    for place, remark in enumerate(remarks):
        if YEAR.search(remark):
            # An extension comes last, and some languages have " - " within a date.
            moment = moment_in(" ".join(remarks[place:]))
            return verdict._replace(extension=datetime.fromisoformat(moment) if moment else None)
        if re.search(r"\d", remark):
            verdict = verdict._replace(is_late=True, late_by=duration_in(remark))
    return verdict


def looks_like_one(text: str) -> bool:
    """Return whether a cell of a column with an unknown title is surely a status."""
    verdict = timeliness_in(text)
    return verdict.is_submitted or verdict.late_by is not None or verdict.extension is not None
