"""Telling starter code that is as it was handed out. What it gives earns nothing."""

import ast
import builtins
import copy
import functools
from typing import NamedTuple

from gpikit_assignments.coursekit.places import Position, is_within, places_of, spans_of

from ..common.code_names import may_alter, names_in, parsed, root_of
from ..course.assignments.question import Question
from ..course.files.python_file import bound_by, set_by
from ..course.homework import Homework
from ..course.lessons.notebook import Lesson
from ..course.variants.store import Store
from ..submissions.notebook import Work
from ..submissions.written import blank_handouts, heading_of
from .notebook import Notebook

DEFINES = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def is_untouched(question: Question, notebook: Notebook, homework: Homework) -> bool:
    """Return whether the work surely has this question's starter code, and nothing of its own."""
    if not question.has_starter_code:
        return False
    if question.is_placed:
        # An earlier handout may have had a question that today's lacks.
        return question.id in notebook.places and _has_a_blank_section(question, notebook, homework)
    work = notebook.work
    starter = _starter(question.stub)
    names = set[str]().union(*starter.values())
    if question.kind == "function":
        names.add(question.id)
    found = set()
    for _, source in work.code_cells:
        statements = parsed(source)
        if not statements and any(name in source for name in names) and not _is_comments(source):
            return False  # it cannot be read, so it may hold an answer
        for statement in statements:
            gist = _gist(statement)
            if gist in starter:
                found.add(gist)
            elif gist and _may_change(statement, names, question):
                return False
    return found == set(starter)


class _Statement(NamedTuple):
    position: Position
    gist: str
    sets: frozenset[str]
    is_an_import: bool
    alters: frozenset[str] = frozenset()  # the values that it may change in place


def _has_a_blank_section(question: Question, notebook: Notebook, homework: Homework) -> bool:
    """Return whether an experiment's cells are a handout's, and no earlier code answers it."""
    if question.id not in notebook.spans:
        return False
    start, _ = notebook.spans[question.id]
    statements = _statements_of(notebook.work)
    sections, handed_out = _as_handed_out(homework)
    if _between(statements, start, notebook.places[question.id]) not in sections[question.id]:
        return False
    for statement in statements:
        if statement.position < start and statement.gist not in handed_out:
            names = statement.sets - _asked_for_at(statement.position, notebook, homework)
            if not names.isdisjoint({*question.sets, "*"}):
                return False
    return True


def _asked_for_at(position: Position, notebook: Notebook, homework: Homework) -> set[str]:
    """Return the names that the question sets under which a statement stands."""
    for question in homework.questions:
        if is_within(position, notebook.spans.get(question.id)):
            return set(question.sets)
    return set()


def past_late_answers(notebook: Notebook, homework: Homework) -> dict[str, Position]:
    """Return the places, each moved past an answer that was typed only below its check."""
    places = dict(notebook.places)
    for id, place in notebook.places.items():
        question = homework.question(id)
        if not question.has_starter_code or not _has_a_blank_section(question, notebook, homework):
            continue
        _, handed_out = _as_handed_out(homework)
        for statement in _statements_of(notebook.work):
            is_an_answer = statement.gist not in handed_out and statement.sets & {*question.sets}
            if is_an_answer and place <= statement.position < notebook.spans[id][1]:
                places[id] = (statement.position[0] + 1, 0)
    return places


def past_a_correction(
    question: Question, notebook: Notebook, homework: Homework
) -> Position | None:
    """Return the place after the last cell below its check that may mend a question's functions.

    Such a cell defines one of them again, or imports something. A question that asks for values has
    no such place, since it could then be guessed at twice.
    """
    model = parsed(homework.answers.code(question.id))
    if any(set_by(each) and not isinstance(each, DEFINES) for each in model):
        return None
    _, handed_out = _as_handed_out(homework)
    place = None
    for statement in _statements_of(notebook.work):
        if statement.position < notebook.places[question.id] or statement.gist in handed_out:
            continue
        names = statement.sets
        if not is_within(statement.position, notebook.spans.get(question.id)):
            names -= _asked_for_at(statement.position, notebook, homework)
        if statement.is_an_import or not names.isdisjoint(question.sets):
            place = (statement.position[0] + 1, 0)
    return place


def is_as_handed_out(statement: ast.stmt, homework: Homework) -> bool:
    """Return whether some handout has this very statement. A fault in it is not the student's."""
    _, handed_out = _as_handed_out(homework)
    return _gist(statement) in handed_out


def names_set_between(work: Work, start: Position, end: Position) -> list[str]:
    """Return the names that the statements between two places set, or may change in place."""
    names: set[str] = set()
    for statement in _statements_of(work):
        if start <= statement.position < end:
            names |= statement.sets | statement.alters
    return sorted(names)


