"""Three things that each command builds anew, kept from one command to the next.

A term gives hundreds of commands in one process, and these would take half of its time.
"""

import contextlib
import functools
from unittest import mock

import jinja2
import typer.testing

from gpikit.course import schema


@contextlib.contextmanager
def haste():
    """Keep the command line's parser, templates, and the classes that validate course.toml."""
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

    kept_parser = functools.cache(typer.testing._get_command)
    with (
        mock.patch.object(schema, "_model", kept_model),
        mock.patch.object(jinja2.Environment, "compile", kept_template),
        mock.patch.object(typer.testing, "_get_command", kept_parser),
    ):
        yield
