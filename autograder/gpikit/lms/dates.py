"""Times and lengths of time as the systems word them, in the teacher's language."""

import functools
import re
from collections.abc import Iterable
from datetime import datetime, timedelta

# These are tried first. Loading all the others takes a second, and is needed only now and then.
LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru", "tr", "ca")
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
DAY, HOUR, MINUTE, SECOND = (timedelta(**{u: 1}) for u in ("days", "hours", "minutes", "seconds"))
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
        numbers = {_months(language).get(word) for language in _all_languages()} - {None}
        if len(numbers) == 1:
            return numbers.pop() or 0
    return 0


def _words(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(text.casefold()))


def moment_in(text: str) -> str:
    """Return the time in ISO 8601, without a zone, or nothing if it cannot be read.

    A month that is given only as a number is not read, as day and month could be either way round.
    """
    year = YEAR.search(text)
    if not year:
        return ""
    before, after = text[: year.start()], text[year.end() :]
    if eastern := EASTERN_DATE.match(after):
        month, days, after = int(eastern[1]), [eastern[2]], after[eastern.end() :]
    elif re.search(r"\d", before):
        # A weekday comes before the month, and can look like another language's month.
        month, days = _month_named(_words(before)[::-1]), re.findall(r"\d+", before)
    elif day := re.search(r"\d+", after):  # the year comes first, as in Hungarian
        month, days, after = (
            _month_named(_words(after[: day.start()])),
            [day[0]],
            after[day.end() :],
        )
    else:
        return ""
    clock = CLOCK.search(after)
    if len(days) != 1 or not clock:
        return ""
    hour, half = int(clock["hour"]), clock["half"] or clock["before"]
    if half:
        hour = hour % 12 + (12 if half in AFTERNOON else 0)
    try:
        numbers = int(days[0]), hour, int(clock["minute"]), int(clock["second"] or 0)
        return datetime(int(year[0]), month, *numbers).isoformat()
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


def _unit_named(word: str, languages: Iterable[str]) -> timedelta | None:
    for start, length in SHORT_UNITS.items():
        if word.startswith(start):
            return length
    for language in languages:
        if word in _units(language):
            return _units(language)[word]
    return None


def duration_in(text: str) -> tuple[timedelta, timedelta] | None:
    """Return the least and the most that a length such as "1 day 2 hours" stands for.

    Moodle gives only the largest unit and the next, and leaves out the next if there are none.
    """
    parts = re.findall(rf"(\d{{1,6}}) ?({WORD.pattern})", text.casefold())
    units = [_unit_named(word, (*LANGUAGES, "ja", "zh", "ko")) for _, word in parts]
    known = [unit for unit in units if unit]
    if not parts or len(known) != len(parts):
        return None
    least = sum((int(n) * unit for (n, _), unit in zip(parts, known, strict=True)), timedelta())
    finest = next((unit for unit in UNITS.values() if unit < known[0]), SECOND)
    return least, least + finest - SECOND
