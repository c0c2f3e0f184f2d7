"""Writing the file of each imported question."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..common.code_names import parsed
from ..common.errors import KitError
from ..common.unique import unique
from ..course.files.starter import YOURS, starter_cell, without_markers
from ..course.files.written_file import PART, WORKED_HEADING
from .master import Master, Piece, Question, Role, Test
from .otter_solutions import handed_out_by_otter, without_prompts
from .text import indented, literal, long_literal, number
from .translation import Candidate

NO_CELL = "# These tests try the code above."
A_PLACEHOLDER = re.compile(r".*\.\.\.|# YOUR CODE HERE|raise NotImplementedError\(\)")
HEADING = re.compile(r"\A\s*(?:(?:---+|\*\*\*+)\s*\n)?\s*#{1,6} +(.{1,120}?)[ #]*(?:\n|\Z)")
POINTS_IN_A_TITLE = re.compile(r"(?i)\s*[(\[][\d.]+ *(points?|pts?|marks?)[)\]]")


@dataclass
class Decisions:
    """What trying the solution has shown."""

    carried: dict[Test, Candidate] = field(default_factory=dict)
    seconds: dict[Question, float] = field(default_factory=dict)
    prescribed: set[Question] = field(default_factory=set)

    def tests_of(self, question: Question) -> list[Test]:
        """Return those of a question's tests that are carried over."""
        return [test for test in question.tests if test in self.carried]


def prompt_pieces(master: Master, question: Question) -> list[Piece]:
    """Return the text with which a question begins."""
    pieces = []
    for piece in master.pieces_of(question):
        if piece.role is not Role.TEXT:
            break
        pieces.append(piece)
    return pieces


def _title_and_prompt(master: Master, question: Question) -> tuple[str, str]:
    prompt = "\n\n".join(piece.source.strip() for piece in prompt_pieces(master, question))
    # Students see the number that it has today. Its id may be from before it was renumbered.
    known = master.known.get(question.id)  # one that was split off another is not among them
    name = known.name if known and known.name else question.id
    numbered = re.fullmatch(r"(?i)(?:q|question|ex)_?(\d\w*)", name)
    title = f"Question {numbered[1].replace('_', '.')}" if numbered else name.replace("_", " ")
    heading = HEADING.match(prompt)
    if heading:
        title = POINTS_IN_A_TITLE.sub("", heading[1]).strip() or title
        prompt = prompt[heading.end() :]
    return title, prompt.strip() or "See below."


def solution_and_starter(master: Master, piece: Piece) -> tuple[str, str | None]:
    """Return an answer cell, and what students get of it unless its markers say just that."""
    solution = piece.source.strip("\n")
    theirs = handed_out_by_otter(solution) if master.tool == "Otter" else piece.handed_out or ""
    try:
        ours = starter_cell(solution, Path(), first_line=1)
    except KitError:
        ours = None
    if ours is not None and "PROMPT" not in ours and _given_lines(ours) == _given_lines(theirs):
        return solution, None
    lines = without_prompts(solution).split("\n")
    plain = [without_markers(line) for line in lines if without_markers(line) or not line.strip()]
    return "\n".join(plain).strip("\n") or "pass", theirs.strip("\n") or f"...{YOURS}"


def _given_lines(starter: str) -> list[str]:
    lines = [line.strip() for line in starter.split("\n") if not line.endswith(YOURS)]
    return [line for line in lines if line and not A_PLACEHOLDER.fullmatch(line)]


def written_file(master: Master, question: Question, order: int, seconds: float) -> str:
    """Return questions/ID.md, for a question that a person marks."""
    title, prompt = _title_and_prompt(master, question)
    answer = []
    for piece in master.pieces_of(question, Role.ANSWER, Role.REPLY):
        if piece.role is Role.REPLY:
            answer.append(_without_our_headings(piece.source.strip()))
            continue
        solution, starter = solution_and_starter(master, piece)
        answer.append(_fenced("cell", solution))
        if starter is not None:
            answer.append(_fenced("starter", starter))
    settings = [f"title: {title}", f"points: {round(question.points, 2):g}", f"order: {order}"]
    if seconds:
        settings.append(f"seconds: {seconds:g}")
    parts = [
        "\n".join(["---", *settings, "---", _without_our_headings(prompt)]),
        "## Answer\n" + ("\n\n".join(filter(None, answer)) or "The master has no model answer."),
        "## Rubric\n- 100%: a right and complete answer.",
    ]
    return "\n\n".join(parts) + "\n"


def _without_our_headings(markdown: str) -> str:
    """Return the text with bold words for a heading such as `## Answer`, which divides a file."""
    for heading in (PART, WORKED_HEADING):
        markdown = heading.sub(lambda line: f"**{line[0].strip('# ')}**", markdown)
    return markdown


def _fenced(kind: str, code: str) -> str:
    fence = "````" if "```" in code else "```"
    return f"{fence}python {kind}\n{code}\n{fence}"


