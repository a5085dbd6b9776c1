"""Days as a prompt shows them, and as keywords that a line and a question can share."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from bot.models.budgets import DAY

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DATE = re.compile(
    rf"\b(?:(?P<before>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{'|'.join(_MONTHS)})\b"
    r"(?: (?P<after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? ?(?P<year>20\d\d))?",
    re.IGNORECASE | re.ASCII,
)
# In days before today.
_RECENT = {"yesterday": range(1, 2), "last night": range(2), "last week": range(3, 14)}
# What happened on a day is often told in the next few.
_DAYS_AFTER = 3
_MOST_DATES = 4


def day_of(at: float) -> str:
    return f"{(day := _date(at)).day} {_MONTHS[day.month - 1][:3]} {day.year}" if at else "Undated"


def keywords_of_time(at: float) -> tuple[str, ...]:
    return _keywords_of_day(int(at // DAY)) if at else ()


def dates_named(text: str, now: float) -> set[str]:
    """The keywords of the months and days that a text names in English."""
    today, lowered = _date(now), text.lower()
    recent = (ago for words, days in _RECENT.items() if words in lowered for ago in days)
    found = {f"{today - timedelta(days=ago):@%m-%d}" for ago in recent}
    for named in _DATE.finditer(text):
        if len(found) < _MOST_DATES * 5:
            found.update(_keywords_named(named))
    return found


def _keywords_named(named: re.Match[str]) -> Iterator[str]:
    day = named["before"] or named["after"]
    if named["month"].lower() in ("may", "march") and not (day or named["year"] or _follows_in(named)):
        return
    month = _MONTHS.index(named["month"].title()) + 1
    yield f"@{named['year'] or ''}/{month:02}"
    for later in range(_DAYS_AFTER + 1) if day else ():
        # A leap year has every day.
        yield f"{date(2000, month, 1) + timedelta(days=int(day) - 1 + later):@%m-%d}"


def _follows_in(named: re.Match[str]) -> bool:
    return named.string[max(named.start() - 9, 0) : named.start()].lower().endswith((" in ", " of ", "last "))


@lru_cache(maxsize=64)
def _keywords_of_day(number: int) -> tuple[str, ...]:
    return tuple(f"{_date(number * DAY):@%Y/%m @/%m @%m-%d}".split())


def _date(at: float) -> date:
    return datetime.fromtimestamp(at, UTC).date()
