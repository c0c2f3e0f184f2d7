"""Times as the systems word them, with the month named in the teacher's language."""

import functools
import re
from datetime import datetime

LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru", "tr", "ca")
CLOCK = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)(?:[:h_]| h )?(?P<minute>\d\d)(?::(?P<second>\d\d))?(?![\d:])"
    r"(?: o'clock)?\s*(?:(?P<half>[ap])\.? ?m\b)?",
    re.IGNORECASE,
)


@functools.cache
def _months(language: str) -> dict[str, int]:
    from babel.dates import get_month_names

    names = (get_month_names(width, locale=language) for width in ("wide", "abbreviated"))
    return {name.casefold().strip("."): number for each in names for number, name in each.items()}


def moment_in(text: str) -> str:
    """In ISO 8601 without a zone, or nothing. A month that is given only as a number is not read,
    as day and month could be either way round."""
    if not (year := re.search(r"(?<!\d)20\d\d(?!\d)", text)):
        return ""
    date, rest = text[: year.start()], text[year.end() :]
    if eastern := re.match(r"[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]", rest):
        month, days, rest = int(eastern[1]), [eastern[2]], rest[eastern.end() :]
    else:
        words = re.findall(r"[^\W\d]+", date.casefold())[::-1]  # a weekday comes before the month
        named = (_months(language).get(word) for word in words for language in LANGUAGES)
        month, days = next(filter(None, named), 0), re.findall(r"\d+", date)
    if len(days) != 1 or not (clock := CLOCK.search(rest)):
        return ""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    try:
        numbers = int(days[0]), hour, int(clock["minute"]), int(clock["second"] or 0)
        return datetime(int(year[0]), month, *numbers).isoformat()
    except ValueError:
        return ""
