"""Times and lengths of time as the systems word them, in the teacher's language."""

import functools
import re
from datetime import datetime, timedelta
from typing import NamedTuple

# These are tried first. Loading all the others takes a second, and is needed only now and then.
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru", "tr", "ca")
UNIT_LANGUAGES = (*LANGUAGES, "ja", "zh", "ko")
YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
WORD = re.compile(r"[^\s\d.,;:()/-]+")
EASTERN_DATE = re.compile(r"[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]")
CLOCK = re.compile(
    r"(?P<before>上午|下午|午前|午後|오전|오후)? ?"
    r"(?<![\d:])(?P<hour>\d\d?)(?:[:h_.]| h )?(?P<minute>\d\d)(?::(?P<second>\d\d))?(?![\d:])"
    r"(?: o'clock)?\s*(?:(?P<half>[ap])\.?\s?m\b)?",
    re.IGNORECASE,
)
AFTERNOON = ("p", "P", "下午", "午後", "오후")
DAY = timedelta(days=1)
HOUR = timedelta(hours=1)
MINUTE = timedelta(minutes=1)
SECOND = timedelta(seconds=1)
UNITS = {"year": 365 * DAY, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
SHORT_UNITS = {"min": MINUTE, "мин": MINUTE, "sec": SECOND, "seg": SECOND, "sek": SECOND}


@functools.cache
def _all_languages() -> list[str]:
    from babel.localedata import locale_identifiers

    return sorted(name for name in locale_identifiers() if "_" not in name and name != "root")


@functools.cache
def _months(language: str) -> dict[str, int]:
    from babel.dates import get_month_names

    months = {}
    for width in ("wide", "abbreviated"):
        for context in ("format", "stand-alone"):
            for number, name in get_month_names(width, context, language).items():
                months[name.casefold().strip(".")] = number
    return months


@functools.cache
def _month_named(words: tuple[str, ...]) -> int:
    """Return the number of the month that one of these words names, or 0 if that is not clear."""
    for word in words:
        for language in LANGUAGES:
            if word in _months(language):
                return _months(language)[word]
    for word in words:
        numbers = {months[word] for months in map(_months, _all_languages()) if word in months}
        if len(numbers) == 1:
            return numbers.pop()
    return 0


def _words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(text.casefold()))


class _Date(NamedTuple):
    month: int  # 0 if it is not clear
    day: str
    rest: str  # of the text, which may hold the time of day


def _date_around(before: str, after: str) -> _Date | None:
    """Return the month and the day in the text on either side of a year."""
    eastern = EASTERN_DATE.match(after)
    if eastern:
        return _Date(month=int(eastern[1]), day=eastern[2], rest=after[eastern.end() :])
    numbers = re.findall(r"\d+", before)
    if len(numbers) > 1:
        return None
    if numbers:
        # A weekday comes before the month, and can look like another language's month.
        last_word_first = _words(before)[::-1]
        return _Date(month=_month_named(last_word_first), day=numbers[0], rest=after)
    # The year comes first, as in Hungarian.
    day = re.search(r"\d+", after)
    if not day:
        return None
    month = _month_named(_words(after[: day.start()]))
    return _Date(month=month, day=day[0], rest=after[day.end() :])


def _hour_on(clock: re.Match[str]) -> int:
    """Return the hour out of 24."""
    hour = int(clock["hour"])
    half = clock["half"] or clock["before"]
    if not half:
        return hour
    if half in AFTERNOON:
        return hour % 12 + 12
    return hour % 12


def moment_in(text: str) -> str:
    """Return the time in ISO 8601, without a zone, or nothing if it cannot be read.

    A month that is given only as a number is not read, as day and month could be either way round.
    """
    year = YEAR.search(text)
    if not year:
        return ""
    date = _date_around(before=text[: year.start()], after=text[year.end() :])
    if not date:
        return ""
    clock = CLOCK.search(date.rest)
    if not clock:
        return ""
    try:
        return datetime(
            year=int(year[0]),
            month=date.month,
            day=int(date.day),
            hour=_hour_on(clock),
            minute=int(clock["minute"]),
            second=int(clock["second"] or 0),
        ).isoformat()
    except ValueError:
        return ""


@functools.cache
def _units(language: str) -> dict[str, timedelta]:
    from babel.units import format_unit

    units = {}
    for name, length in UNITS.items():
        for count in (1, 2, 5):  # some languages have a form for each
            for word in _words(format_unit(count, f"duration-{name}", "long", locale=language)):
                units[word] = length
    return units


def _unit_named(word: str) -> timedelta | None:
    for start, length in SHORT_UNITS.items():
        if word.startswith(start):
            return length
    for language in UNIT_LANGUAGES:
        if word in _units(language):
            return _units(language)[word]
    return None


def duration_in(text: str) -> tuple[timedelta, timedelta] | None:
    """Return the least and the most that a length such as "1 day 2 hours" stands for.

    Moodle gives only the largest unit and the next, and leaves out the next if there are none.
    """
    parts = re.findall(rf"(\d{{1,6}}) ?({WORD.pattern})", text.casefold())
    if not parts:
        return None
    least = timedelta()
    units = []
    for count, word in parts:
        unit = _unit_named(word)
        if not unit:
            return None
        least += int(count) * unit
        units.append(unit)
    smaller_units = [unit for unit in UNITS.values() if unit < units[0]]
    finest = max(smaller_units, default=SECOND)
    return least, least + finest - SECOND
