"""Flags and marks in words. This comes last, and nothing reads the words again."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

from ..common.pages import shown
from ..course.lateness import late_by
from ..grading.verdict import QuestionResult
from ..ledger.attempts import Attempt
from ..ledger.facts import Mark, QuizMark
from ..ledger.flags import Flag, FlagKind
from ..ledger.grades import Grades
from ..ledger.standing import Standing

MOST_QUESTIONS = 4  # that one flag names
ON_MARKS = {
    FlagKind.RIVAL_MARKS,
    FlagKind.ANSWER_CHANGED,
    FlagKind.POINTS_CHANGED,
    FlagKind.RUBRIC_CHANGED,
    FlagKind.RESULT_CHANGED,
    FlagKind.WORK_NOT_HELD,
    FlagKind.SECOND_OR_CORRECTION,
}
ON_ATTEMPTS = {
    FlagKind.OWNER_IN_DOUBT,
    FlagKind.MEMBER_IN_DOUBT,
    FlagKind.UNORDERED,
    FlagKind.RIVAL_CHOICES,
    FlagKind.CHOSEN_AND_DROPPED,
    FlagKind.LATER_HAS_NO_SCORE,
    FlagKind.LATER_IS_NO_WORK,
    FlagKind.OTHER_WORK,
}
ON_TIME = {
    FlagKind.NO_TIME: "nothing says when it was handed in",
    FlagKind.NO_ZONE: "its lateness depends on a time zone: set `zone` in the late rule",
    FlagKind.NO_ROW: (
        "no grading worksheet is known to be about this upload: grade the zip as Moodle wrote it, "
        "with a new worksheet as --roster"
    ),
    FlagKind.TIME_IN_DOUBT: (
        "its time is from a zip that a student could have made: if the system made it, grade it "
        "again with --layout download"
    ),
    FlagKind.VERDICT_DIFFERS: "Moodle does not call it late, but by course.toml it may be",
    FlagKind.LATER_UPLOAD: (
        "a worksheet shows a later change than this upload: if that is a new file, grade a new "
        "download"
    ),
    FlagKind.DRAFT: "it is a draft that was never submitted",
    FlagKind.OTHER_ZONE: "its receipt names a zone that is not the course's, and could be several",
    FlagKind.RIVAL_VERDICTS: "the worksheet that came last calls it later than an earlier one did",
    FlagKind.REMOVED: "the last worksheet shows no submission: if it was removed, `gpikit drop` it",
    FlagKind.EXTENSION_CLOCK: (
        "it came near the end of an extension, and the worksheet does not show in which zone that "
        "is: put the extension into course.toml"
    ),
    FlagKind.RIVAL_DATES: "copies of the ledger date it differently",
}


def attention_in(grades: Grades) -> dict[str, list[str]]:
    """Return what a person should know, by student."""
    attention = {}
    for standing in grades.standings:
        if standing.flags:
            attention[standing.id] = [in_words(flag, standing) for flag in standing.flags]
    return attention


def not_graded(grades: Grades) -> list[str]:
    """Return the files that are nobody's, until a person assigns or drops them."""
    return [f"attempt {stray.number}: {stray.upload.origin}" for stray in grades.strays]


def mark_in_words(mark: Mark) -> str:
    """Return what was given, and by whom."""
    if mark.erases:
        value = "erased"
    elif mark.mark is None:
        value = "a comment"
    else:
        value = shown(mark.mark)
    return f"{value} from {mark.who} in {mark.sheet}"


def quiz_mark_in_words(mark: QuizMark) -> str:
    """Return what a sheet says of a quiz."""
    value = mark.word or f"{shown(mark.mark)} of {shown(mark.out_of)}"
    return f"{value} from {mark.login or 'someone'} in {mark.sheet}"


def on_rival_quiz_marks(rivals: Iterable[QuizMark]) -> str:
    """Return what to tell of quiz marks that differ."""
    return (
        f"the quiz marks differ ({', and '.join(map(quiz_mark_in_words, rivals))}): pass a sheet "
        "with the one that counts to `gpikit quiz --marks FILE --latest`"
    )


