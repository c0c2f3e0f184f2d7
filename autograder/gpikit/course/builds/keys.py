"""Freezing the keys: naming all that decides each question's result, and storing it."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from typing import NamedTuple

from gpikit_assignments.coursekit.cases import Check
from gpikit_assignments.coursekit.codec import encoded

from ... import __version__
from ...common.names import digest_of_bytes, name_of
from ..assignments.known_mistakes import model
from ..assignments.question import Question
from ..files.given import GIVEN
from ..homework import Homework, digest_of_checks
from ..lessons.text import FENCE, lesson_text
from ..variants.store import Store
from .as_built import frozen_settings, stored_checks
from .records import (
    CHECKS_FILE,
    FORMAT,
    ONLY_ITS_FILES,
    SETTINGS_FILE,
    Build,
    WrongKey,
    builds_in,
    edition_files,
    keep_edition,
    record_build,
)

STAMP = re.compile(r"Handout `([0-9a-f]{8})`")


def freeze(
    store: Store,
    files: Mapping[str, bytes],
    inherited: bool = False,
    solution_fails: Callable[[Check], bool] = lambda _: False,
) -> Build:
    """Record a build of this assignment, unless the last one is the same, and return it.

    `store` has the assignment's problems. `files` are the instructor's, as they were when the
    assignment was loaded. `solution_fails` tries an experiment's test on today's solution.
    """
    homework = store.homework
    earlier = builds_in(homework.release)
    edition = keep_edition(homework.release, _edition(homework, files))
    wrong_keys = _wrong_keys(homework, earlier, solution_fails)
    build = Build(
        id="",
        edition=edition,
        kit=__version__,
        keys=_keys(store, wrong_keys),
        stamp=homework.stamp,
        wrong_keys=wrong_keys,
        variants=store.codes_by_id(),
        asked=homework.asked,
    )
    if earlier and build == _without_history(earlier[-1]):
        return earlier[-1]
    build = _named(_with_history(build, earlier, inherited))
    record_build(homework.release, build)
    return build


def _without_history(build: Build) -> Build:
    return replace(build, id="", follows=(), earlier_stamps=(), inherited=False)


def _with_history(build: Build, earlier: Sequence[Build], inherited: bool) -> Build:
    follows = set()
    stamps = set()
    for other in earlier:
        follows.add(other.id)
        follows.update(other.follows)
        stamps.add(other.stamp)
    return replace(
        build,
        follows=tuple(sorted(follows)),
        earlier_stamps=tuple(sorted(stamps)),
        inherited=inherited,
    )


def for_this_kit(homework: Homework, build: Build) -> Build:
    """Return the build that follows one of another gpikit, with the same questions."""
    keys = _keys(Store(homework), build.wrong_keys)
    return _named(replace(build, kit=__version__, keys=keys, follows=(*build.follows, build.id)))


def after_all(build: Build, others: Sequence[Build]) -> Build:
    """Return the build as one that takes the place of these others too."""
    follows = {build.id, *build.follows}
    follows.update(other.id for other in others)
    return _named(replace(build, follows=tuple(sorted(follows))))


def unknown_stamp(build: Build, text: str) -> str:
    """Return this notebook's stamp if its handout was not built here, and otherwise nothing."""
    stamp = _stamp_in(text)
    if stamp == build.stamp or stamp in build.earlier_stamps:
        return ""
    return stamp


def wrong_keys_for(build: Build, text: str) -> list[WrongKey]:
    """Return the wrong keys that the author of this notebook may have been working against.

    A notebook without a stamp, such as a script, may have come from any handout.
    """
    stamp = _stamp_in(text)
    if not stamp:
        return list(build.wrong_keys)
    return [wrong for wrong in build.wrong_keys if wrong.stamp == stamp]


def _stamp_in(text: str) -> str:
    found = STAMP.search(text)
    return found[1] if found else ""


def _named(build: Build) -> Build:
    """Return the build with the id that its contents give it."""
    return replace(build, id=name_of(asdict(replace(build, id=""))))


