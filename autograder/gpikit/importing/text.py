"""Writing pieces of Python as a person would."""

import ast
import fractions

from ..common.code_names import parsed

INDENT = "    "


def literal(text: str) -> str:
    """Return a string on one line, in double quotes where it can be."""
    written = repr(text)
    if '"' in text or "'" in text:
        return written
    return f'"{written[1:-1]}"'


def long_literal(text: str, on_own_lines: bool = False) -> str:
    """Return a string in triple quotes, with as few escapes as it can have."""
    if on_own_lines:
        text = f"\n{text}\n"
    raw = "r" if "\\" in text else ""
    for quotes in ('"""', "'''"):
        written = f"{raw}{quotes}{text}{quotes}"
        match parsed(written):
            case [ast.Expr(ast.Constant(value))] if value == text:
                return written
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\r", "\\r")
    return f'"""{escaped}"""'


def number(value: float) -> str:
    """Return points as a decimal, or else as a fraction such as 1 / 3."""
    if value == round(value, 4):
        return f"{value:.10g}"
    fraction = fractions.Fraction(value).limit_denominator(100_000)
    if fraction == round(fraction, 4):
        return f"{float(fraction):.10g}"
    return f"{fraction.numerator} / {fraction.denominator}"


def indented(source: str) -> str:
    """Return code one level further in. The lines within a string stay as they are."""
    inside_strings: set[int] = set()
    for index, statement in enumerate(parsed(source)):
        is_a_docstring = index == 0 and isinstance(getattr(statement, "value", 0), ast.Constant)
        if is_a_docstring and isinstance(statement, ast.Expr):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Constant | ast.JoinedStr):
                inside_strings.update(range(node.lineno + 1, (node.end_lineno or 0) + 1))
    lines = []
    for line_number, line in enumerate(source.split("\n"), start=1):
        is_kept = line_number in inside_strings or not line.strip()
        lines.append(line if is_kept else INDENT + line)
    return "\n".join(lines)
