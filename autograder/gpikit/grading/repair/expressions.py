"""What new expressions are written with: source text, the names in scope, and a rank."""

import ast
import itertools
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

NP = "__import__('numpy')"  # whatever the student calls it
TINY = "1e-9"
TOLERANCES = ("1e-9", "1e-8", "1e-7", "1e-6", "1e-12")
REFUSE = "raise ValueError"
MOST_SWAPPED = 9  # items at the start of a list, among which two may change places


class Rank(IntEnum):
    """The order of trying. Of two patches that pass, the likelier is more often at the fault."""

    LIKELY = 0
    POSSIBLE = 1
    RENAMING = 2
    FAR_FETCHED = 3


class Scope(NamedTuple):
    """What a definition already has, and a patch may use. All of it is source text."""

    parameters: Sequence[str]
    names: Sequence[str]  # the parameters, and then the variables
    elements: Sequence[str]  # of arrays, that are assigned to, such as `Q[s, a]`
    tests: Sequence[str]  # its comparisons

    @property
    def variables(self) -> Sequence[str]:
        """Return the names that follow the parameters."""
        return self.names[len(self.parameters) :]


Texts = Iterator[str]
Ranked = Iterator[tuple[Rank, str]]


def ranked(rank: Rank, texts: Iterable[str]) -> Ranked:
    """Yield each of the texts with this rank."""
    for new in texts:
        yield rank, new


def text(node: ast.AST) -> str:
    """Return a node's source in brackets, so that it can stand anywhere."""
    return f"({ast.unparse(node)})"


def called(call: ast.Call) -> str:
    """Return the last name of what is called, such as "max" for `np.max(x)`, if it has one."""
    match call.func:
        case ast.Attribute(_, name) | ast.Name(name):
            return name
    return ""


def operand_of(call: ast.Call) -> ast.expr:
    """Return the `x` of `f(x)` or of `x.f()`. A call with neither form is returned itself."""
    if call.args:
        return call.args[0]
    return getattr(call.func, "value", call)


def swaps(items: Sequence[str]) -> Iterator[list[str]]:
    """Yield the items again and again, each time with another two of them swapped."""
    count = min(len(items), MOST_SWAPPED)
    for i, j in itertools.combinations(range(count), 2):
        swapped = list(items)
        swapped[i], swapped[j] = items[j], items[i]
        yield swapped
