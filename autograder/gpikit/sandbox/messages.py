"""What the judge may ask of a worker. Each request is answered by one `Outcome`."""

import pickle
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


class Supply(NamedTuple):
    """Keep these, which the notebook gets when it loads its problem."""

    variables: dict[str, Any]


class Parse(NamedTuple):
    """Parse a cell, and reply with the first line of each of its statements."""

    cell: int
    source: str


class Run(NamedTuple):
    """Run one statement of a cell that has been parsed."""

    cell: int
    statement: int


class Unshadow(NamedTuple):
    """Restore these functions where a later cell reused the name, as in `advantages = Q - V`."""

    functions: Sequence[str]


class Call(NamedTuple):
    """Call a function, or read a variable, and reply with what came of it."""

    name: str
    arguments: list[Any] | None  # None reads a variable
    call: str = ""  # see `Case`


# One of the student's own definitions, perhaps edited: its module, and its source.
Define = tuple[str, str]


class Probe(NamedTuple):
    """A call that is stopped after so many steps, once these definitions have been made."""

    definitions: Sequence[Define]
    name: str
    arguments: list[Any]
    call: str
    fuel: int  # 0 for no limit
    lists_functions: bool = False  # the reply's value is then the names of those that it entered


class Borrow(NamedTuple):
    """From now on, calls of this function go to the lender. See `child.stand_in`."""

    name: str
    parameters: list[str]
    takes_any_number: bool  # of arguments
    arrays: list[int]  # the places of the parameters that are arrays
    container: str
    usual: bytes  # as `wire` encodes it, since a worker cannot unpickle the kit's classes
    may_return_an_argument: bool  # it is tried by `call`, so its habits were not seen
    members: dict[str, str] | None  # of a class, each with its kind
    constants: dict[str, Any]  # of a class
    given: Sequence[str]  # the modules that were handed out


class Lend(NamedTuple):
    """Answer another worker's calls of these functions, and of no others, until killed."""

    source: str
    functions: list[str]
    given: Sequence[str]


class Rehearse(NamedTuple):
    """Run a cell of the staff's solution, and then keep what these names stand for, to be lent."""

    source: str
    names: Sequence[str]
    given: Sequence[str]


class Take(NamedTuple):
    """Give these names what they stood for in the lender's rehearsal, where that can be lent."""

    names: Sequence[str]
    given: Sequence[str]


class Examine(NamedTuple):
    """Run this test on the other worker. Without a `function`, only import what the test needs."""

    source: str
    function: str = ""
    seed: int | None = None
    given: Sequence[str] = ()


class Sit(NamedTuple):
    """Do what the examiner asks until its test is over. The last three are as in a `Probe`."""

    name: str  # of the question's function or class, if it has one
    given: Sequence[str]
    own_test: tuple[str, str, int | None] | None = None  # to run here: as in `Examine`
    definitions: Sequence[Define] = ()
    fuel: int = 0
    lists_functions: bool = False


Loading = Begin | Supply | Parse | Run | Unshadow
Lending = Borrow | Lend | Rehearse | Take
Request = Loading | Lending | Call | Probe | Examine | Sit
_BY_NAME = {kind.__name__: kind for kind in get_args(Request)}


def encode(series: Iterable[Request]) -> bytes:
    """Return the message that holds these requests.

    Pickle serves in this direction, as a worker has nothing to fear from the judge.
    """
    tagged = [(type(request).__name__, *request) for request in series]
    data = pickle.dumps(tagged, protocol=5)
    return wire.HEAD.pack(len(data), 0) + data


def decode(data: bytes) -> list[Request]:
    """Return the requests in a message of the judge's."""
    tagged = pickle.loads(data[wire.HEAD.size :])
    return [_BY_NAME[kind](*fields) for kind, *fields in tagged]


def ends_series(request: Request, outcome: Outcome) -> bool:
    """Return whether the worker drops the rest of the series after this reply."""
    if isinstance(request, Call) and request.arguments is not None:
        return outcome.ends_series
    return outcome.stopped
