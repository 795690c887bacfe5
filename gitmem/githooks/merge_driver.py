"""The merge driver: a three-way merge of a learning, field by field."""

import re
from collections.abc import Mapping
from typing import Any

from gitmem.formats.learning_file import edit_learning, parse_learning
from gitmem.formats.yaml_reader import document_text, read_mapping
from gitmem.git.diff import merge_text
from gitmem.git.repository import Repository
from gitmem.model.fields import FIELDS
from gitmem.model.findings import InvalidInput
from gitmem.model.normalize import canonical_name

_CONFLICT = object()


def merge_learning(repo: Repository, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, bool]:
    """Merge three versions of a learning. Return the result and whether it has no conflicts.

    The fields that merge cleanly are first written into all three versions. That leaves only
    comments, unknown fields and true conflicts to git's text merge.
    """
    versions = (base, ours, theirs)
    fields = [parse_learning(data, "").values for data in versions]
    if fields[1] is None or fields[2] is None or (base and fields[0] is None):
        return merge_text(repo, *versions)
    merged = _merged(fields[0] or {}, fields[1], fields[2])
    try:
        settled = [
            edit_learning(data, _changes(own or {}, merged)) if data else data
            for data, own in zip(versions, fields, strict=True)
        ]
    except InvalidInput:
        return merge_text(repo, *versions)
    if not _has_conflict(merged) and _extras(theirs) in (_extras(base), _extras(ours)):
        return settled[1], True
    text, clean = merge_text(repo, *settled)
    if clean and parse_learning(text, "").values is None:
        # Two additions of one field, in different places, are a conflict too.
        return merge_text(repo, b"", *settled[1:])
    return text, clean


def _merged(base: Any, ours: Any, theirs: Any) -> Any:
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if isinstance(ours, dict) and isinstance(theirs, dict):
        base = base or {}
        return {n: _merged(base.get(n), ours.get(n), theirs.get(n)) for n in ours | theirs | base}
    if all(_are_anchors(side) and len(side) == len(ours) for side in (ours, base, theirs)):
        anchors = list(map(_merged_anchor, base, ours, theirs))
        return _CONFLICT if _CONFLICT in anchors else anchors
    if all(side is None or isinstance(side, list) for side in (ours, theirs)):
        base, ours, theirs = (side or [] for side in (base, ours, theirs))
        kept = [item for item in ours if item in theirs or item not in base]
        return [*kept, *(item for item in theirs if item not in ours and item not in base)] or None
    return _CONFLICT


def _are_anchors(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _merged_anchor(base: dict[str, str], ours: dict[str, str], theirs: dict[str, str]) -> Any:
    """Merge one anchor. A new fingerprint wins over a move, which can be followed again."""
    if theirs.get("fingerprint") in (base.get("fingerprint"), ours.get("fingerprint")):
        return theirs if ours == base else ours
    return theirs if ours.get("fingerprint") == base.get("fingerprint") else _CONFLICT


def _changes(own: Mapping[str, Any], merged: Mapping[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for name in dict.fromkeys([*own, *merged]):
        old, new = own.get(name), merged.get(name)
        if isinstance(new, dict):
            if inner := _changes(old or {}, new):
                changes[name] = inner
        elif new is not _CONFLICT and new != old:
            changes[name] = new
    return changes


def _has_conflict(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_conflict, value.values()))
    return value is _CONFLICT


def _extras(data: bytes) -> tuple[list[str], dict[str, Any]]:
    text = document_text(data)[0]
    values = read_mapping(text).value
    unknown = {k: v for k, v in values.items() if canonical_name(k) not in FIELDS}
    return re.findall(r"(?<!\S)#.*", text), unknown
