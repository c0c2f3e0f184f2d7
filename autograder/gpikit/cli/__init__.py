"""The `gpikit` command. Each subcommand imports what it needs, so that start-up stays quick."""

import os
import signal
import sys

import typer

from ..common.errors import GraderError, KitError
from . import build, demo, grade, gradebook, hand_out, ledger, marks, variants, verify

app = typer.Typer(
    help="Build and grade assignments on policy iteration. Run it in your course folder.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    build.build,
    variants.variants,
    grade.grade,
    marks.marks,
    gradebook.gradebook,
    hand_out.share,
    hand_out.feedback,
    hand_out.code,
    ledger.history,
    ledger.choose,
    ledger.assign,
    ledger.drop,
    ledger.undo,
    verify.verify,
    demo.demo,
):
    app.command()(command)


def main() -> None:
    if os.name != "posix":
        sys.exit("gpikit's commands need Linux or macOS. On Windows, use WSL.")
    # The matrices are tiny: threads would only fight over the cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="gpikit")
    except (KitError, GraderError) as error:
        sys.exit(f"gpikit: {error}")
    except OSError as error:
        sys.exit(
            f"gpikit: {error.strerror or error}: {error.filename or 'nothing earlier was lost'}"
        )
