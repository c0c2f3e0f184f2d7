"""`gpikit status`: what it prints."""

from pathlib import Path

from .acting import tell_of_others
from .output import say


def status() -> None:
    """Show where each homework stands, and what to run next."""
    from ..course.settings.schema import COURSE_FILE, TERM
    from ..reports.staff.term_report import PAGE, TABLE
    from ..workflows.status import stages_in, write_term
    from ..workflows.term import Catching

    catching = Catching(Path())
    troubled = tell_of_others(catching.everything())
    term = catching.term
    stages = stages_in(term, troubled)
    for stage in stages:
        say(f"{stage.name}: {'; '.join(stage.facts)}.")
        step = stage.next_step
        say(f"  Next, {step.text}: `{step.command}`" if step else "  Nothing is left to do.")
    gone = [folder for folder, name in term.named.items() if name is None]
    if gone and any(stage.is_built and not stage.out for stage in stages):
        say(f"Named with --out before, and not there now: {', '.join(gone)}")
    if not stages:
        print("No homework is built in this folder. Go to your course folder, or begin one here:")
        print("  with the kit's first homework: `gpikit build policy-iteration`")
        print("  with one of your own: `gpikit new homework-1`")
    elif Path(COURSE_FILE).exists():
        write_term(term, stages)
        print(f"The term is in {Path(TERM, PAGE)} and {Path(TERM, TABLE)}")
