"""`gpikit status`: where each homework stands, and the files that show the whole term."""

from collections.abc import Collection

from ..common.files import write_if_changed
from ..course.builds.as_built import built_homework, unbuilt_edits
from ..course.settings.schema import TERM
from ..reports.staff import term_report
from ..reports.staff.commands import Commands
from ..reports.staff.stages import Stage
from ..term.folders import require_the_terms_folder
from ..term.students import Enrolment
from ..term.term import Term
from .writing import DRY_RUN, FEEDBACK, GRADEBOOK


def stages_in(term: Term, troubled: Collection[str]) -> list[Stage]:
    """Return where each homework stands. All but the `troubled` have been brought up to date."""
    names = sorted({*term.in_use, *term.own})
    return [_stage_of(term, name, name in troubled) for name in term.by_due_date(names)]


def _stage_of(term: Term, name: str, is_troubled: bool) -> Stage:
    graded = term.graded.get(name)
    if graded is None:
        sections = [str(each.out) for each in term.all_graded if each.name == name]
        homework = built_homework(term.folder, name) if name in term.built else None
        edits = unbuilt_edits(homework, homework.build) if homework and homework.build else []
        commands = Commands(term.options(name))
        return Stage(name, commands, bool(homework), unbuilt_edits=edits, sections=sections)
    overview = None if is_troubled else term.said(name).overview
    out = graded.out
    return Stage(
        name,
        Commands(graded.options),
        is_built=name in term.built,
        unbuilt_edits=overview.unbuilt_edits if overview else (),
        apart=term.apart_in_doubt(name),
        out=out,
        overview=overview,
        has_a_gradebook=(out / GRADEBOOK).exists(),
        has_feedback=(out / FEEDBACK).exists() and not (out / DRY_RUN).exists(),
    )


def write_term(term: Term, stages: list[Stage]) -> None:
    """Write the page and the table of the whole term."""
    require_the_terms_folder(term.folder)
    overviews = {stage.name: stage.overview for stage in stages if stage.overview}
    students = Enrolment(term, overviews).students
    rules = [term.late_rule(stage.name) for stage in stages]
    free_days = max((rule.free_days for rule in rules if rule), default=0)
    folder = term.folder / TERM
    page = term_report.term_report(stages, students, free_days, folder)
    write_if_changed(folder / term_report.PAGE, page)
    write_if_changed(
        folder / term_report.TABLE, term_report.term_table(stages, students, free_days)
    )
