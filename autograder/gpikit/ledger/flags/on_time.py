"""The questions on when work came. Each function returns a lateness that carries its question."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product

from ...common.errors import KitError
from ...common.names import name_of
from ...course.settings.late_rule import HOUR, MINUTE, WIDEST, Days, LateRule, late_by, zone_named
from ...lms.system import System
from ..attempts.work import Work
from ..lateness.case import Case, Lateness
from ..lateness.changes import AS_STATED, FILE_TIME, Change, change_in
from ..lateness.clocks import COURSE, SAME, Clock, as_a_shift
from ..lateness.worksheets import Worksheet
from ..storage.facts import Drop, Fact, Topic, named
from ..storage.replies import NO, YES, Replies
from ..students.directory import Directory
from ..students.rosters import as_the_newest
from .flag import Answer, Flag, Typed, letter
from .kinds import FlagKind

ON_TIME = "on-time"
DRAFT, REMOVED = "draft", "removed"  # states in which work can be said to count all the same
DATED = "dated"  # likewise, for a date that its system no longer bears out
FOR_GOOD = "never"
A_TIME = 'a time such as "2027-01-31 23:15", or a number of days such as "2 days"'


def time_or_days_in(text: str, rule: LateRule | None) -> tuple[str, int | None, str]:
    """Return what a person has typed, as `Dating.says` has it."""
    days = re.fullmatch(r"(\d{1,3})[ -]?days?", text.strip().casefold())
    if days:
        count = int(days[1])
        return "", count, rule.counted_from() if rule and count else ""
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        moment = None
    # A date alone would be taken for the midnight at which it begins.
    if moment is None or ":" not in text or not 2000 <= moment.year < 2100:
        raise KitError(f'"{text}" is not {A_TIME}, nor `{ON_TIME}` or `{AS_STATED}`.')
    if rule:
        moment = rule.in_zone(moment)
    if moment.tzinfo is None:
        raise KitError(
            f'In which zone is that? Give its offset, as in "{text}-05:00", or set `zone` in the '
            "late rule of course.toml."
        )
    return moment.isoformat(), None, ""


def _answer(text: str, word: str, *facts: Fact) -> Answer:
    """Return an answer that reads the same for one student and for many."""
    return Answer(text, word, facts, for_all=text)


def _on_time(case: Case) -> Answer:
    return _answer("it was on time", ON_TIME, case.dating(days=0))


def _late(case: Case, days: int) -> Answer:
    if not days:
        return _on_time(case)
    word = "1-day" if days == 1 else f"{days}-days"
    text = f"it was {late_by(days)}"
    if case.extensions:
        text += ", after their extension"
    due = case.rule.counted_from(case.extensions) if case.rule else ""
    return _answer(text, word, case.dating(days=days, due=due))


def _asked(kind: FlagKind, text: str, case: Case, answers: Sequence[Answer], days: int) -> Lateness:
    """Return a lateness that waits, and charges `days` meanwhile. A typed time settles it too."""
    typed = Typed(A_TIME, lambda text: [case.dating(*time_or_days_in(text, case.rule))])
    as_stated: Sequence[Fact] = ()
    for answer in answers:
        if answer.word == AS_STATED:
            as_stated = answer.facts
    return Lateness(days, Flag(kind, text, answers, typed), as_stated)


def no_time(case: Case) -> Lateness:
    """Ask when work came that no system has dated."""
    text = "nothing says when it was handed in"
    return _asked(FlagKind.NO_TIME, text, case, [_on_time(case), _late(case, 1)], days=0)


def late_with_no_time(case: Case, system: System) -> Lateness:
    """Ask when work came that its system only calls late."""
    text = f"{system.name} calls it late, but its download does not say by how much"
    return _asked(FlagKind.NO_TIME, text, case, [_late(case, 1), _on_time(case)], days=0)


def who_deducts(case: Case, system: System) -> Lateness:
    """Ask, once for the class, whether the system applies a late policy of its own."""
    name = system.name
    answers = []
    for word, text in (
        (YES, f"{name} deducts, so the kit does not"),
        (NO, "the kit deducts, once it is told when each piece of late work came"),
    ):
        answers.append(Answer(text, word, [case.replies.new(Topic.DEDUCTS, name, says=word)]))
    text = f"course.toml has a late rule. Does {name} deduct for lateness itself?"
    return Lateness(flag=Flag(FlagKind.WHO_DEDUCTS, text, answers))


def time_in_doubt(case: Case) -> Lateness:
    """Ask about a time that a student may have written."""
    text = "its time is from a zip that a student could have made"
    answers = [_answer("the system made that zip", AS_STATED, case.dating()), _on_time(case)]
    return _asked(FlagKind.TIME_IN_DOUBT, text, case, answers, days=0)


def rival_dates(case: Case) -> Lateness:
    """Ask which of two people's datings holds."""
    said = {dating.says for dating in case.datings}
    answers = []
    for place, (time, days, due) in enumerate(sorted(said, key=str)):
        words = "as its system states" if days is None else late_by(days)
        if due:
            words += f", counted from {due}"
        dating = case.dating(time, days, due)
        answers.append(Answer(f"it came {time or words}", letter(place), [dating]))
    text = "copies of the ledger date it differently"
    return _asked(FlagKind.RIVAL_DATES, text, case, answers, days=0)


