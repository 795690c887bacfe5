"""The fields at the top of a Markdown file."""

import re

from gitmem.formats.markdown import FRONT_MATTER
from gitmem.formats.yaml_reader import read_mapping
from gitmem.importing.field_names import without_secret
from gitmem.importing.readers.record import Fields
from gitmem.model.findings import InvalidInput
from gitmem.model.normalize import canonical_name

_FIELD = re.compile(r"^(?=[\w\"'][\w\"' -]{0,60}:(?:\s|$))", re.MULTILINE)


def split_front_matter(text: str) -> tuple[Fields, str]:
    """The fields, and the rest with its lines where they were."""
    front = FRONT_MATTER.match(text)
    if not front:
        return {}, text
    before, *pieces = _FIELD.split(front[1] or "")
    if re.search(r"(?m)^[ \t]*[^#\s]", before) or (before.strip() and not pieces):
        return {}, text
    fields = {
        canonical_name(without_secret(name)): value
        for one in pieces
        for name, value in _field(one).items()
    }
    return fields, "\n" * front[0].count("\n") + text[front.end() :]


def _field(text: str) -> Fields:
    """Cursor's `globs: **/*`, and prose with a colon or a # in it, are not sound YAML."""
    name, _, rest = text.partition(":")
    if not re.match(r" +[^\s\"'\[{|>#][^\n]* #\d", rest):
        try:
            return dict(read_mapping(text).value)
        except InvalidInput:
            pass
    if rest.lstrip().startswith(("- ", "[")):
        items = re.findall(r"(?:\{[^{}\n]*\}|[^,\n])+", rest.strip().strip("[]"))
        return {name: [item.strip().removeprefix("- ").strip(" \"'") for item in items]}
    return {name: " ".join(rest.split())}
