"""A student's code as it is printed on a paper, and changes to it that look like their own."""

import ast
import contextlib
import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..common.code_names import parsed
from ..grading.repair.definitions import Definition
from ..grading.repair.expressions import NP, Rank
from ..grading.repair.patches import Patch, Patcher

MOST_CHANGED, MOST_DROPPED = 2, 4  # tokens, as when two are swapped, or `, axis=1` is left out
NEEDLESS_BRACKETS = re.compile(r"(?<![\w)\]])\(\w+\)")
Tokens = list[tokenize.TokenInfo]


@dataclass(frozen=True)
class Printed:
    """A definition without its comments and its docstrings, which could give a fault away."""

    definition: Definition
    original_lines: tuple[int, ...]  # where each of its lines stands in the cell or the file

    @property
    def lines(self) -> list[str]:
        return self.definition.source.split("\n")

    def with_source(self, source: str) -> "Printed":
        """Return it with other code, of as many lines."""
        return replace(self, definition=replace(self.definition, source=source))


Code = list[Printed]  # a function's helpers, and then the function


def lines_of(code: Code) -> list[str]:
    """Return all its lines, as they are printed."""
    return [line for each in code for line in each.lines]


def replaced(code: Code, holder: Printed, source: str) -> Code:
    """Return the code with another source for one of its definitions."""
    return [each.with_source(source) if each is holder else each for each in code]


class Plant(NamedTuple):
    line: int  # within the definition, from 1
    source: str


def printed_form(definition: Definition) -> Printed:
    """Return a definition as it is printed."""
    lines = definition.source.split("\n")
    for token in _tokens(definition.source):
        if token.type == tokenize.COMMENT:
            number, column = token.start
            lines[number - 1] = lines[number - 1][:column]
    for docstring in _docstrings(definition.tree):
        for number in range(docstring.lineno, (docstring.end_lineno or 0) + 1):
            lines[number - 1] = ""
    kept, places = [], []
    for place, line in enumerate(lines, start=definition.first_line):
        if line.strip():
            kept.append(line.rstrip())
            places.append(place)
    return Printed(replace(definition, source="\n".join(kept)), tuple(places))


def _docstrings(tree: ast.stmt) -> Iterator[ast.stmt]:
    """Yield the docstrings that have their lines to themselves."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
            first, *rest = node.body
            if rest and node.lineno < first.lineno and (first.end_lineno or 0) < rest[0].lineno:
                yield first


def likely_patches(definition: Definition) -> list[Patch]:
    """Return the patches that a hand could make by a slip."""
    patches = []
    for patch in Patcher(definition.source, definition.tree).patches():
        if (
            patch.rank <= Rank.POSSIBLE
            and len(patch.splices) == 1
            and NP not in patch.splices[0][2]
        ):
            patches.append(patch)
    return patches


def in_their_own_hand(source: str, patch: Patch) -> Plant | None:
    """Return the patch with the student's spacing, if it only swaps or drops tokens in one line.

    A patch comes in brackets and with spacing of its own, by which its line could be spotted.
    """
    start, end, new = patch.splices[0]
    data = source.encode()  # a patch counts in bytes
    before, old, after = data[:start].decode(), data[start:end].decode(), data[end:].decode()
    patched, replacement = parsed(patch.applied(source)), parsed(new)
    if not patched or not replacement or "\n" in old:
        return None
    changed = before + _retyped(old, ast.unparse(replacement[0])) + after
    meaning = _meaning_of(parsed(changed))
    if meaning != _meaning_of(patched) or meaning == _meaning_of(parsed(source)):
        return None
    if len(NEEDLESS_BRACKETS.findall(changed)) > len(NEEDLESS_BRACKETS.findall(source)):
        return None
    if changed.count("empty") > source.count("empty"):
        return None  # nobody can work out what np.empty holds
    return Plant(before.count("\n") + 1, changed)


def _meaning_of(statements: list[ast.stmt]) -> str:
    """Return text that is the same for code which differs only in spacing and brackets."""
    return ast.dump(ast.Module(statements, []))


def _retyped(old: str, new: str) -> str:
    """Return `old` with the tokens of `new`. It is unchanged if no hand could slip like that."""
    ours = [token for token in _tokens(old) if token.string.strip()]
    theirs = [token for token in _tokens(new) if token.string.strip()]
    if len(ours) == len(theirs):
        return _with_other_tokens(old, ours, theirs)
    if 0 < len(ours) - len(theirs) <= MOST_DROPPED:
        return _with_fewer_tokens(old, ours, theirs)
    return old


def _with_other_tokens(old: str, ours: Tokens, theirs: Tokens) -> str:
    pairs = zip(ours, theirs, strict=True)
    changes = [(own, other) for own, other in pairs if _spelling(own.string) != other.string]
    if len(changes) > MOST_CHANGED or any(own.type != other.type for own, other in changes):
        return old
    for own, other in reversed(changes):
        old = old[: own.start[1]] + other.string + old[own.end[1] :]
    return old


def _with_fewer_tokens(old: str, ours: Tokens, theirs: Tokens) -> str:
    dropped = len(ours) - len(theirs)
    texts, wanted = [_spelling(token.string) for token in ours], [t.string for t in theirs]
    for first in range(len(theirs) + 1):
        if texts[:first] + texts[first + dropped :] == wanted:
            before = old[: ours[first].start[1]]
            if first == len(theirs):
                return before.rstrip()
            return before + old[ours[first + dropped].start[1] :]
    return old


def _spelling(token: str) -> str:
    """Return a token as Python itself would write it, such as 1e-09 for 1e-9."""
    with contextlib.suppress(ValueError, SyntaxError):
        return repr(ast.literal_eval(token))
    return token


def _tokens(source: str) -> Tokens:
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        return list(tokenize.generate_tokens(io.StringIO(source).readline))
    return []