def due_changed(case: Case, counted: int, days: int) -> Lateness:
    """Ask about days that were counted from another due date. If that moved, they are `days`."""
    moved = Answer(
        f"the due date has moved, so it is {late_by(days)}",
        "moved",
        _late(case, days).facts,
        for_all="the due date has moved, and the days move with it",
    )
    still = _late(case, counted)
    stands = Answer(
        f"the due date was only mistyped: {still.text}",
        "keep",
        still.facts,
        for_all="the due date was only mistyped, and the days stand",
    )
    text = "its days of lateness were counted before the due date was changed"
    return _asked(FlagKind.DAYS_IN_DOUBT, text, case, [moved, stands], min(counted, days))


def moved_in_its_system(case: Case) -> Flag:
    """Ask, once for the class, about a due date that may have been moved in the system alone."""
    assert case.rule
    stands = case.replies.new(Topic.DUE_STANDS, case.rule.counted_from(), says=YES)
    answers = [
        Answer("you have corrected `due` in course.toml", command=["marks"]),
        Answer("`due` counts for emailed work, and for the order of free days", "keep", [stands]),
    ]
    text = "the worksheet shows a later deadline than `due` in course.toml. Was it moved?"
    return Flag(FlagKind.VERDICT_DIFFERS, text, answers, alike=Topic.DUE_STANDS)


def no_longer_late(case: Case) -> Lateness:
    """Ask about dated work that its system called late, and now does not."""
    stands = case.replies.new(Topic.COUNTS, case.attempt.id, DATED, says=YES)
    answers = [_on_time(case), _answer("the date that was given stands", "keep", stands)]
    text = f"it was dated, but {case.attempt.system.name} no longer calls it late"
    return Lateness(flag=Flag(FlagKind.RIVAL_DATES, text, answers, alike=DATED))


def sure_or_asked(days: Days, case: Case, clock: Clock | None) -> Lateness:
    """Return the lateness of so many days. If their range matters, ask for what would narrow it."""
    rule = case.rule
    if rule is None or rule.is_sure(days) or case.takes_times_as_stated:
        return Lateness(days.as_stated)
    as_stated = [] if case.datings else [case.dating()]
    if clock and not clock.zone:
        return Lateness(days.as_stated, _on_a_zone(clock, case.replies), as_stated)
    if not rule.zone and case.replies.to(Topic.ZONE, COURSE):
        return Lateness(days.as_stated)
    if not rule.zone:
        return Lateness(days.as_stated, _on_the_courses_zone(case.replies), as_stated)
    answers = [_late(case, count) for count in range(days.least, days.most + 1)]
    text = "it came so near the end of a day that the system's rounded time does not say which"
    asked = _asked(FlagKind.DAYS_IN_DOUBT, text, case, answers, days.as_stated)
    return Lateness(asked.days, asked.flag, as_stated)


def _typed_zone(clock: str, replies: Replies) -> Typed:
    def facts_for(text: str) -> list[Fact]:
        return [replies.new(Topic.ZONE, clock, says=zone_named(text, "The answer"))]

    return Typed("a zone such as Europe/Berlin", facts_for)


def _on_a_zone(clock: Clock, replies: Replies) -> Flag:
    same = replies.new(Topic.ZONE, clock.name, says=SAME)
    answers = [Answer("in the course's zone", "same", [same])]
    ahead = clock.ahead_if_due_agrees
    if ahead:
        shifted = replies.new(Topic.ZONE, clock.name, says=as_a_shift(ahead))
        text = f"{_ahead_in_words(ahead)} the course's: the due date was not moved"
        answers.append(Answer(text, "shifted", [shifted]))
    text = f"in which zone are {clock.words}?"
    return Flag(FlagKind.NO_ZONE, text, answers, _typed_zone(clock.name, replies))


