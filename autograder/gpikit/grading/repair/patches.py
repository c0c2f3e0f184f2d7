"""Every small patch of one definition, as splices into its text."""

import ast
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...common.code_names import names_in
from ...common.unique import unique
from .alternatives import alternatives, conditions
from .expressions import NP, REFUSE, Rank, Ranked, swaps, text
from .trees import is_talk, nodes_that_matter, parameters_of, scope_of, without_talk

Splice = tuple[int, int, str]  # from a byte, to a byte, the new text
Compound = ast.For | ast.While | ast.If
MOST_PATCHES = 40_000  # a model answer has a few thousand
LIBRARIES = ("np", "numpy", "math")


class Patch(NamedTuple):
    """One change to a definition that the repair search may try."""

    rank: Rank
    line: int  # within the definition, from 1
    splices: Sequence[Splice]
    mends_a_slip: bool = False  # it changes one expression or operator, and brings no tolerance

    def applied(self, source: str) -> str:
        """Return the source with this patch made."""
        data = source.encode(errors="replace")
        # The last splice goes first, so that the places of the others stay true.
        for start, end, new in sorted(self.splices, reverse=True):
            data = data[:start] + new.encode(errors="replace") + data[end:]
        return data.decode(errors="replace")


class Patcher:
    """Makes the patches of one definition. Places are in bytes, as those of `ast` are."""

    def __init__(self, source: str, tree: ast.stmt, functions: Mapping[str, Sequence[str]] = {}):
        """`functions` are those that the definition might have called, with their parameters."""
        self.data = source.encode(errors="replace")
        self.tree = tree
        self.functions = functions
        line_lengths = [len(line) + 1 for line in self.data.split(b"\n")]
        self.line_starts = [0, *itertools.accumulate(line_lengths)]
        self.nodes = list(nodes_that_matter(tree))
        self.scope = scope_of(tree)

    def patches(self) -> Iterator[Patch]:
        """Yield the patches, always in the same order. The search breaks ties by that order."""
        return itertools.islice(self._every_patch(), MOST_PATCHES)

    def _every_patch(self) -> Iterator[Patch]:
        yield from self._refusals()
        yield from self._first_statements()
        for node in self.nodes:
            if isinstance(node, ast.stmt):
                for rank, new in self._other_statements(node):
                    patch = self._in_place_of(node, rank, new)
                    is_an_assignment = isinstance(node, ast.Assign | ast.AugAssign)
                    yield patch._replace(mends_a_slip=is_an_assignment and rank is Rank.LIKELY)
            if isinstance(node, Compound):
                yield from self._last_statements(node)
            if isinstance(node, ast.If | ast.While):
                for rank, new in conditions(node.test, self.scope):
                    yield self._in_place_of(node.test, rank, f"({new})")
            for field in ("body", "orelse"):
                block = getattr(node, field, None)
                if isinstance(block, list):
                    yield from self._moves(node, without_talk(block))
        yield from self._expressions()

    def _span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        """Return the bytes at which a node starts and ends."""
        start = self.line_starts[node.lineno - 1] + node.col_offset
        end = self.line_starts[_last_line(node) - 1] + (node.end_col_offset or 0)
        return start, end

    def _in_place_of(self, node: ast.stmt | ast.expr, rank: Rank, new: str) -> Patch:
        start, end = self._span(node)
        return Patch(rank, node.lineno, [(start, end, new)])

    def _expressions(self) -> Iterator[Patch]:
        fixed = self._fixed_expressions()
        for node in self.nodes:
            if not isinstance(node, ast.expr) or node in fixed:
                continue
            if isinstance(getattr(node, "ctx", None), ast.Store):
                for rank, new in self._other_targets(node):
                    yield self._in_place_of(node, rank, new)._replace(mends_a_slip=True)
            else:
                for rank, new in alternatives(node, self.scope):
                    patch = self._in_place_of(node, rank, f"({new})")
                    yield patch._replace(mends_a_slip=not self._adds_a_tolerance(patch))

    def _adds_a_tolerance(self, patch: Patch) -> bool:
        start, end, new = patch.splices[0]
        return new.count("1e-") > self.data.count(b"1e-", start, end)

    def _fixed_expressions(self) -> set[ast.expr]:
        """Return those that are no values to change: what is called, libraries, whole indices."""
        fixed = set()
        for node in self.nodes:
            if isinstance(node, ast.Call):
                fixed.add(node.func)
            elif isinstance(node, ast.Attribute) and _is_of_a_library(node):
                fixed.add(node.value)
            elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple | ast.Slice):
                fixed.add(node.slice)
        return fixed

    def _other_targets(self, target: ast.expr) -> Ranked:
        """Yield what else may have been meant to be assigned to."""
        match target:
            case ast.Tuple(items):
                for swapped in swaps([ast.unparse(item) for item in items]):
                    yield Rank.POSSIBLE, ", ".join(swapped)
            case ast.Subscript():
                for rank, new in alternatives(target, self.scope):
                    if rank is Rank.LIKELY:
                        yield rank, new
            case ast.Name():
                for name in self.scope.names:
                    yield Rank.FAR_FETCHED, name

    def _other_statements(self, node: ast.stmt) -> Ranked:
        """Yield what else a statement could have been."""
        match node:
            case ast.Assign([ast.Name() | ast.Subscript() as target], value):
                yield from self._other_assignments(target, value)
            case ast.AugAssign(target, operator, value):
                for sign in ("=", "+=", "-="):
                    yield Rank.LIKELY, f"{ast.unparse(target)} {sign} {text(value)}"
                not_in_place = ast.BinOp(target, operator, value)
                yield Rank.LIKELY, f"{ast.unparse(target)} = {text(not_in_place)}"
            case ast.Break() | ast.Return():
                yield Rank.POSSIBLE, "continue"
            case ast.Continue() | ast.Pass():
                yield Rank.POSSIBLE, "break"
                yield Rank.POSSIBLE, REFUSE
            case ast.Expr(value):
                yield Rank.POSSIBLE, f"return {text(value)}"
        if node is not self.tree:
            yield Rank.POSSIBLE, "pass"

        ends_the_function = isinstance(self.tree, ast.FunctionDef) and node is self.tree.body[-1]
        if ends_the_function and not isinstance(node, ast.Return):
            start, end = self._span(node)
            old = self.data[start:end].decode()
            for name in self.scope.names:
                yield Rank.POSSIBLE, f"{old}{_new_line_like(node)}return {name}"

    def _other_assignments(self, target: ast.expr, value: ast.expr) -> Ranked:
        left, right = ast.unparse(target), text(value)
        yield Rank.LIKELY, f"{left} += {right}"
        if isinstance(target, ast.Subscript):
            for rate in self.scope.parameters:
                yield Rank.RENAMING, f"{left} += {rate} * ({right} - {text(target)})"
        yield Rank.POSSIBLE, f"{left} = max({text(target)}, {right})"
        if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
            yield Rank.POSSIBLE, f"{ast.unparse(target.value)} = {right}"

    def _refusals(self) -> Iterator[Patch]:
        """Yield patches that turn other ways of objecting into a ValueError: one, or all."""
        found: list[Patch] = []
        for node in ast.walk(self.tree):
            match node:
                case ast.Raise(error) if error and "ValueError" not in ast.unparse(error):
                    found.append(self._in_place_of(node, Rank.LIKELY, REFUSE))
                case ast.Assert(test):
                    refusal = f"if not {text(test)}: {REFUSE}"
                    found.append(self._in_place_of(node, Rank.LIKELY, refusal))
                case ast.If(_, [ast.Expr(ast.Call() as call) as first, *_]) if is_talk(call):
                    found.append(self._in_place_of(first, Rank.LIKELY, REFUSE))
                case ast.If(_, [ast.Return(ast.Constant() | ast.Call() | None) as first]):
                    found.append(self._in_place_of(first, Rank.POSSIBLE, REFUSE))
        yield from found
        if len(found) > 1:
            first_line = min(patch.line for patch in found)
            yield Patch(Rank.POSSIBLE, first_line, [patch.splices[0] for patch in found])

    def _first_statements(self) -> Iterator[Patch]:
        """Yield patches that add a first statement: a copy of an argument, or a check of one."""
        if not isinstance(self.tree, ast.FunctionDef):
            return
        body = without_talk(self.tree.body)
        if not body:
            return
        parameters = parameters_of(self.tree)
        start, _ = self._span(body[0])
        new_line = _new_line_like(body[0])

        assigned_at = self._first_assignments()
        changed = [name for name in parameters if name in assigned_at]
        groups = [[name] for name in changed]
        if len(changed) > 1:
            groups.append(changed)
        for names in groups:
            copies = "; ".join(f"{name} = {NP}.array({name}, dtype=float)" for name in names)
            yield Patch(Rank.RENAMING, assigned_at[names[0]], [(start, start, copies + new_line)])

        for function, its_parameters in self.functions.items():
            if len(its_parameters) == 1 and parameters and function != self.tree.name:
                call = f"{function}({parameters[0]})"
                yield Patch(Rank.LIKELY, body[0].lineno, [(start, start, call + new_line)])

    def _first_assignments(self) -> dict[str, int]:
        """Return the line at which each name, or an element of it, is first assigned to."""
        lines: dict[str, int] = {}
        for node in self.nodes:
            if isinstance(node, ast.Subscript | ast.Name) and isinstance(node.ctx, ast.Store):
                name = ast.unparse(node).partition("[")[0]
                lines.setdefault(name, node.lineno)
        return lines

    def _last_statements(self, block: Compound) -> Iterator[Patch]:
        """Yield patches that add a last statement, as to a loop that never moves on."""
        names = names_in(block)
        assigned = set(names.assigned)
        used = unique(name for name in names.variables if name in self.scope.names)

        last = block.body[-1]
        _, end = self._span(last)
        rank = Rank.POSSIBLE if isinstance(block, ast.While) else Rank.RENAMING
        for name in used:
            if name in assigned:
                continue
            updates = [f"{name} += 1"]
            updates += [f"{name} = {other}" for other in used if other != name]
            for update in updates:
                yield Patch(rank, _last_line(last), [(end, end, _new_line_like(last) + update)])

    def _moves(self, parent: ast.AST, block: list[ast.stmt]) -> Iterator[Patch]:
        """Yield patches that move a statement: a little up or down, into a block, or out of one."""
        for index, node in enumerate(block):
            earlier, later = block[:index], block[index + 1 :]
            for other in earlier[-3:]:
                yield self._moved(node, other.lineno, node.col_offset)
            for other in later[:3]:
                yield self._moved(node, _last_line(other) + 1, node.col_offset)
            for other in earlier[-1:] + later[:2]:
                if isinstance(other, Compound):
                    first, last = other.body[0], other.body[-1]
                    yield self._moved(node, first.lineno, first.col_offset)
                    yield self._moved(node, _last_line(last) + 1, first.col_offset)
            if isinstance(parent, Compound):
                yield self._moved(node, parent.lineno, parent.col_offset)
                yield self._moved(node, _last_line(parent) + 1, parent.col_offset)

    def _moved(self, node: ast.stmt, before_line: int, column: int) -> Patch:
        """Return the patch that moves a statement to before a line, and indents it to a column."""
        lines_start = self.line_starts[node.lineno - 1]
        lines_end = self.line_starts[_last_line(node)]
        moved = ""
        for line in self.data[lines_start:lines_end].decode().splitlines():
            moved += " " * column + line[node.col_offset :] + "\n"
        destination = self.line_starts[before_line - 1]
        if destination > len(self.data):  # the source does not end with a new line
            moved = "\n" + moved
        start, end = self._span(node)
        splices = [(start, end, "pass"), (destination, destination, moved)]
        return Patch(Rank.POSSIBLE, node.lineno, splices)


def _last_line(node: ast.stmt | ast.expr) -> int:
    return node.end_lineno or node.lineno


def _new_line_like(statement: ast.stmt) -> str:
    """Return a line break, and the indentation of this statement."""
    return "\n" + " " * statement.col_offset


def _is_of_a_library(attribute: ast.Attribute) -> bool:
    """Return whether it is like `np.linalg.solve`, and unlike `np.array(x).T`."""
    root = ast.unparse(attribute).partition(".")[0]
    return root in LIBRARIES and not isinstance(attribute.value, ast.Call | ast.Subscript)
