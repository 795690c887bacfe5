"""Read the dates and the labelled lines of an entry, such as `**Tags**: db`, as fields."""

import re

from gitmem.formats.markdown import fence_after
from gitmem.importing.field_mapping import ALIASES, importance_of
from gitmem.importing.readers.record import Fields
from gitmem.model.dates import iso, now, parse_date
from gitmem.model.normalize import split_list

LABELLED = re.compile(
    r"[ \t]{0,8}(?:[-*+] +)?[*_]{0,2}([^\W\d_][\w/'-]{0,20}(?: [\w/'-]{1,20}){0,2})"
    r"[*_]{0,2}(?::[*_]{0,2}(?:\s+|$)|：[*_]{0,2})(.*)"
)
OBSOLETE = re.compile(
    r"^\W*(?:superse[dc]ed|deprecated|rejected|declined|withdrawn|abandoned|obsolete|replaced)"
    r"|(?<!partially )(?<!partly )\bsuperse[dc]ed by"
)
_DATE = re.compile(
    r"[\[(]?(?:(?<![\w/.-])(\d{4})[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)[日일]?"
    r"([T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?"
    r"|\b(\d\d?\.\d\d?\.\d{4}|\d\d?/\d\d?/\d{4}|\d\d? \w{3,9} \d{4}|\w{3,9}\.? \d\d?, \d{4}))"
    r"(?![\w/]|\.\w)[\])]?"
)
_PATH = re.compile(r"`?(\w[\w.@/*-]*(?:/|\.[A-Za-z]\w{0,7}|\*)|\.\w[\w./*-]*)(?::[\d-]+)?`?")
_SEPARATORS = " \t:：-–—|,*"


def take_date(text: str) -> tuple[str | None, str]:
    """Return the past date that a heading or a value has, and the text without it."""
    found = _DATE.search(text[:300])
    if not found:
        return None, text
    try:
        date = parse_date(found[5] or f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}{found[4] or ''}")
    except ValueError:
        return None, text
    sides = (side.strip(_SEPARATORS) for side in (text[: found.start()], text[found.end() :]))
    return (iso(date), " ".join(filter(None, sides))) if date <= now() else (None, text)


def take_fields(text: str) -> tuple[Fields, str]:
    """Return the fields that labelled lines state, and the text that is left."""
    fields: Fields = {}
    kept: list[str] = []
    fence, has_prose = "", False
    for paragraph in re.split(r"(?<=\n\n)|(?m:^(?=#))", text):
        lines, words, own = [], [], Fields()
        for line in paragraph.splitlines(keepends=True):
            fence = fence_after(line, fence)
            found = None if fence else LABELLED.match(line)
            if found and (field := _field(found[1], found[2], has_prose)):
                own |= field
            else:
                lines.append(line)
                words += [found[2]] if found and found[2].isalpha() else []
        prose = [line for line in lines if line.strip() and not line.startswith("#")]
        # Single words among fields, such as `Area: backend`, are no statements.
        if own and words and len(words) == len(prose):
            lines, prose, own["keywords"] = [], [], [*fields.pop("keywords", ()), *words]
        fields, has_prose = own | fields, has_prose or bool(prose)
        kept += lines
    return fields, "".join(kept).strip()


def _field(label: str, value: str, is_under_prose: bool) -> Fields:
    name, value = label.lower().split()[-1], value.strip("* ")
    date, rest = take_date(value)
    # Further down, a date under an unknown label may be the point: `Sunset: 2025-01-31`.
    if date and not rest and (not is_under_prose or name in ("created", *ALIASES["created"])):
        return {"created": date}
    if label.lower() == "status" and len(value.split()) <= 4:
        return {"status": "obsolete" if OBSOLETE.search(value.lower()) else None}
    if name in ("importance", "priority", "severity") and (level := importance_of(value)):
        return {"importance": level}
    items = split_list(value.strip("[]"))
    if name in ("tags", *ALIASES["tags"]) and items and all(len(i.split()) < 3 for i in items):
        return {"tags": [item.strip("`#") for item in items]}
    paths = [found[1] for item in items if (found := _PATH.fullmatch(item))]
    if name in ("files", *ALIASES["files"]) and paths and len(paths) == len(items):
        return {"files": paths}
    return {}
