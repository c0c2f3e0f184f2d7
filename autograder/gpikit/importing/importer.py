"""The steps of an import, and the list of all that was not carried over as it stood."""

import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..common.code_names import as_python
from ..common.files import write_tree, write_whole
from ..common.names import digest_of_bytes
from ..course.assignments.file_names import question_files, require_no_clashes
from ..course.assignments.imported import RECORD, Original, read_original
from ..course.builds.records import builds_in
from ..course.files.given import GIVEN, Given
from ..course.files.starter import without_markers
from ..release.leaks import TELLING, squeezed
from ..release.starters import require_a_free_name, title_of
from .belongings import belongings_of
from .flow import Flow
from .folder import Folder
from .lesson_file import original_cells
from .master import Master, Note, Question, Role, Test
from .merging import Merged, merge_into
from .nbgrader import set_stray_tests_apart
from .question_files import Decisions, has_code
from .reading import read_master
from .same_questions import NOTHING_SAID, Said, keep_earlier_ids
from .translation import Candidate, candidates
from .trying import Trying
from .written_files import keep_back_written_files

STATED_SECONDS = re.compile(r"(?m)^(?:SECONDS = |seconds: )(\d+(?:\.\d+)?)$")


@dataclass
class Imported:
    """What an import did."""

    summary: str
    notes: list[str]
    merged: Merged


def import_master(
    course: Path, name: str, path: Path, say: Callable[[str], None], said: Said = NOTHING_SAID
) -> Imported:
    """Write the assignment, or bring it up to date. `say` is told of each step."""
    home = course / name
    earlier = read_original(home)
    if earlier is None:
        require_a_free_name(course, name)
    require_no_clashes(home)
    master = read_master(path)
    if earlier:
        keep_earlier_ids(master, earlier.questions, _own_questions(course, name), said)
    else:
        keep_earlier_ids(master, {}, (), said)
    belongings = belongings_of(master)
    see_changed_files = keep_back_written_files(master, belongings)
    flow = Flow(master)
    if master.tool == "nbgrader":
        set_stray_tests_apart(master, flow)
    folder = Folder(name, title_of(name), master, flow, belongings)

    trying = Trying(folder, _candidates(folder, see_changed_files))
    if belongings.not_installed:
        what = f"NO TEST WAS TRIED, as this Python lacks {', '.join(belongings.not_installed)}."
        master.note(0, what, f"Run `pip install -r {name}/requirements.txt`, and import again.")
    else:
        say("Trying the tests on the master's solution")
        trying.decide()
    decisions = trying.decisions
    if earlier:
        _keep_earlier_seconds(master, decisions, earlier)
    _note_tests(master, trying)
    shown = _answers_shown(folder, decisions)

    notes = _listed(master.notes)
    summary = _summary(master, decisions)
    texts = folder.texts(decisions) | {"README.md": _readme(master, summary, notes)}
    files = {name: text.encode() for name, text in texts.items()}
    merged = merge_into(home, files | folder.copies, earlier)
    digests = {name: digest_of_bytes(data) for name, data in folder.copies.items()}
    handout = original_cells(master)
    before = earlier.handouts_before(handout) if earlier else ()
    record = Original(path.name, handout, shown, texts, digests, master.known, before)
    write_whole(home / RECORD, record.as_bytes())
    return Imported(summary, notes, merged)


def _own_questions(course: Path, name: str) -> list[str]:
    """Return the id of each question that the folder has, or that any build of it had."""
    ids = [path.stem for path in question_files(course / name)]
    for build in builds_in(course / "release" / name):
        ids += build.keys
    return ids


def _keep_earlier_seconds(master: Master, decisions: Decisions, earlier: Original) -> None:
    """Give each question at least the seconds that the last import did.

    Students were promised those, and a shorter run may only mean that the machine was less busy.
    """
    for question in master.questions:
        files = [earlier.texts.get(f"questions/{question.id}.{kind}", "") for kind in ("py", "md")]
        stated = STATED_SECONDS.search("\n".join(files))
        if stated:
            decisions.seconds[question] = max(float(stated[1]), decisions.seconds.get(question, 0))


def _listed(notes: list[Note]) -> list[str]:
    """Return the notes in the order of their cells. One that several cells share comes once."""
    cells: dict[tuple[str, str], list[int]] = {}
    for note in sorted(notes, key=lambda note: note.cell):
        cells.setdefault((note.what, note.advice), []).append(note.cell)
    lines = []
    for (what, advice), numbers in cells.items():
        place = f"{_cells(numbers).capitalize()}: " if any(numbers) else ""
        lines.append(f"{place}{what} {advice}".strip())
    return lines


def _candidates(folder: Folder, see_changed_files: set[Test]) -> dict[Test, list[Candidate]]:
    files = folder.belongings.hidden | folder.belongings.given
    modules: dict[str, str] = {}  # a package counts as one
    for name, data in files.items():
        if name.endswith(".py"):
            module = name.partition("/")[0].removesuffix(".py")
            modules[module] = modules.get(module, "") + data.decode(errors="replace") + "\n"

    found = {}
    with tempfile.TemporaryDirectory() as scratch:
        # `from helpers import *` can be understood only by importing the helpers.
        write_tree(Path(scratch, GIVEN), files)
        with Given([Path(scratch)]).at_hand():
            for piece in folder.master.pieces:
                for test in filter(has_code, piece.tests):
                    found[test] = candidates(
                        folder.flow, piece, test, modules, folder.belongings.hidden
                    )
    for test in see_changed_files.intersection(found):
        found[test] = [candidate for candidate in found[test] if candidate.why_in_notebook]
    return found


