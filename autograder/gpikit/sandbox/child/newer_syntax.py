"""Code that was written for a newer Python than the grader's, in a form that this one can run."""

import ast
from typing import Any


def backported(source: str) -> str:
    """Return the code in older syntax, on the same lines, or as it is if no Python accepts it."""
    try:
        ast.parse(source)
    except SyntaxError:
        import libcst

        try:
            return libcst.parse_module(source).visit(_transformer()).code
        except (libcst.ParserSyntaxError, libcst.CSTValidationError):
            pass
    return source


def _transformer() -> Any:
    """Return the visitor that rewrites newer syntax.

    Its class is made here, as LibCST is slow to import, and is needed only after a syntax error.
    """
    import libcst as cst

    code = cst.Module([]).code_for_node

    def fields(parts: Any, arguments: list[str]) -> str:
        """Return an f-string's inside for str.format, and add its expressions to `arguments`."""
        text = ""
        for part in parts:
            if isinstance(part, cst.FormattedStringText):
                text += part.value
                continue
            value = code(part.whitespace_before_expression) + code(part.expression)
            value += code(part.whitespace_after_expression)
            conversion = part.conversion
            if part.equal:  # as in f"{x=}"
                arguments.append(repr(value + code(part.equal)))
                text += "{}"
                if not conversion and not part.format_spec:
                    conversion = "r"
            arguments.append(f"({value})")
            spec = fields(part.format_spec or (), arguments)
            if conversion:
                text += f"{{!{conversion}:{spec}}}"
            else:
                text += f"{{:{spec}}}"
        return text

    class Backport(cst.CSTTransformer):
        def on_visit(self, node: Any) -> bool:
            return not isinstance(node, cst.ConcatenatedString)

        def leave_ConcatenatedString(self, original: Any, node: Any) -> Any:
            """Join with +. Strings may stand side by side, but the calls they become may not."""
            left = code(node.left.visit(self))
            right = code(node.right.visit(self))
            opening = "".join(map(code, node.lpar))
            closing = "".join(map(code, node.rpar))
            joined = f"{opening}{left} +{code(node.whitespace_between)}{right}{closing}"
            return cst.parse_expression(f"({joined})")

        def leave_FormattedString(self, original: Any, node: Any) -> Any:
            arguments: list[str] = []
            text = node.start.lower().replace("f", "") + fields(node.parts, arguments) + node.end
            call = cst.parse_expression(f"{text}.format({', '.join(arguments)})")
            return call.with_changes(lpar=node.lpar, rpar=node.rpar)

        def leave_TemplatedString(self, original: Any, node: Any) -> Any:
            return cst.parse_expression("__import__('string.templatelib')")  # an obstacle

        def on_leave(self, original: Any, node: Any) -> Any:
            if isinstance(node, cst.FunctionDef | cst.ClassDef):
                return node.with_changes(type_parameters=None)
            if isinstance(node, cst.TypeAlias):
                return cst.Assign([cst.AssignTarget(node.name)], cst.Name("object"))
            if isinstance(node, cst.ExceptHandler) and isinstance(node.type, cst.Tuple):
                return node.with_changes(type=cst.parse_expression(f"({code(node.type)})"))
            return super().on_leave(original, node)

    return Backport()
