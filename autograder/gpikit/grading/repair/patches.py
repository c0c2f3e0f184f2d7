"""Every small edit of one definition, as a splice into its text."""

import ast
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .expressions import NP, Rank, Scope, alternatives, called, conditions, swaps, text

Splice = tuple[int, int, str]  # from a byte, to a byte, the new text
MOST_EDITS = 40_000  # a model answer has a few thousand
REFUSE = "raise ValueError"
WORKING = (ast.BinOp, ast.Compare, ast.Call, ast.Subscript, ast.AugAssign)


class Patch(NamedTuple):
    rank: Rank
    line: int  # within the definition, from 1
    splices: Sequence[Splice]

    def applied(self, source: str) -> str:
        data = source.encode(errors="replace")
        for start, end, new in sorted(self.splices, reverse=True):
            data = data[:start] + new.encode(errors="replace") + data[end:]
        return data.decode(errors="replace")


def _is_talk(node: ast.AST) -> bool:
    """It cannot change a result."""
    match node:
        case ast.Expr(ast.Constant()) | ast.JoinedStr() | ast.arg():
            return True
        case ast.Call():
            return called(node) in ("print", "warn") or called(node).endswith(
                ("Error", "Exception")
            )
    return False


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    unread = [getattr(node, key, None) for key in ("returns", "annotation", "msg")]
    for child in ast.iter_child_nodes(node):
        if not _is_talk(child) and child not in unread:
            yield from _nodes(child)


def does_work(tree: ast.stmt) -> bool:
    """A stub, or `return r`, is nothing to mend."""
    return any(isinstance(node, WORKING) for node in _nodes(tree))


def parameters_of(tree: ast.AST) -> list[str]:
    return [a.arg for a in tree.args.args] if isinstance(tree, ast.FunctionDef) else []