def _note_tests(master: Master, trying: Trying) -> None:
    decisions = trying.decisions
    for question in master.questions:
        for test in question.tests:
            if test in decisions.carried:
                _note_weaknesses(master, test, decisions.carried[test])
            elif has_code(test) or test.points:
                _note_left_out(master, question, test, trying)
        if question.tests and not decisions.tests_of(question):
            master.note(question.cell, f"{question.id} has no test left, so a person marks it.")
        elif question.tests and not master.pieces_of(question, Role.ANSWER):
            what = f"{question.id} has tests, and no marked solution for students to write."
            master.note(
                question.cell, what, "If it is not about earlier cells, its points are free."
            )
        elif question.tests and master.pieces_of(question, Role.REPLY):
            what = f"The words in the solution of {question.id} are left out, as tests mark it."
            master.note(question.cell, what)

    pointless = [each.id for each in master.questions if not each.points and not each.tests]
    if pointless:
        what = f"No total waits for {', '.join(pointless)}, as they have no tests and no points."
        master.note(0, what, "To have one marked, set `points:` in its file.")

    by_value = [
        test for test in decisions.carried if test.result and not decisions.carried[test].caveat
    ]
    if by_value:
        cells = _cells([test.cell for test in by_value])
        what = f"Otter compared printed text in {cells}. These now compare values"
        what += ": `np.True_` counts as `True`, 3.0 as 3, and 0.30000000000000004 as 0.3."
        master.note(0, what, "If a test is about rounding, have it `assert` with `==`.")


def _cells(numbers: list[int]) -> str:
    return f"cell{'s' if len(numbers) > 1 else ''} {', '.join(map(str, numbers))}"


def _note_weaknesses(master: Master, test: Test, candidate: Candidate) -> None:
    if candidate.caveat:
        master.note(test.cell, candidate.caveat, "Better, have it `assert` on values.")
    if candidate.why_in_notebook:
        what = (
            f"This test {candidate.why_in_notebook}. So it runs inside the notebook, as in "
            f"{master.tool}, where a student could tamper with it."
        )
        master.note(
            test.cell, what, "To be safe, have it compare plain data, without `in_notebook`."
        )
    if as_python(test.source) != test.source:
        master.note(test.cell, "A magic or a shell line in this test is left out.")


def _note_left_out(master: Master, question: Question, test: Test, trying: Trying) -> None:
    if test in trying.failures:
        lines = [line.strip() for line in trying.failures[test].split("\n")]
        why = f"the master's own solution fails it ({'; '.join(lines[1:4] or lines)[:300]})"
        if "FileNotFoundError" in why and test.is_hidden:
            why += ". A test that must run inside the notebook cannot read the files in hidden/"
        elif test.result and "NameError" not in why:
            why += f". Its saved output, `{test.result[:60]}`, may be an old one"
        else:
            why += ". If it builds on an earlier test, repeat those steps in it"
    elif has_code(test):
        why = "it is not Python that a function can hold"
    else:
        why = "it has no code"
    what = f"This test is left out, as {why}."
    if test.points and trying.decisions.tests_of(question):
        what += f" With it, {question.id} loses {round(test.points, 2):g} of its points."
    master.note(test.cell, what, "Mend the master, and import again.")


def _answers_shown(folder: Folder, decisions: Decisions) -> tuple[str, ...]:
    """Return the lines of answers that students get elsewhere, as they did from the other tool."""
    master = folder.master
    public = [piece.source for piece in master.pieces if piece.role in (Role.TEXT, Role.CODE)]
    public += [data.decode(errors="replace") for data in folder.belongings.given.values()]
    for test, candidate in decisions.carried.items():
        if not test.is_hidden:
            public += [candidate.body, *candidate.helpers]
    everything = _without_quotes(squeezed("".join(public)))

    shown = []
    for piece in master.pieces:
        if piece.role not in (Role.ANSWER, Role.REPLY):
            continue
        for line in without_markers(piece.source).split("\n"):
            text = squeezed(line)
            is_the_answers = text not in squeezed(piece.handed_out or "")
            if len(text) >= TELLING and is_the_answers and _without_quotes(text) in everything:
                shown.append(line)
                if not re.match(r"\s*(import|from) ", line):
                    what = f"Students can read this line of the answer elsewhere: `{line.strip()}`."
                    master.note(piece.cell, what, f"They could in {master.tool}'s handout too.")
    return tuple(shown)


def _without_quotes(text: str) -> str:
    return text.replace("'", "").replace('"', "")


def _summary(master: Master, decisions: Decisions) -> str:
    """Return how many test cells were carried over, and how."""
    tests = [test for question in master.questions for test in question.tests if has_code(test)]
    every = {test.cell for test in tests}
    left_out = {test.cell for test in tests if test not in decisions.carried}
    inside = {test.cell for test, way in decisions.carried.items() if way.why_in_notebook}
    summary = f"Imported {_count(master.questions, 'question')} from {master.tool}"
    if not every:
        return f"{summary}, with no tests."
    summary += f", and {len(every - left_out)} of their {_count(every, 'test')}"
    if inside - left_out:
        summary += f". Of those, {len(inside - left_out)} must run inside the notebook"
    return f"{summary}."


def _count(things: Iterable[object], noun: str) -> str:
    count = len(list(things))
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _readme(master: Master, summary: str, notes: list[str]) -> str:
    lines = [f"# Imported from {master.path.name}", "", summary, ""]
    if notes:
        lines += ["These things are not as they were. Cells are counted in the master, from 1.", ""]
        lines += [f"- {note}" for note in notes]
    return "\n".join(lines).rstrip() + "\n"