def function_names(question: Question) -> dict[Test, str]:
    """Return the name of each test's function."""
    names = {}
    for is_hidden, prefix in ((False, "test_public"), (True, "test_hidden")):
        tests = [test for test in question.tests if test.is_hidden == is_hidden]
        for count, test in enumerate(tests, start=1):
            names[test] = f"{prefix}_{count}"
    return names


def tested_file(master: Master, question: Question, order: int, decisions: Decisions) -> str:
    """Return questions/ID.py, for a question with tests."""
    title, prompt = _title_and_prompt(master, question)
    carried = {test: decisions.carried[test] for test in decisions.tests_of(question)}
    points = round(sum(test.points or 0 for test in carried), 2)
    settings = [f"TITLE = {literal(title)}", f"POINTS = {points:g}", f"ORDER = {order}"]
    if not master.pieces_of(question, Role.ANSWER):
        settings.append("USES = []")  # or its tests could pass on nothing but stand-ins
    if question in decisions.seconds:
        settings.append(f"SECONDS = {decisions.seconds[question]:g}")
    if question in decisions.prescribed:
        settings.append("PRESCRIBES_DRAWS = True")

    imports: list[str] = []
    helpers: list[str] = []
    for candidate in carried.values():
        imports += candidate.imports
        helpers += candidate.helpers
    imports = sorted(set(imports), key=lambda line: ("gpikit" in line, line[0] == "f", line))
    top = [long_literal(prompt.replace("\t", "    ")), "\n".join(imports), "\n".join(settings)]
    top += _solution_settings(master, question)
    tests = _test_functions(question, carried, has_points=points > 0)
    return "\n\n\n".join(["\n\n".join(filter(None, top)), *unique(helpers), *tests]) + "\n"


def _solution_settings(master: Master, question: Question) -> list[str]:
    cells = [solution_and_starter(master, each) for each in master.pieces_of(question, Role.ANSWER)]
    cells = cells or [(NO_CELL, NO_CELL)]
    settings = [_cells_setting("SOLUTION", [solution for solution, _ in cells])]
    if any(starter is not None for _, starter in cells):
        starters = []
        for solution, starter in cells:
            starters.append(starter_cell(solution, Path(), 1) if starter is None else starter)
        settings.append(_cells_setting("STARTER", starters))
    return settings


def _cells_setting(name: str, cells: Sequence[str]) -> str:
    written = [long_literal(cell, on_own_lines=True) for cell in cells]
    if len(written) == 1:
        return f"{name} = {written[0]}"
    return f"{name} = [\n" + "".join(f"    {cell},\n" for cell in written) + "]"


def _test_functions(
    question: Question, carried: Mapping[Test, Candidate], has_points: bool
) -> list[str]:
    names = function_names(question)
    as_a_whole = question.is_all_or_nothing and has_points and len(carried) > 1
    functions = []
    titles: set[str] = set()
    for test in question.tests:
        if test not in carried:
            functions.append(_left_out(test))
            continue
        options = []
        if has_points:
            options.append(f"points={0 if as_a_whole else number(test.points or 0)}")
        if test.message:
            options.append(f"message={literal(test.message)}")
        if carried[test].why_in_notebook:
            options.append("in_notebook=True")
        body = _titled(carried[test].body, names[test], titles)
        functions.append(_function(names[test], options, body))

    if as_a_whole:
        options = [f"points={number(sum(test.points or 0 for test in carried))}"]
        if any(candidate.why_in_notebook for candidate in carried.values()):
            options.append("in_notebook=True")
        calls = [f"{names[test]}(student)" for test in carried]
        functions.append(
            _function("test_all", options, '"""All or nothing"""\n' + "\n".join(calls))
        )
    return [function for function in functions if function]


def _function(name: str, options: Sequence[str], body: str) -> str:
    return f"def {name}({', '.join(['student', *options])}):\n{indented(body)}"


def _titled(body: str, name: str, titles: set[str]) -> str:
    """Return a test's body. It keeps its docstring as its title, unless another test has that."""
    statements = parsed(body)
    docstring = ast.get_docstring(ast.Module(statements, [])) or ""
    title = " ".join(docstring.partition("\n\n")[0].split())
    if title and title not in titles:
        titles.add(title)
        return body
    rest = body.split("\n")[statements[0].end_lineno :] if docstring else [body]
    own = name.removeprefix("test_").replace("_", " test ").capitalize()
    if not docstring and name.startswith("test_hidden"):
        return body
    title = f"{title} ({own.lower()})" if title else own
    return "\n".join([long_literal(title), *rest])


def _left_out(test: Test) -> str:
    if not has_code(test):
        return ""
    lines = [f"# {line}".rstrip() for line in test.source.split("\n")]
    return "\n".join(["# This test is left out. README.md says why.", *lines])


def has_code(test: Test) -> bool:
    """Return whether a test has more than comments and a docstring."""
    statements = parsed(test.source)
    if not statements:
        return any(line.strip()[:1] not in ("", "#") for line in test.source.split("\n"))
    for statement in statements:
        is_a_remark = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_a_remark or test.result:
            return True
    return False