@functools.lru_cache(maxsize=8)
def _as_handed_out(homework: Homework) -> tuple[dict[str, list[list[str]]], set[str]]:
    """Return each experiment's statements in each handout, and all statements of any handout."""
    sections: dict[str, list[list[str]]] = {id: [] for id in homework.placed}
    every: set[str] = set()
    todays = Lesson(homework, Store(homework).shared).filled({})
    for cells in [todays, *blank_handouts(homework)]:
        statements = _statements_of(Work(cells))
        every.update(statement.gist for statement in statements)
        spans = spans_of(cells, heading_of(homework))
        for id, place in places_of(homework.placed, cells, spans).items():
            if id in spans:
                section = _between(statements, spans[id][0], place)
                if cells is todays or not _holds_the_answer(section, id, homework):
                    sections[id].append(section)
    return sections, every


def _holds_the_answer(section: list[str], id: str, homework: Homework) -> bool:
    """Return whether a section has all of the model answer, as a draft that lacked a marker has."""
    answer = {statement.gist for statement in _outline(homework.answers.code(id))}
    return bool(answer) and answer <= set(section)


def _between(statements: list[_Statement], start: Position, end: Position) -> list[str]:
    return [each.gist for each in statements if start <= each.position < end]


def _statements_of(work: Work) -> list[_Statement]:
    found = []
    for number, source in work.code_cells:
        for statement in _outline(source):
            found.append(statement._replace(position=(number, statement.position[1])))
    return found


@functools.lru_cache(maxsize=1024)
def _outline(source: str) -> list[_Statement]:
    """Return a cell's statements but for placeholders, as if it were the first cell."""
    statements = parsed(source)
    if not statements and not _is_comments(source):
        # Starter code need not be Python yet.
        return [_Statement((1, 1), "".join(source.split()), frozenset(), is_an_import=False)]
    outline = []
    for statement in statements:
        gist = _gist(statement)
        if gist and not _is_a_check(statement):
            is_an_import = isinstance(statement, ast.Import | ast.ImportFrom)
            alters = _may_change_in_place(statement)
            position = (1, statement.lineno)
            outline.append(_Statement(position, gist, set_by(statement), is_an_import, alters))
    return outline


def _may_change_in_place(statement: ast.stmt) -> frozenset[str]:
    """Return the names whose values it alters, or passes to a function that may."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return frozenset()
    names = may_alter(statement)
    for node in ast.walk(statement):
        match node:
            case ast.Call(ast.Name(function), arguments, keywords):
                if not hasattr(builtins, function):
                    names.update(map(root_of, [*arguments, *(each.value for each in keywords)]))
    return frozenset(names - {""})


def _is_comments(source: str) -> bool:
    return all(line.lstrip().startswith("#") for line in source.splitlines() if line.strip())


@functools.cache
def _starter(stub: str) -> dict[str, set[str]]:
    """Return each statement of the starter code, with the names that it defines."""
    statements = parsed(stub)
    own = [each for each in statements if not isinstance(each, ast.Import | ast.ImportFrom)]
    return {_gist(each): set(bound_by(each)) for each in own if _gist(each)}


def _may_change(statement: ast.stmt, names: set[str], question: Question) -> bool:
    """Return whether another statement could change what these names stand for."""
    mentioned = names_in(statement)
    if "*" in mentioned.imported or not names.isdisjoint(mentioned.imported + mentioned.defined):
        return True
    if question.kind == "function" and isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return False  # it only calls them
    if question.kind == "function" and _only_calls(statement, names):
        return False
    return not names.isdisjoint(mentioned.variables)


def _only_calls(statement: ast.stmt, names: set[str]) -> bool:
    called = {id(node.func) for node in ast.walk(statement) if isinstance(node, ast.Call)}
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and node.id in names and id(node) not in called:
            return False
    return True


def _gist(statement: ast.stmt) -> str:
    """Return a statement less its placeholders, so that `pass` in place of one is no answer."""
    if _is_a_placeholder(statement):
        return ""
    try:
        tree = copy.deepcopy(statement)
        for node in ast.walk(tree):
            for field in ("body", "orelse", "finalbody"):
                block = getattr(node, field, None)
                if isinstance(block, list):
                    setattr(node, field, [each for each in block if not _is_a_placeholder(each)])
        return ast.dump(tree)
    except RecursionError:
        return "nested too deeply"


def _is_a_check(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Name("grader")))):
            return True
    return False


def _is_a_placeholder(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name("NotImplementedError") | ast.Call(ast.Name("NotImplementedError"))):
            return True
    return False