def why_it_waits(flag: Flag) -> str:
    """Return why a mark waits, for a place that shows the question already."""
    marks: list[Mark] = flag.details["marks"]
    first = mark_in_words(marks[0])
    match flag.kind:
        case FlagKind.RIVAL_MARKS:
            return f"the marks conflict: {', and '.join(map(mark_in_words, marks))}"
        case FlagKind.ANSWER_CHANGED:
            return f"the work has changed since it got {first}"
        case FlagKind.POINTS_CHANGED:
            return f"it got {first} when it was out of {shown(marks[0].out_of)}"
        case FlagKind.RUBRIC_CHANGED:
            return f"the rubric has changed since it got {first}{_on_items(flag)}"
        case FlagKind.RESULT_CHANGED:
            return f"it got {first} in place of a result that a new grading has changed"
        case FlagKind.WORK_NOT_HELD:
            return (
                f"{first} was given on work that this ledger does not hold. Grade that work, or "
                "`gpikit merge` the ledger that has it"
            )
    own, *others = (f'{mark_in_words(mark)} ("{mark.comment}")' for mark in marks)
    return (
        f"are {own} and {' and '.join(others)} two adjustments, or does one correct the other? In "
        "marks.csv, enter the amount of each that counts, and `erase` for any other"
    )


def _on_items(flag: Flag) -> str:
    """Return the end of a sentence that says how a rubric has changed."""
    new = flag.details["new"]
    gone = flag.details["gone"]
    if not new:
        return ", and an item that was ticked is gone"
    words = f', and has an item that its marker did not see: "{new[0].text[:60]}"'
    if gone:
        ids = _either(f"{{#{id}}}" for id in gone)
        words += f". If that only rewords an item, end it with that item's id, {ids}"
    return words


def why_it_is_blocked(result: QuestionResult) -> str:
    """Return why a person must look at a result, for a place that shows the question already."""
    if result.obstacle:
        return f"could not be run here ({result.obstacle})"
    return (
        f"may fail only through the helper {result.shared_helper}, which {result.charged_to} "
        "pays for"
    )


def in_words(flag: Flag, standing: Standing) -> str:
    """Return one of this student's flags as a phrase, with the way to settle it."""
    details = flag.details
    if flag.kind in ON_MARKS:
        return f"{details['question']} waits: {why_it_waits(flag)}"
    if flag.kind in ON_TIME:
        return _on_time(flag)
    if flag.kind in ON_ATTEMPTS:
        return _on_attempts(flag, standing)
    match flag.kind:
        case FlagKind.RIVAL_BUILDS:
            return (
                "the ledger holds builds with different questions, and neither was made from the "
                "other: run `gpikit grade --these-keys` in the folder whose build should count"
            )
        case FlagKind.UNMERGED_COPY:
            path = shlex.quote(str(details["path"]))
            return f"another copy of the ledger holds more: `gpikit merge {path}`, or move it away"
        case FlagKind.RIVAL_GROUPS:
            steps = _either(details["steps"])
            return f"two rosters put them in different groups: `gpikit undo` one (step {steps})"
        case FlagKind.NO_SCORE:
            return f"{details['status']}: {details['cause']}".removesuffix(": ")
        case FlagKind.STALE:
            return f"has not been graded with today's key of {_few(details)}: run `gpikit grade`"
        case FlagKind.STALE_WITHOUT_FILES:
            return (
                f"has not been graded with today's key of {_few(details)}, and its files were not "
                "kept: run `gpikit grade` on its download"
            )
        case FlagKind.COULD_NOT_RUN:
            questions = ", ".join(details["questions"])
            return f"{questions} could not be run here ({details['why']}): look, and enter a mark"
        case FlagKind.SHARED_HELPER:
            return (
                f"{', '.join(details['questions'])} may fail only through the helper "
                f"{details['helper']}, which {details['charged']} pays for: look, and enter a mark"
            )
        case FlagKind.NO_QUIZ_MARK:
            return "has no quiz mark: enter one, `absent` or `excused`, with `gpikit quiz --marks`"
        case FlagKind.RIVAL_QUIZ_MARKS:
            return on_rival_quiz_marks(details["rivals"])
        case FlagKind.LEFT_THE_GROUP:
            return f"{details['student']} is no longer in its group"
        case FlagKind.LATE:
            return late_by(details["days"]) if details["days"] else "late"
        case FlagKind.UNKNOWN_EXTENSION:
            return (
                f"is the extension for {details['name']} theirs? No one student has that id: "
                "correct it, or pass a roster that has it to `gpikit grade`"
            )
        case FlagKind.HANDOUTS_NAME:
            return "still has the handout's name: whose is it?"
        case FlagKind.NAMESAKE:
            return f"another submission, {details['student']}, has the same name"
        case FlagKind.NOT_ON_ROSTER:
            return "is not on the roster"
        case FlagKind.UNCONFINED:
            return "graded with --unconfined"
        case FlagKind.SAME_VARIANT:
            return f"has the same variant as {', '.join(details['students'])}"
        case FlagKind.FROM_THE_JUDGE:
            return str(details["text"])
    raise NotImplementedError(f"{flag.kind} has no wording yet")


