"""What the judge may ask of a worker. Each request is answered by one `Outcome`."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, get_args

from gpikit_assignments.coursekit.outcome import Outcome

from . import wire
from .limits import Limits

# "user" is for a machine without Landlock, where root can become somebody else.
Mode = Literal["sandbox", "user", "none"]


class Setup(NamedTuple):
    """All that the fork server is told."""

    mode: Mode
    limits: Limits
    libraries: list[str]  # files and folders that may be read,
    hidden: list[str]  # except for these within them
    import_path: list[str]


class Begin(NamedTuple):
    """The scratch folder is filled: give up all rights. The limits allow for what it holds."""

    limits: Sequence[float]


class Parse(NamedTuple):
    """Returns the first line of each statement."""

    cell: int
    source: str


class Run(NamedTuple):
    cell: int
    statement: int


class Unshadow(NamedTuple):
    """`advantages = Q - V` in a later cell reuses a name. It is no new definition."""

    functions: Sequence[str]


class Call(NamedTuple):
    name: str
    arguments: list[Any] | None  # None reads a variable


class Define(NamedTuple):
    """One of the student's own definitions, perhaps edited, takes the place of the old one."""

    module: str
    source: str


class Probe(NamedTuple):
    """A call that is stopped after so many steps, once these definitions have been made."""

    definitions: Sequence[Define]
    name: str
    arguments: list[Any]
    fuel: int  # 0 for no limit


class Borrow(NamedTuple):
    """From now on, calls of this function go to the lender. See `child.stand_in`."""

    name: str
    parameters: list[str]
    container: str
    usual: Any


class Lend(NamedTuple):
    """Answer another worker's calls of these functions, and of no others, until killed."""

    source: str
    functions: list[str]


Request = Begin | Parse | Run | Unshadow | Call | Probe | Borrow | Lend
_BY_NAME = {kind.__name__: kind for kind in get_args(Request)}


def encode(series: Iterable[Request]) -> bytes:
    return wire.encode([[type(request).__name__, *request] for request in series])


def decode(data: bytes) -> list[Request]:
    return [_BY_NAME[kind](*fields) for kind, *fields in wire.decode(data, trusted=True)]


def ends_series(request: Request, outcome: Outcome) -> bool:
    """Whether the worker drops the rest of the series after this reply."""
    return (
        outcome.ends_series if isinstance(request, Call) and request.arguments else outcome.stopped
    )