def _on_the_courses_zone(replies: Replies) -> Flag:
    same = replies.new(Topic.ZONE, COURSE, says=SAME)
    answers = [Answer("in the zone of the download's times, as they are written", "same", [same])]
    text = "in which zone is the due date? The late rule has no `zone`"
    return Flag(FlagKind.NO_ZONE, text, answers, _typed_zone(COURSE, replies))


def _ahead_in_words(ahead: timedelta) -> str:
    if not ahead:
        return "the same as"
    hours, minutes = divmod(abs(ahead) // MINUTE, 60)
    return f"{hours}:{minutes:02} hours {'ahead of' if ahead > timedelta() else 'behind'}"


def on_an_offset(sheet: Worksheet, replies: Replies) -> Flag:
    """Return the question of how the clock of a worksheet stands to that of the files."""

    def reply(*offsets: timedelta) -> list[Fact]:
        says = " ".join(map(as_a_shift, offsets))
        return [replies.new(Topic.OFFSET, sheet.roster.id, says=says)]

    def typed(text: str) -> list[Fact]:
        match = re.fullmatch(r"(ahead|behind) (\d\d?):([0-5]\d)", text.strip().casefold())
        ahead = int(match[2]) * HOUR + int(match[3]) * MINUTE if match else None
        if not match or ahead is None or ahead > WIDEST:
            raise KitError(f'"{text}" is not such as "ahead 10:30" or "behind 5:00".')
        return reply(ahead if match[1] == "ahead" else -ahead)

    fits = sheet.possible_offsets
    choices = []
    for offset in sorted(fits, key=lambda offset: -len(fits[offset])):
        text = f"{_ahead_in_words(offset)} the site's (rows that fit: {len(fits[offset])})"
        choices.append((text, reply(offset)))
    for offset in fits:
        if offset + HOUR in fits:
            text = f"{_ahead_in_words(offset)} the site's, and an hour more as the clocks changed"
            choices.append((text, reply(offset, offset + HOUR)))
    answers = [Answer(text, letter(place), facts) for place, (text, facts) in enumerate(choices)]
    text = f"how does the zone of whoever downloaded {sheet.roster.origin} stand to the site's?"
    return Flag(FlagKind.NO_OFFSET, text, answers, Typed('such as "ahead 10:30"', typed))


def _change_counts(case: Case, change: Change, at: str) -> Fact:
    return case.replies.new(Topic.CHANGE, case.attempt.id, change.text, says=at)


def no_offset(case: Case, change: Change, days: int) -> Lateness:
    """Ask, once for the class, how a worksheet's times compare with the files'."""
    flag = on_an_offset(change.sheet, case.replies)
    is_said = case.replies.to(Topic.CHANGE, case.attempt.id, change.text)
    return Lateness(days, flag, [] if is_said else [_change_counts(case, change, AS_STATED)])


def no_row(case: Case, change: Change | None = None) -> Lateness:
    """Ask about work that no worksheet is known to show. `change` may be its row."""
    text = (
        "no grading worksheet is known to be about this upload: grade the zip as "
        f"{case.attempt.system.name} wrote it, with a new worksheet as --roster"
    )
    answers = [_on_time(case)]
    if change:
        fact = _change_counts(case, change, AS_STATED)
        answers.insert(0, _answer("the worksheet is about this upload", AS_STATED, fact))
    return _asked(FlagKind.NO_ROW, text, case, answers, days=0)


def later_change(case: Case, change: Change, days: int, has_a_file_time: bool) -> Lateness:
    """Ask about a change that came after the file which the ledger holds."""
    text = (
        f"the worksheet shows a later change than this file, on {change.text}. If that is a new "
        "file, grade a new download"
    )
    submitted = _change_counts(case, change, AS_STATED)
    answers = [_answer("this file was submitted then", AS_STATED, submitted)]
    if has_a_file_time:
        earlier = _change_counts(case, change, FILE_TIME)
        answers.append(_answer("this file counts, at its own time", FILE_TIME, earlier))
    else:
        answers.append(_on_time(case))
    return _asked(FlagKind.LATER_CHANGE, text, case, answers, days)


def change_in_snapshot(case: Case, change: Change, days: int) -> Lateness:
    """Tell of a change that counts as a press of Submit, as the worksheet came with the files."""
    text = (
        f"was submitted on {change.text}, after the download's last file. If the worksheet is "
        "newer than the download, grade a new download"
    )
    return Lateness(days, Flag(FlagKind.CHANGE_IN_SNAPSHOT, text))


def _counts_or_not(kind: FlagKind, text: str, state: str, case: Case, days: int) -> Lateness:
    attempt = case.attempt
    counts = case.replies.new(Topic.COUNTS, attempt.id, state, says=YES)
    left_out = case.replies.new(Topic.COUNTS, attempt.id, state, says=NO)
    ids = tuple(own.id for own in case.same_work)
    drop = Drop(id=name_of(ids, left_out.id), attempts=ids)  # a new fact, if it was left out before
    answers = [
        _answer("it counts all the same", AS_STATED, counts),
        _answer("leave it out", "drop", drop, left_out),
    ]
    return _asked(kind, text, case, answers, days)


def draft(case: Case, days: int) -> Lateness:
    """Ask whether a draft counts."""
    text = "it is a draft that was never submitted"
    return _counts_or_not(FlagKind.DRAFT, text, DRAFT, case, days)


def removed(case: Case, days: int) -> Lateness:
    """Ask whether work counts that the system no longer has."""
    text = "the last worksheet shows no submission, so it may have been removed"
    return _counts_or_not(FlagKind.REMOVED, text, REMOVED, case, days)


def on_work_that_was_left_out(
    work: Work, newest: Worksheet, drops: Sequence[Drop], replies: Replies
) -> Iterator[Flag]:
    """Yield a question if work that was left out as a draft, or as removed, is submitted now."""
    change = change_in(newest, [work.student])
    if not change or change.progress.is_draft:
        return
    if any(change.has_the_time_of(attempt) for attempt in work.attempts):
        return
    for attempt, state in product(work.withdrawn, (DRAFT, REMOVED)):
        if not attempt.was_dropped or replies.said(Topic.COUNTS, attempt.id, state) != NO:
            continue
        counts = replies.new(Topic.COUNTS, attempt.id, state, says=YES)
        its_drops = tuple(drop.id for drop in drops if attempt.id in drop.attempts)
        counts = named(replace(counts, replaces=counts.replaces + its_drops))
        stays_out = replies.new(Topic.COUNTS, attempt.id, state, says=FOR_GOOD)
        answers = [
            _answer("it counts", "count", counts),
            _answer("it stays out", "drop", stays_out),
        ]
        text = f"attempt {attempt} was left out, and the worksheet shows a submission since"
        yield Flag(FlagKind.SUBMITTED_SINCE, text, answers)


def rival_times(case: Case, times: Sequence[datetime], days: int) -> Lateness:
    """Ask about an upload that two downloads date differently, as if from two zones."""
    answers = []
    for place, time in enumerate(sorted(times)):
        assert case.rule
        dating = case.dating(case.rule.in_zone(time).isoformat())
        for_all = "the later time is the course's" if place else "the earlier time is the course's"
        text = f"it came at {time:%Y-%m-%d %H:%M}, in the course's zone"
        answers.append(Answer(text, letter(place), [dating], for_all=for_all))
    text = "two downloads give the same files different times, as if made in different zones"
    return _asked(FlagKind.RIVAL_DATES, text, case, answers, days)


def verdict_differs(case: Case, days: int) -> Lateness:
    """Ask about work that is late only by the due date of course.toml."""
    text = f"{case.attempt.system.name} does not call it late, but by course.toml it may be"
    by_the_rule = Answer(
        f"it is {late_by(days)}",
        AS_STATED,
        [case.dating()],
        for_all="course.toml's due date holds, and the worksheet is in its zone",
    )
    return _asked(FlagKind.VERDICT_DIFFERS, text, case, [_on_time(case), by_the_rule], days=0)


def rival_worksheets(case: Case, earlier: Worksheet, last: Worksheet, days: int) -> Lateness:
    """Ask, once for the class, which of two worksheets that disagree is the newer."""
    one, other = earlier.roster, last.roster
    last_is_newer = as_the_newest(other, [sheet.roster for sheet in case.worksheets], case.replies)
    answers = [
        Answer(f"{other.origin}, which was passed last", "last", last_is_newer),
        Answer(
            f"{one.origin}, passed before it", "other", as_the_newest(one, [other], case.replies)
        ),
    ]
    text = "two worksheets give different penalties. Which is the newer?"
    return Lateness(days, Flag(FlagKind.RIVAL_WORKSHEETS, text, answers), last_is_newer)


def unknown_extension(case: Case, name: str, directory: Directory) -> Flag:
    """Return the question of whose an extension is."""

    def facts_for(text: str) -> list[Fact]:
        person = directory.the(text).person
        return [case.replies.new(Topic.EXTENSION, name, says=YES, person=person)]

    nobodys = case.replies.new(Topic.EXTENSION, name, says=NO)
    text = f"whose is the extension for {name} in course.toml? No one student has that id"
    answers = [Answer("it is for nobody in this class", "nobody", [nobodys])]
    return Flag(FlagKind.UNKNOWN_EXTENSION, text, answers, Typed("a student", facts_for))