def _on_time(flag: Flag) -> str:
    """Return a question of when work came. It names no attempt, as a class often shares it."""
    question = ON_TIME[flag.kind]
    stated = flag.details["stated"]
    if stated is None:
        return f"{question}. `gpikit date` settles it"
    return f"{question}. `gpikit date STUDENT as-stated` counts it as {late_by(stated)}"


def _on_attempts(flag: Flag, standing: Standing) -> str:
    """Return a flag about whose an attempt is, or about which attempt counts."""
    attempts: list[Attempt] = flag.details.get("attempts") or [flag.details["attempt"]]
    attempt = attempts[0]
    number = attempt.number
    verdict = attempt.verdict
    student = shlex.quote(standing.id)
    either = _either(f"{each.number} ({each.upload.origin})" for each in attempts)
    match flag.kind:
        case FlagKind.OWNER_IN_DOUBT:
            return f"whose is attempt {either}? {attempt.doubt}: `gpikit assign {number} STUDENT`"
        case FlagKind.MEMBER_IN_DOUBT:
            return (
                f"one export lists them in the group of attempt {number}, and another does not: "
                "grade the newer export with --latest"
            )
        case FlagKind.UNORDERED:
            question = (
                f"is attempt {either} the later? Grade the later again with --latest, or "
                f"`gpikit choose {student} ATTEMPT`"
            )
            if standing.person:
                return question
            return f"{question}. If one is another student's, `gpikit assign ATTEMPT NAME --new`"
        case FlagKind.RIVAL_CHOICES:
            return (
                f"should attempt {either} count? Each was chosen: `gpikit choose {student} ATTEMPT`"
            )
        case FlagKind.CHOSEN_AND_DROPPED:
            return (
                f"attempt {number} was both chosen and dropped: `gpikit choose {student} ATTEMPT`, "
                "or `gpikit undo` one of those steps"
            )
        case FlagKind.LATER_HAS_NO_SCORE:
            return f"attempt {number} has no score ({verdict.cause})"
        case FlagKind.LATER_IS_NO_WORK:
            why = verdict.cause or verdict.status
            return f"keeps its earlier marks, as attempt {number} does not count ({why})"
    other: Attempt = flag.details["other"]
    score = shown(other.verdict.score(standing.homework.autograded))
    return f"attempt {number} counts, not {other.number} (checks: {score})"


def _either(choices: Iterable[object]) -> str:
    return " or ".join(map(str, choices))


def _few(details: Mapping[str, Any]) -> str:
    """Return a flag's questions by name, or their number if they are many."""
    questions = details["questions"]
    if len(questions) > MOST_QUESTIONS:
        return f"{len(questions)} questions"
    return ", ".join(questions)
