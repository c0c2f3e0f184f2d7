"""Which of the marks that people have given to one answer stands."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..common.pages import shown
from .facts import Mark


class Given(NamedTuple):
    id: int
    mark: Mark
    who: str
    at: str

    def __str__(self) -> str:
        value = "erased" if self.mark.erases else shown(self.mark.mark) or "a comment"
        return f"{value} from {self.who} in {self.mark.sheet}"


class Entry(NamedTuple):
    """What people have made of one student's answer."""

    mark: float | None = None
    comment: str = ""
    items: Sequence[int] = ()
    waits: str = ""  # why a person must look again
    heads: Sequence[Given] = ()  # the marks that it rests on
    newest: int = 0  # of all marks on the question


def heads_of(marks: Sequence[Given]) -> list[Given]:
    replaced = {id for given in marks for id in given.mark.replaces}
    return [given for given in marks if given.id not in replaced]


def entry_of(marks: Sequence[Given], on: Collection[str], points: float | None = None) -> Entry:
    """`on` holds the digests of the answer that counts now."""
    if not marks:
        return Entry()
    heads = heads_of(marks)
    fresh = [given for given in heads if given.mark.on in on]
    # Only a mark on the new answer settles it. A comment does not.
    settled = any(given.mark.mark is not None or given.mark.erases for given in fresh)
    stale = [g for g in heads if not settled and g not in fresh and g.mark.mark is not None][-1:]
    used = [*stale, *fresh] or [given for given in heads if given.mark.comment][-1:]
    scored = [given for given in used if given.mark.mark is not None or given.mark.erases]
    comment = " ".join(dict.fromkeys(filter(None, (given.mark.comment for given in used))))
    if not scored:
        return Entry(None, comment, heads=used, newest=marks[-1].id)
    first, waits = scored[0].mark, ""
    if len({given.mark.mark for given in scored}) > 1:
        waits = f"the marks conflict: {', and '.join(map(str, scored))}"
    elif stale:
        waits = f"the work has changed since it got {stale[0]}"
    elif first.mark is not None and points is not None and first.out_of != points:
        waits = f"it got {scored[0]} when it was out of {shown(first.out_of)}"
    return Entry(first.mark, comment, first.items, waits, used, marks[-1].id)