class Patcher:
    def __init__(self, source: str, tree: ast.stmt, functions: Mapping[str, Sequence[str]] = {}):
        """`functions` are those that the definition might have called, with their parameters."""
        self.data, self.tree, self.functions = source.encode(errors="replace"), tree, functions
        lengths = (len(line) + 1 for line in self.data.split(b"\n"))
        self.starts = [0, *itertools.accumulate(lengths)]
        self.nodes = list(_nodes(tree))
        every = list(ast.walk(tree))
        parameters = list(dict.fromkeys(n.arg for n in every if isinstance(n, ast.arg)))
        stored = (n.id for n in every if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store))
        names = dict.fromkeys([*parameters, *stored])
        entries = (
            n for n in every if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store)
        )
        tests = (node for node in self.nodes if isinstance(node, ast.Compare))
        self.scope = Scope(
            parameters,
            [name for name in names if name != "_"],
            *([*dict.fromkeys(map(text, nodes))] for nodes in (entries, tests)),
        )

    def patches(self) -> Iterator[Patch]:
        return itertools.islice(self._every_edit(), MOST_EDITS)

    def _every_edit(self) -> Iterator[Patch]:
        yield from self._refusals()
        yield from self._openings()
        for node in self.nodes:
            if isinstance(node, ast.stmt):
                yield from (self._in_place(node, *new) for new in self._statements(node))
            if isinstance(node, ast.For | ast.While | ast.If):
                yield from self._updates(node)
            if isinstance(node, ast.If | ast.While):
                for rank, new in conditions(node.test, self.scope):
                    yield self._in_place(node.test, rank, f"({new})")
            for key in ("body", "orelse"):
                if isinstance(block := getattr(node, key, None), list):
                    yield from self._moves(node, [s for s in block if not _is_talk(s)])
        yield from self._expressions()

    def _span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        end = self.starts[(node.end_lineno or 0) - 1] + (node.end_col_offset or 0)
        return self.starts[node.lineno - 1] + node.col_offset, end

    def _in_place(self, node: ast.stmt | ast.expr, rank: Rank, new: str) -> Patch:
        return Patch(rank, node.lineno, [(*self._span(node), new)])

    def _expressions(self) -> Iterator[Patch]:
        # What is called, or is a library, is no value to change.
        fixed = {node.func for node in self.nodes if isinstance(node, ast.Call)}
        for node in self.nodes:
            if isinstance(node, ast.Attribute) and (
                ast.unparse(node).partition(".")[0] in ("np", "numpy", "math")
                and not isinstance(node.value, ast.Call | ast.Subscript)
            ):
                fixed.add(node.value)
            if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple | ast.Slice):
                fixed.add(node.slice)
        for node in self.nodes:
            if not isinstance(node, ast.expr) or node in fixed:
                continue
            if not isinstance(getattr(node, "ctx", None), ast.Store):
                for rank, new in alternatives(node, self.scope):
                    yield self._in_place(node, rank, f"({new})")
            elif isinstance(node, ast.Tuple):
                for each in swaps([*map(ast.unparse, node.elts)]):
                    yield self._in_place(node, Rank.POSSIBLE, ", ".join(each))
            elif isinstance(node, ast.Subscript):
                for rank, new in alternatives(node, self.scope):
                    if rank is Rank.LIKELY:
                        yield self._in_place(node, rank, new)
            elif isinstance(node, ast.Name):
                yield from (self._in_place(node, Rank.FAR_FETCHED, n) for n in self.scope.names)

    def _statements(self, node: ast.stmt) -> Iterator[tuple[Rank, str]]:
        match node:
            case ast.Assign([ast.Name() | ast.Subscript() as target], value):
                yield Rank.LIKELY, f"{ast.unparse(target)} += {text(value)}"
                for rate in self.scope.parameters if isinstance(target, ast.Subscript) else ():
                    step = f"{rate} * ({text(value)} - {text(target)})"
                    yield Rank.RENAMING, f"{ast.unparse(target)} += {step}"
                yield Rank.POSSIBLE, f"{ast.unparse(target)} = max({text(target)}, {text(value)})"
                if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
                    yield Rank.POSSIBLE, f"{ast.unparse(target.value)} = {text(value)}"
            case ast.AugAssign(target, op, value):
                for sign in ("=", "+=", "-="):
                    yield Rank.LIKELY, f"{ast.unparse(target)} {sign} {text(value)}"
                yield Rank.LIKELY, f"{ast.unparse(target)} = {text(ast.BinOp(target, op, value))}"
            case ast.Break() | ast.Return():
                yield Rank.POSSIBLE, "continue"
            case ast.Continue() | ast.Pass():
                yield from ((Rank.POSSIBLE, new) for new in ("break", REFUSE))
            case ast.Expr(value):
                yield Rank.POSSIBLE, f"return {text(value)}"
        if node is not self.tree:
            yield Rank.POSSIBLE, "pass"
        if isinstance(self.tree, ast.FunctionDef) and node is self.tree.body[-1]:
            old = self.data[slice(*self._span(node))].decode()
            for name in self.scope.names if not isinstance(node, ast.Return) else ():
                yield Rank.POSSIBLE, f"{old}\n{' ' * node.col_offset}return {name}"

    def _refusals(self) -> Iterator[Patch]:
        """Other ways of objecting become a ValueError: one of them, or all."""
        found: list[Patch] = []
        for node in ast.walk(self.tree):
            match node:
                case ast.Raise(error) if error and "ValueError" not in ast.unparse(error):
                    found.append(self._in_place(node, Rank.LIKELY, REFUSE))
                case ast.Assert(test):
                    found.append(
                        self._in_place(node, Rank.LIKELY, f"if not {text(test)}: {REFUSE}")
                    )
                case ast.If(_, [ast.Expr(ast.Call() as call) as first, *_]) if _is_talk(call):
                    found.append(self._in_place(first, Rank.LIKELY, REFUSE))
                case ast.If(_, [ast.Return(ast.Constant() | ast.Call() | None) as first]):
                    found.append(self._in_place(first, Rank.POSSIBLE, REFUSE))
        yield from found
        if found[1:]:
            yield Patch(Rank.POSSIBLE, min(e.line for e in found), [e.splices[0] for e in found])

    def _openings(self) -> Iterator[Patch]:
        """A first statement that is missing: a copy of an argument, or a call that checks one."""
        if not isinstance(self.tree, ast.FunctionDef):
            return
        own, body = parameters_of(self.tree), [s for s in self.tree.body if not _is_talk(s)]
        if not body:
            return
        at, indent = self._span(body[0])[0], "\n" + " " * body[0].col_offset
        written = {}
        for node in reversed(self.nodes):
            if isinstance(node, ast.Subscript | ast.Name) and isinstance(node.ctx, ast.Store):
                written[ast.unparse(node).partition("[")[0]] = node.lineno
        copies = {name: f"{name} = {NP}.array({name}, dtype=float)" for name in own}
        changed = [name for name in own if name in written]
        for names in [*([name] for name in changed), *([changed] if changed[1:] else [])]:
            new = "; ".join(copies[name] for name in names) + indent
            yield Patch(Rank.RENAMING, written[names[0]], [(at, at, new)])
        for function, wanted in self.functions.items():
            if len(wanted) == 1 and own and function != self.tree.name:
                yield Patch(
                    Rank.LIKELY, body[0].lineno, [(at, at, f"{function}({own[0]}){indent}")]
                )

    def _updates(self, block: ast.For | ast.While | ast.If) -> Iterator[Patch]:
        """A last statement that is missing, as in a loop that never moves on."""
        last, names = block.body[-1], [n for n in ast.walk(block) if isinstance(n, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        used = dict.fromkeys(name.id for name in names if name.id in self.scope.names)
        at, indent = self._span(last)[1], "\n" + " " * last.col_offset
        rank = Rank.POSSIBLE if isinstance(block, ast.While) else Rank.RENAMING
        for name in (name for name in used if name not in stored):
            news = [f"{name} += 1", *(f"{name} = {other}" for other in used if other != name)]
            for new in news:
                yield Patch(rank, last.end_lineno or 1, [(at, at, indent + new)])

    def _moved(self, node: ast.stmt, to_line: int, column: int) -> Patch:
        """To before that line, and indented so."""
        first, last = node.lineno, node.end_lineno or 0
        lines = self.data[self.starts[first - 1] : self.starts[last]].decode().splitlines()
        block = "".join(f"{' ' * column}{line[node.col_offset :]}\n" for line in lines)
        at, (start, end) = self.starts[to_line - 1], self._span(node)
        new = f"\n{block}" if at > len(self.data) else block
        return Patch(Rank.POSSIBLE, first, [(start, end, "pass"), (at, at, new)])

    def _moves(self, parent: ast.AST, block: list[ast.stmt]) -> Iterator[Patch]:
        def after(node: ast.stmt) -> int:
            return (node.end_lineno or 0) + 1

        for index, node in enumerate(block):
            column, earlier, later = node.col_offset, block[:index], block[index + 1 :]
            yield from (self._moved(node, other.lineno, column) for other in earlier[-3:])
            yield from (self._moved(node, after(other), column) for other in later[:3])
            for other in [*earlier[-1:], *later[:2]]:
                if isinstance(other, ast.For | ast.While | ast.If):
                    inner = other.body[0].col_offset
                    yield self._moved(node, other.body[0].lineno, inner)
                    yield self._moved(node, after(other.body[-1]), inner)
            if isinstance(parent, ast.For | ast.While | ast.If):
                yield self._moved(node, parent.lineno, parent.col_offset)
                yield self._moved(node, after(parent), parent.col_offset)
