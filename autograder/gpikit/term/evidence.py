"""Which homework a command's input shows that it is about. Each function returns all that fit."""

import contextlib
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from ..common.errors import UnreadableError
from ..course.assignments.loading import question_ids
from ..course.builds.keys import STAMP
from ..course.builds.records import newest_build
from ..course.builds.wording import Wording, wording_of
from ..ledger.sheets.lines import Sheet
from ..ledger.storage.facts import ADJUSTMENT, QUIZ
from ..lms.columns import columns_called, columns_headed
from ..lms.people import OF_ONE_HOMEWORK, Person, letters
from ..lms.roster import RosterFile, read_class_table
from ..submissions.candidates import lines_found, questions_found
from ..submissions.entries import Entry, listing
from ..submissions.notebook import Work, is_notebook, is_script, read_work
from .term import Term

MOST_READ = 30  # of the files in a download


def by_submissions(term: Term, paths: Iterable[Path]) -> list[str]:
    """Return the homeworks whose notebooks lie in these paths.

    In a class's download, a few students hand in the wrong homework. So a path stands for the
    homework that more than two thirds of its notebooks are, if there is one.
    """
    wordings = {name: wording_of(term.folder, name) for name in term.in_use}
    found: set[str] = set()
    for path in paths:
        entries = listing(path.resolve()) if path.exists() else []
        counts = Counter[str]()
        readable = 0
        for entry in _sample(entries):
            with contextlib.suppress(UnreadableError):
                names = _by_work(term, read_work(entry.name, entry.read()), wordings)
                counts.update(names)
                readable += bool(names)
        most = [name for name, count in counts.items() if 3 * count > 2 * readable]
        found.update(most or counts)
    return sorted(found)


def _sample(entries: Sequence[Entry]) -> list[Entry]:
    files = [entry for entry in entries if is_notebook(entry.name)]
    if not files:
        files = [entry for entry in entries if is_script(entry.name)]
    return files[:: len(files) // MOST_READ + 1]


def _by_work(term: Term, work: Work, wordings: Mapping[str, Wording]) -> list[str]:
    """Return the homeworks of which this has the most questions, and then the most text."""
    lines = lines_found(work, wordings)
    counts = {}
    for name in term.in_use:
        questions = questions_found(work, question_ids(term.folder, name))
        counts[name] = questions, lines[name]
    most = max(counts.values())
    likeliest = [name for name, count in counts.items() if any(count) and count == most]
    stamp = re.search(STAMP, work.text) if len(likeliest) > 1 else None
    if not stamp:
        return likeliest
    stamped = []
    for name in likeliest:
        build = newest_build(term.folder / "release" / name)
        if build and stamp[1] in (build.stamp, *build.earlier_stamps):
            stamped.append(name)
    return stamped or likeliest


def by_sheet(term: Term, sheet: Sheet) -> list[str]:
    """Return the homeworks that a sheet names, or else those that have all of its questions."""
    named = {line.assignment for line in sheet.lines}.intersection(term.in_use)
    if named:
        return sorted(named)
    return by_questions(term, {line.question for line in sheet.lines} - {ADJUSTMENT, QUIZ})


def by_questions(term: Term, ids: Collection[str]) -> list[str]:
    """Return the homeworks that have all of these questions."""
    wanted = {id.lower() for id in ids}
    found = []
    for name in term.in_use:
        if wanted <= {id.lower() for id in question_ids(term.folder, name)}:
            found.append(name)
    return found


def by_open_question(term: Term, id: str) -> list[str]:
    """Return the homeworks in which `gpikit settle` has a question of this id."""
    found = []
    for name in term.graded:
        overview = term.said(name).overview
        if overview and id.casefold() in overview.question_ids:
            found.append(name)
    return found


def by_participants(term: Term, rows: Iterable[Person]) -> list[str]:
    """Return the homeworks that give most of these students the numbers that the rows do."""
    names = {}
    for row in rows:
        for id in row.ids:
            if id.kind in OF_ONE_HOMEWORK:
                names[id] = letters(row.name)
    found = []
    for name in term.graded if names else ():
        overview = term.said(name).overview
        agreements = []
        for line in overview.lines if overview else ():
            for id in line.own_ids:
                if id in names:
                    agreements.append(names[id] == letters(line.person.name))
        if 2 * sum(agreements) > len(agreements):
            found.append(name)
    return found


def by_roster(term: Term, roster: RosterFile) -> list[str]:
    """Return the homeworks that a roster may be for.

    One with no groups and no worksheet's rows serves them all alike, so the first will do.
    """
    table, system = read_class_table(*roster)
    people = system.people(table).values()
    if system.worksheets or any(person.groups for person in people):
        return by_participants(term, people)
    return term.by_due_date(list(term.graded) or term.in_use)[:1]


def by_export(term: Term, export: RosterFile, title: str | None) -> list[str]:
    """Return the homeworks that have a column in this export, or the one of this title."""
    table, system = read_class_table(*export)
    book = system.gradebook(table)
    if book.is_ours:
        return by_participants(term, system.people(table).values())
    columns = columns_called([title], table, book) if title else book.columns
    chosen = {}
    for name, choice in term.claims():
        if choice.system == system.name:
            chosen[name] = columns_headed([choice.title], table, book)
    found = [name for name, own in chosen.items() if any(each in columns for each in own)]
    taken = [column for own in chosen.values() for column in own]
    for name, titles in term.titles().items():
        called = [each for each in columns_called(titles, table, book) if each not in taken]
        if not chosen.get(name) and any(each in columns for each in called):
            found.append(name)
    return sorted(found)
