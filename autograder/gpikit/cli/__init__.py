"""The `gpikit` command. Each subcommand imports what it needs, so that start-up stays quick."""

import gc
import os
import signal
import sys
from typing import Annotated

import typer

from .. import __version__
from ..common.errors import GraderError, KitError
from ..common.files import harmless
from . import (
    build,
    demo,
    grade,
    gradebook,
    hand_out,
    ledger,
    marks,
    quiz,
    settle,
    status,
    variants,
    verify,
)
from .acting import WhichError

app = typer.Typer(
    help="Build and grade assignments on policy iteration. Run it in your course folder. "
    "`gpikit status` says what to do next.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    status.status,
    build.build,
    build.lesson,
    build.new,
    variants.variants,
    grade.grade,
    marks.marks,
    settle.settle,
    quiz.quiz,
    gradebook.gradebook,
    hand_out.share,
    hand_out.feedback,
    hand_out.code,
    ledger.history,
    ledger.choose,
    ledger.assign,
    ledger.date,
    ledger.drop,
    ledger.undo,
    ledger.merge,
    verify.verify,
    demo.demo,
):
    # An amount such as -5 is an answer, and no option.
    app.command(context_settings={"ignore_unknown_options": command is settle.settle})(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gpikit {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Take the options that come before a subcommand."""


def main() -> None:
    """Run the command line, and turn each error that a person can mend into one line."""
    if os.name != "posix":
        sys.exit("gpikit's commands need Linux or macOS. On Windows, use WSL.")
    # The matrices are tiny: threads would only fight over the cores.
    os.environ.update(OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    gc.set_threshold(100_000)  # a class is many small objects, and few of them become garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="gpikit")
    except WhichError as error:
        sys.exit(harmless(f"gpikit: {error.with_commands(sys.argv[1:])}"))
    except (KitError, GraderError) as error:
        sys.exit(harmless(f"gpikit: {error}"))
    except OSError as error:
        where = error.filename or "nothing earlier was lost"
        sys.exit(harmless(f"gpikit: {error.strerror or error}: {where}"))
    finally:
        gc.freeze()  # or Python would search them all once more as it ends
