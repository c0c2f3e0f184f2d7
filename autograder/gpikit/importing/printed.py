"""Turning a test that its tool judges by its output into one that compares values."""

import ast
import re
from typing import NamedTuple

from ..common.code_names import parsed
from .master import Test
from .text import indented, literal

# Functions that say yes or no, so that a plain `assert` is enough.
PREDICATES = {
    *("all", "allclose", "any", "array_equal", "callable", "hasattr", "isclose"),
    *("isinstance", "issubclass"),
}
SPECIAL_NUMBERS = {"nan": "np.nan", "inf": "np.inf"}
BY_TEXT = "It compares printed text, which a right answer may print otherwise."
ANY_ORDER = "It takes a dict's keys in any order. If the order matters, compare `list(...)` too."
NOT_SAVED = "It has no saved output, so it is taken to mean that its last line is True."


class Form(NamedTuple):
    """One way of writing a test with `assert`."""

    source: str
    caveat: str = ""


def forms_of(test: Test) -> list[Form]:
    """Return the ways to write a test, the best first."""
    statements = parsed(test.source)
    if not statements:
        return [Form(test.source)]
    last = statements[-1]
    if not test.compares_output:
        return [*_as_a_score(test, last), Form(test.source)]
    if _only_prints_constants(statements, test.printed):
        return _on_the_result(test, last)

    forms = []
    match last:
        case ast.Expr(ast.Call(ast.Name("print"), [shown], [])) if _prints(statements) == [
            last.value
        ]:
            forms = _held_against(test, last, shown, test.printed, "str")
    for form in _on_the_result(test, last):
        source = (
            "import contextlib\nimport io\n\n"
            f"with contextlib.redirect_stdout(io.StringIO()) as printed:\n{indented(form.source)}\n"
            f"assert same_text(printed.getvalue(), {literal(test.printed)})"
        )
        forms.append(Form(source, BY_TEXT))
    return forms


def _as_a_score(test: Test, last: ast.stmt) -> list[Form]:
    """Return the test with its last value as its points, if nbgrader might take it so."""
    if not test.shares_names or not test.points or not isinstance(last, ast.Expr):
        return []
    name = _name_of_call(last.value)
    is_a_text = isinstance(last.value, ast.Constant) and isinstance(last.value.value, str)
    if "assert" in name.lower() or name == "print" or is_a_text:
        return []
    return [Form(_in_place_of(test, last, f"return {_text_of(test, last.value)}"))]


def _on_the_result(test: Test, last: ast.stmt) -> list[Form]:
    if not isinstance(last, ast.Expr):
        return [Form(test.source)]
    value = last.value
    if test.result:
        return _held_against(test, last, value, test.result, "repr")
    name = _name_of_call(value)
    if name.startswith("assert") or name == "print" or isinstance(value, ast.Constant):
        return [Form(test.source)]
    is_true = Form(_held_against(test, last, value, "True", "repr")[0].source, NOT_SAVED)
    if not name or name in PREDICATES:
        return [is_true]
    return [Form(_in_place_of(test, last, f"assert {_text_of(test, value)} is None")), is_true]


def _held_against(test: Test, last: ast.stmt, value: ast.expr, text: str, show: str) -> list[Form]:
    """Return the forms that ask for a value which `show` turns into this text."""
    code = _text_of(test, value)
    expected = _as_code(text)
    assertions = []
    if expected == "True" and _says_yes_or_no(value):
        assertions.append((f"assert {code}", ""))
    elif _name_of_call(value) == "type" and re.fullmatch(r"[\w.]+", text):
        assertions.append((f"assert {code}.__name__ == {literal(text.rpartition('.')[2])}", ""))
    elif expected:
        caveat = ANY_ORDER if _has_ordered_keys(expected) else ""
        assertions.append((f"assert same_value({code}, {expected})", caveat))
    if expected not in ("True", "False"):
        assertions.append((f"assert same_text({show}({code}), {literal(text)})", BY_TEXT))
    return [Form(_in_place_of(test, last, line), caveat) for line, caveat in assertions]


def _has_ordered_keys(expected: str) -> bool:
    nodes = ast.walk(ast.parse(expected))
    return any(isinstance(node, ast.Dict) and len(node.keys) > 1 for node in nodes)


def _text_of(test: Test, value: ast.expr) -> str:
    text = ast.get_source_segment(test.source, value) or ""
    stands_alone = "\n" not in text or len(parsed(text)) == 1
    return text if stands_alone and not isinstance(value, ast.Tuple) else f"({text})"


def _in_place_of(test: Test, last: ast.stmt, new: str) -> str:
    lines = test.source.split("\n")
    before = lines[last.lineno - 1].encode()[: last.col_offset].decode()
    return "\n".join([*lines[: last.lineno - 1], before + new])


def _name_of_call(value: ast.expr) -> str:
    match value:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""


def _says_yes_or_no(value: ast.expr) -> bool:
    if isinstance(value, ast.BoolOp):
        return all(map(_says_yes_or_no, value.values))
    is_negated = isinstance(value, ast.UnaryOp) and isinstance(value.op, ast.Not)
    return isinstance(value, ast.Compare) or is_negated or _name_of_call(value) in PREDICATES


def _prints(statements: list[ast.stmt]) -> list[ast.Call]:
    calls = []
    for statement in statements:
        for node in ast.walk(statement):
            if isinstance(node, ast.Call) and _name_of_call(node) == "print":
                calls.append(node)
    return calls


def _only_prints_constants(statements: list[ast.stmt], printed: str) -> bool:
    """Return whether the output is just the test's own "Well done", which it always prints."""
    always = [statement.value for statement in statements if isinstance(statement, ast.Expr)]
    words = []
    for call in _prints(statements):
        if call not in always or not all(isinstance(each, ast.Constant) for each in call.args):
            return False
        for argument in call.args:
            words += str(ast.literal_eval(argument)).split()
    return words == printed.split()


def _as_code(text: str) -> str:
    """Return the code for the value that was printed so, or nothing if it cannot be told."""
    try:
        return _written(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""


def _written(node: ast.expr | None) -> str:
    """Return a printed value as code. NumPy's scalars become Python's."""
    match node:
        case ast.Constant(value) if value is not ...:
            return literal(value) if isinstance(value, str) else ast.unparse(node)
        case ast.Name(name) if name in SPECIAL_NUMBERS:
            return SPECIAL_NUMBERS[name]
        case ast.UnaryOp(ast.USub(), number):
            return f"-{_written(number)}"
        case ast.Attribute(ast.Name("np"), "True_" | "False_" as truth):
            return truth.rstrip("_")
        case ast.Call(ast.Attribute(ast.Name("np")), [scalar], []):
            return _written(scalar)
        case ast.Call(ast.Name("array"), [items]):
            return f"np.array({_written(items)})"
        case ast.List(items):
            return f"[{', '.join(map(_written, items))}]"
        case ast.Tuple(items):
            return f"({', '.join(map(_written, items))}{',' if len(items) == 1 else ''})"
        case ast.Set(items):
            return f"{{{', '.join(map(_written, items))}}}"
        case ast.Dict(keys, values):
            pairs = zip(map(_written, keys), map(_written, values), strict=True)
            return f"{{{', '.join(f'{key}: {value}' for key, value in pairs)}}}"
    raise ValueError("it is no plain value")
