"""What each command builds anew, kept from one command to the next.

The tests give thousands of commands in one process, and this would take much of their time.
"""

import compileall
import contextlib
import copy
import functools
from unittest import mock

import jinja2
import typer.testing

import gpikit
import gpikit_reference
from gpikit.course.assignments.loading import built_in, built_in_names
from gpikit.course.homework import Homework
from gpikit.course.settings import schema
from gpikit.release import outputs, public_data
from helpers import SECRET


@contextlib.contextmanager
def haste():
    """Keep bytecode, the parser, templates, course.toml's classes, checks, and parts of builds."""
    # Under PYTHONDONTWRITEBYTECODE, each command in a process of its own would compile the kit.
    for package in (gpikit, gpikit_reference):
        compileall.compile_dir(package.__path__[0], quiet=2)

    make_model, models = schema._model, {}

    def kept_model(allowed):
        # The classes of all tables have one name, so they are told apart by their identity.
        key = []
        for name, (kind, field) in allowed.items():
            key.append((name, kind if isinstance(kind, type) else repr(kind), repr(field)))
        if tuple(key) not in models:
            models[tuple(key)] = make_model(allowed)
        return models[tuple(key)]

    compile_template, templates = jinja2.Environment.compile, {}

    def kept_template(environment, *source_and_names):
        if source_and_names not in templates:
            templates[source_and_names] = compile_template(environment, *source_and_names)
        return templates[source_and_names]

    draw_checks, checks = Homework._checks, {}

    def kept_checks(homework, tier):
        # What a catalogued mistake does on a case is kept with that very case, and is slow to find.
        name = homework.name
        is_the_kits = name in built_in_names() and homework.answers is built_in(name).answers
        if not is_the_kits or homework.secret != SECRET:
            return draw_checks(homework, tier)
        if (name, tier) not in checks:
            checks[name, tier] = draw_checks(homework, tier)
        return checks[name, tier]

    find_suspects, suspects = public_data._suspects, {}

    def kept_suspects(homework, question, cases):
        public = [c for c in homework.function_checks if c.question == question and not c.hidden]
        key = public_data._all_that_decides_the_suspects(homework, question, public)
        if key not in suspects:
            suspects[key] = find_suspects(homework, question, cases)
        return suspects[key]

    execute, executed = outputs._executed_cells, {}

    # `kept_cells` runs in a build's second thread, where no code may be parsed.
    digests = {}

    def noted_digest(solution, handout):
        digests[solution] = outputs.digest_of_sources(solution, handout)
        return digests[solution]

    def kept_cells(solution, handout):
        key = digests[solution]
        if key not in executed:
            executed[key] = execute(solution, handout)
        return copy.deepcopy(executed[key])

    kept_parser = functools.cache(typer.testing._get_command)
    with (
        mock.patch.object(public_data, "_suspects", kept_suspects),
        mock.patch("gpikit.release.build.digest_of_sources", noted_digest),
        mock.patch.object(outputs, "_executed_cells", kept_cells),
        mock.patch.object(schema, "_model", kept_model),
        mock.patch.object(Homework, "_checks", kept_checks),
        mock.patch.object(jinja2.Environment, "compile", kept_template),
        mock.patch.object(typer.testing, "_get_command", kept_parser),
    ):
        yield
