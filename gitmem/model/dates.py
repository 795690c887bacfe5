"""The clock, and parsing of dates and durations."""

import os
import re
from datetime import UTC, datetime, timedelta

from gitmem.model.errors import GitmemError

DATE_HINT = "Write it as 2026-03-14 or 2026-03-14T09:30:00Z."

_UNIT_SECONDS = {
    "s|secs?|seconds?": 1,
    "m|mi|mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "w|wks?|weeks?": 7 * 86_400,
    "mos?|mons?|months?": 30 * 86_400,
    "y|yrs?|years?": 365 * 86_400,
}
# A longer span could overflow `datetime`.
_LONGEST_SPAN = 999 * 365 * 86_400
# Only names with one common meaning: IST and CST each have several.
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "CET": 1, "CEST": 2, "JST": 9}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def now() -> datetime:
    fixed = os.environ.get("GITMEM_NOW")
    try:
        return _in_utc(datetime.fromisoformat(fixed) if fixed else datetime.now(UTC))
    except (ValueError, OverflowError):
        raise GitmemError("bad_setting", "GITMEM_NOW is not an ISO time", DATE_HINT) from None


def iso(moment: datetime) -> str:
    return _in_utc(moment).isoformat().replace("+00:00", "Z")


def parse_date(text: str) -> datetime:
    """Parse a date in any common format; no zone means UTC. Raise ValueError with the cause."""
    text = text.strip()
    try:
        if re.fullmatch(r"\d{10}(\.\d+)?|\d{13}", text):
            seconds = float(text) / (1000 if text.isdigit() and len(text) == 13 else 1)
            return _in_utc(datetime.fromtimestamp(seconds, UTC))
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _parse_free_form(text)
        return _in_utc(moment)
    except OverflowError:
        raise ValueError("is out of range") from None


def parse_span(text: str) -> timedelta | None:
    """Parse a duration such as 30m, 12h or 7d."""
    if span := re.fullmatch(r"(\d{1,9})\s*([a-z]+)", text.strip().lower()):
        for names, seconds in _UNIT_SECONDS.items():
            if re.fullmatch(names, span[2]):
                return timedelta(seconds=min(int(span[1]) * seconds, _LONGEST_SPAN))
    return None


def parse_window_edge(value: str, *, end: bool) -> datetime:
    """Parse a date or an age such as 7d. With `end`, a bare day means its last second."""
    text = value.strip().lower()
    age = parse_span(text.removesuffix(" ago"))
    if age is not None:
        return now() - age
    if text in ("today", "yesterday"):
        today = now().replace(hour=0, minute=0, second=0)
        moment = today if text == "today" else today - timedelta(days=1)
    else:
        moment = parse_date(value)
    if end and ":" not in text and moment.time() == datetime.min.time():
        return moment.replace(hour=23, minute=59, second=59)
    return moment


def window_start(since: str) -> datetime:
    """Parse the value of a `since` option, or raise an error that says what it may be."""
    try:
        return parse_window_edge(since, end=False)
    except ValueError as cause:
        hint = "Give a date such as 2026-03-14, or an age such as 30d."
        raise GitmemError("bad_since", f"since {cause}", hint, field="since") from None


def _parse_free_form(text: str) -> datetime:
    from dateutil import parser  # Slow to load.

    day_first = False
    if numeric := re.match(r"(?:[A-Za-z]+,? )?(\d{1,2})([./-]) ?(\d{1,2})\2 ?\d{2,4}\b", text):
        first, second = int(numeric[1]), int(numeric[3])
        day_first = numeric[2] == "." or first > 12
        if not day_first and second <= 12 and first != second:
            raise ValueError("is ambiguous: the day and the month could be either way round")
    # dateutil reads GMT+1 in the POSIX way, as one hour behind; people mean one hour ahead.
    text = re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)| \([A-Za-z ]+\)$", "", text)
    try:
        # If two defaults give different dates, the text lacks a part.
        one, other = (
            parser.parse(text[:100], default=default, dayfirst=day_first, tzinfos=_zone_offset)
            for default in (datetime(2001, 1, 1), datetime(2002, 3, 2))
        )
    except LookupError:
        raise ValueError("has a time zone name that is unknown or has several meanings") from None
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date") from None
    if one != other:
        raise ValueError("lacks its year, month or day")
    return one


def _zone_offset(name: str | None, offset: int | None) -> int:
    if offset is not None:
        return offset
    return _ZONE_HOURS[name] * 3600 if name else 0


def _in_utc(moment: datetime) -> datetime:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.astimezone(UTC).replace(microsecond=0)