def _edition(homework: Homework, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files of an edition: the instructor's, the frozen settings and the checks."""
    checks = homework.instructors_checks
    about = {
        "format": FORMAT,
        "settings": frozen_settings(homework.settings, homework.name),
        "checks": digest_of_checks(chain.from_iterable(checks.values())),
    }
    return {
        **files,
        SETTINGS_FILE: json.dumps(about, indent=1, sort_keys=True).encode(),
        CHECKS_FILE: json.dumps(encoded(checks)).encode(),
    }


def _wrong_keys(
    homework: Homework, earlier: Sequence[Build], solution_fails: Callable[[Check], bool]
) -> tuple[WrongKey, ...]:
    """Return the earlier handouts whose text, public cases or given files lead to other results."""
    last_with_stamp = {build.stamp: build for build in earlier}
    handed_out = []
    for build in earlier:
        if build is not last_with_stamp[build.stamp]:
            continue
        files = edition_files(homework.release, build.edition)
        if files is not None:
            handed_out.append(_handed_out(homework, build, files, solution_fails))
    found = []
    for handout in handed_out:
        if handout.build.stamp != homework.stamp:
            found += _wrong_keys_of(handout, handed_out)
    return tuple(found)


class _HandedOut(NamedTuple):
    """What students saw of an earlier build, and which of its keys lead to other results now."""

    build: Build
    public: Mapping[str, str]  # by question, a name for its public checks
    given: Mapping[str, bytes]
    wrong_keys: Mapping[str, str]

    def shows_the_same(self, question: str, other: "_HandedOut") -> bool:
        """Return whether the two handouts are alike in all that bears on a question."""
        if question not in other.build.keys:
            return False
        asked = self.build.asked.get(question)  # builds before 0.4.0 did not note it
        if asked and asked != other.build.asked.get(question):
            return False
        return (self.public[question], self.given) == (other.public[question], other.given)


def _wrong_keys_of(handout: _HandedOut, handed_out: Sequence[_HandedOut]) -> list[WrongKey]:
    """Return the wrong keys for one handout's students. `handed_out` has the oldest first.

    A hidden check may have been corrected while only other questions changed. So each question
    goes by the last build that showed it as this handout did.
    """
    by_edition: dict[str, dict[str, str]] = defaultdict(dict)
    for id in handout.build.keys:
        alike = [other for other in handed_out if handout.shows_the_same(id, other)]
        last = alike[-1]
        if id in last.wrong_keys:
            by_edition[last.build.edition][id] = last.wrong_keys[id]
    stamp = handout.build.stamp
    return [WrongKey(edition, stamp, questions) for edition, questions in by_edition.items()]


def _handed_out(
    homework: Homework,
    build: Build,
    files: Mapping[str, bytes],
    solution_fails: Callable[[Check], bool],
) -> _HandedOut:
    checks = stored_checks(files[CHECKS_FILE])
    given = _given_files_in(files, homework.name)
    public = {}
    for id in build.keys:
        public[id] = digest_of_checks(check for check in checks["PUBLIC"] if check.question == id)
    wrong_keys = {}
    if build.stamp != homework.stamp:
        wrong_keys = _keys_now_wrong(homework, build, checks, given, solution_fails)
    return _HandedOut(build, public, given, wrong_keys)


def _keys_now_wrong(
    homework: Homework,
    build: Build,
    its_checks: Mapping[str, Sequence[Check]],
    its_given_files: Mapping[str, bytes],
    solution_fails: Callable[[Check], bool],
) -> dict[str, str]:
    """Return an earlier build's keys for the questions in which it leads to other results."""
    keys = {}
    to_try = list(its_checks["PUBLIC"])
    if its_given_files != homework.own_given_files:
        # A number that a student typed was computed with the files that they had. A test may hold
        # that number too, and then it fails today's solution.
        for id in homework.experiments:
            if id in build.keys:
                keys[id] = ONLY_ITS_FILES if id in homework.placed else build.keys[id]
        to_try += [check for check in its_checks["HIDDEN"] if check.test and check.test.is_placed]
    for check in its_checks["HIDDEN"]:
        # A student who was asked something else could not have known of the change.
        was_asked = build.asked.get(check.question)
        if was_asked and was_asked != homework.asked.get(check.question) and check not in to_try:
            to_try.append(check)
    todays_tests = {check.cases[0].call for check in homework.experiment_tests}
    for check in to_try:
        if keys.get(check.question) == build.keys[check.question]:
            continue  # one check that fails is enough
        if check.test and check.test.is_placed:
            is_todays = check.cases[0].call in todays_tests
            is_wrong = check.question in homework.placed and not is_todays and solution_fails(check)
        else:
            is_wrong = check.question in homework.functions and _model_fails(homework, check)
        if is_wrong:
            keys[check.question] = build.keys[check.question]
    return {id: key for id, key in keys.items() if id not in homework.new_key_only}


def _given_files_in(edition: Mapping[str, bytes], assignment: str) -> dict[str, bytes]:
    folder = f"{assignment}/{GIVEN}/"
    files = {}
    for name, data in edition.items():
        if name.startswith(folder):
            files[name.removeprefix(folder)] = data
    return files


def _model_fails(homework: Homework, check: Check) -> bool:
    program = model(homework.answers)
    for case in check.cases:
        ample_fuel = 2 * program.fuel_for(case) + 1
        if program.observe(case, ample_fuel).mismatch:
            return True
    return False


def _keys(store: Store, wrong_keys: Sequence[WrongKey]) -> dict[str, str]:
    """Return each question's key. A question comes after those that it uses."""
    homework = store.homework
    keys: dict[str, str] = {}
    given = {name: digest_of_bytes(data) for name, data in homework.assignment.given.files.items()}
    for question in homework.questions:
        if question.kind == "written":
            keys[question.id] = _written_key(homework, question)
            continue
        parts: list[object] = [__version__, question.id, homework.secret, homework.limits, given]
        parts += [keys.get(used, used) for used in question.uses]
        for wrong in wrong_keys:
            if question.id in wrong.questions:
                parts.append((wrong.stamp, wrong.edition))
        if question.kind == "experiment":
            parts.append(store.shared.code)
        if question.file:
            parts += _instructors_part(homework, question)
        keys[question.id] = name_of(*parts)
    return keys


def _written_key(homework: Homework, question: Question) -> str:
    # Its prompt decides which lines of a notebook are the answer.
    parts = [__version__, question.id, question.prompt, *question.cells]
    worked = homework.assignment.worked.get(question.id)
    if worked:
        parts.append(ast.dump(worked.tree))
    return name_of(*parts)


def _instructors_part(homework: Homework, question: Question) -> list[object]:
    """Return what the kit's version and the secret do not settle of an instructor's question."""
    if question.kind == "experiment":
        file = homework.assignment.experiments[question.id]
        parts: list[object] = [ast.dump(node) for node in file.statements]
        return parts + _around_tests(homework, question) if question.is_placed else parts
    checks = []
    for tier in homework.instructors_checks.values():
        checks += [check for check in tier if check.question == question.id]
    stated = [question.seconds, _hidden_files(homework)]
    mistakes = []
    for mistake in homework.answers.mistakes:
        if mistake.question == question.id:
            mistakes.append(asdict(mistake))
    return [digest_of_checks(checks), homework.answers.code(question.id), mistakes, *stated]


def _around_tests(homework: Homework, question: Question) -> list[object]:
    """Return what else an experiment's tests rest on: the cells before them, and their files."""
    assignment = homework.assignment
    blocks = FENCE.findall(lesson_text(homework))
    names = [name for _, name, _ in blocks]
    before = blocks[: names.index(question.id)]
    code = [source for language, _, source in before if language == "python"]
    handouts = assignment.original.handouts if assignment.original else ()
    original = [asdict(cell) for cell in chain.from_iterable(handouts)]
    return [code, _hidden_files(homework), original]


def _hidden_files(homework: Homework) -> dict[str, str]:
    files = homework.assignment.hidden.files
    return {name: digest_of_bytes(data) for name, data in files.items()}
