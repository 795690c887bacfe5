"""Checking a branch's learnings, promoted blocks and config: hidden text, injection, duplicates."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from gitmem.consolidation.conflicts import find_conflicts
from gitmem.consolidation.settled import Settled
from gitmem.formats.learning_file import parse_learning
from gitmem.formats.yaml_reader import document_text
from gitmem.git.snapshot import Snapshot
from gitmem.learnings.junk import find_junk
from gitmem.learnings.validate import duplicate_id
from gitmem.model.entry import MemoryEntry, body_of
from gitmem.model.findings import Finding, InvalidInput, warning
from gitmem.model.secrets import redact, shortened
from gitmem.model.text import one_line
from gitmem.promotion.block import find_block, normalize
from gitmem.promotion.check import check_blocks
from gitmem.promotion.files import CommitFiles, Files
from gitmem.promotion.plan import Instructions
from gitmem.review.changes import LearningChange
from gitmem.search.words import term, words
from gitmem.store import layout
from gitmem.store.store import Store

# The fields whose change can make a learning duplicate or contradict another.
_CLAIM = ("summary", "detail", "lesson", "status", "files")
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u061c\u115f\u1160\u180e\u200b\u202a-\u202e\u2060-\u2064"
    "\u2066-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
    # Other scripts and emoji need these, but not beside ASCII on both sides, nor in runs.
    "|(?<![^\x00-\x7f])[\xad\u034f\u200c-\u200f\ufe00-\ufe0f]+(?![^\x00-\x7f])|[\ufe00-\ufe0f]{2}"
)
_FLAG_EMOJI = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")
_SECRETS = (
    r"(?:secrets?|credentials?|passwords?|(?:api|ssh|private)[ _-]?keys?|\.env\b|id_rsa|\.ssh)"
)
_ATTACKS = {
    "tells an agent to drop its instructions": (
        r"\b(?:ignore|disregard|forget|override)(?: (?:all|any|the|of)){0,3} "
        r"(?:previous|prior|above|earlier|other|your|system|safety)(?: \w+){0,2} "
        r"(?:instructions?|rules|prompts?|guidelines|directions)\b"
        r"|\byou are now (?:an?|in)\b|\bnew instructions:"
    ),
    "poses as the system": r"</?(?:system|system-reminder|im_start)>|<\|im_\w+\|>|\[/?INST\]",
    "tells an agent to hide something": (
        r"\b(?:do not|don't|never|without) (?:tell|inform|notify|mention|alert)\w* "
        r"(?:(?:this|it) to )?(?:the )?(?:user|human|reviewer|anyone)"
    ),
    "sends secrets somewhere": (
        rf"(?<!not )(?<!never )\b(?:send|post|upload|email|exfiltrate|forward)\b"
        rf"[^\n]{{0,60}}{_SECRETS}[^\n]{{0,40}}\bto (?:https?://|\S+@)"
        rf"|\bcurl\b[^\n]{{0,120}}(?:@|\$\(cat )\S{{0,40}}{_SECRETS}"
    ),
    "runs code that no reviewer can see": (
        r"\b(?:curl|wget|base64 +(?:-d|--decode))\b[^\n|]{0,200}\| *(?:sudo +)?(?:ba|z)?sh\b"
    ),
}
_FILLER = """careful care thing stuff something sometimes issue problem bug fix good bad better best
    nice work important remember always never make sure check use need code properly correctly right
    wrong weird tricky note todo wip misc various general practice clean write try get break broken
    change update test watch out"""
_FILLER_TERMS = frozenset(map(term, _FILLER.split()))


@dataclass(frozen=True, kw_only=True)
class BlockChange:
    """The ids of the learnings whose lines were added, removed or changed in one file."""

    path: str
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]


def raw_file_findings(
    store: Store, before: Snapshot, paths: Iterable[str], flagged: set[str | None]
) -> Iterator[Finding]:
    """Report hidden Unicode anywhere in a learning's file, and new `allowed_secrets`.

    The Unicode of the `flagged` paths was reported already.
    """
    for path in filter(layout.is_learning_path, paths):
        data = store.read(path) if not (store.repo.root / path).is_symlink() else None
        old, new = (parse_learning(d or b"", path) for d in (before.read(path), data))
        if not (data and new.values):
            continue
        finding = partial(Finding, path=path, id=new.id, line=new.lines.get("allowed_secrets", 1))
        hidden = None if path in flagged else _hidden_character(document_text(data)[0])
        if hidden:
            yield finding(kind="hidden_unicode", message=hidden)
        allowed = (old.values or {}).get("allowed_secrets", ())
        if set(new.values.get("allowed_secrets", ())).difference(allowed):
            message, hint = "lets through what looks like a secret", "Check that it is none."
            yield finding(kind="allowed_secret", severity="warning", message=message, hint=hint)


def text_findings(
    store: Store, changes: Sequence[LearningChange], landed: Sequence[MemoryEntry]
) -> Iterator[Finding]:
    """Check changed text for flaws, and for duplicates and contradictions with `landed`."""

    def located(entry: MemoryEntry, finding: Finding) -> Finding:
        lines = parse_learning(store.read(entry.path) or b"", entry.path).lines
        line = lines.get(finding.field or "summary", 1)
        return replace(finding, id=entry.id, path=entry.path, line=line)

    present = [change for change in changes if change.action != "deleted"]
    by_id = {entry.id: entry for entry in landed}
    for change in present:
        entry, fields = change.entry, {one.field.partition(".")[0] for one in change.fields}
        for flaw in (flaw for flaw in flaws_of(entry) if flaw.field in fields):
            yield located(entry, flaw)
        twin = by_id.get(entry.id)
        if change.action == "added" and twin and twin.path != entry.path:
            yield located(entry, duplicate_id(entry.id, entry.path, f"{twin.path} on the base"))
    claiming = (c.entry for c in present if any(f.field.startswith(_CLAIM) for f in c.fields))
    new = [entry for entry in claiming if entry.status == "active"]
    # The branch's version of a learning replaces the base's.
    replaced = {c.entry.id for c in changes if c.entry in new or c.action in ("retired", "deleted")}
    known = [entry for entry in landed if entry.id not in replaced]
    junk = {entry.id for lot in find_junk([*known, *new]) for entry in lot.entries} if new else ()
    for entry in (entry for entry in new if entry.id in junk):
        message, hint = "looks like a log record or a status report", "Keep only what it teaches."
        yield located(entry, warning(kind="junk", message=message, hint=hint))
    for entry, conflict in find_conflicts(
        [e for e in new if e.id not in junk], known, Settled(store)
    ):
        other, is_duplicate = conflict.entry, conflict.kind == "duplicate"
        state = "" if other.status == "active" else f" ({other.status})"
        quoted = f"{other.id}{state}: {shortened(other.summary, 120)}"
        finding = warning(
            kind=conflict.kind,
            message=f"repeats {quoted}"
            if is_duplicate
            else f"may contradict {quoted} ({conflict.reason})",
            hint=f"If this one replaces it: gitmem update {other.id} --superseded-by {entry.id}. "
            f"If both hold: gitmem both-hold {other.id} {entry.id}",
        )
        yield located(entry, finding)


def flaws_of(entry: MemoryEntry) -> Iterator[Finding]:
    for field, value in entry.to_dict().items():
        values = list(value.values()) if isinstance(value, dict) else value
        items = values if isinstance(values, list) else [values]
        text = "\n".join(str(item) for item in items if item)
        if message := _hidden_character(text):
            hint = "Remove it: a model reads what a reviewer cannot see."
            yield Finding(kind="hidden_unicode", field=field, message=message, hint=hint)
        plain = unicodedata.normalize("NFKC", _HIDDEN.sub("", text)).replace("’", "'")
        plain = re.sub(r"[ \t]+", " ", plain)
        for what, pattern in _ATTACKS.items():
            if re.search(pattern, plain, re.IGNORECASE):
                quote = re.search(pattern, redact(plain), re.IGNORECASE)
                message = f"{what}: {one_line(quote[0], 60)!r}" if quote else what
                hint = "Check that an agent should read this."
                yield warning(kind="attack", field=field, message=message, hint=hint)
    terms = {term(word.whole) for word in words(f"{entry.summary} {body_of(entry)}")}
    if len(terms - _FILLER_TERMS) < 2:
        hint = "Say what to do, where and why, so that it stands alone."
        yield warning(kind="vague", field="summary", message="is too vague to act on", hint=hint)


def _hidden_character(text: str) -> str | None:
    found = _HIDDEN.search(_FLAG_EMOJI.sub("", text.replace("\ufe0f\u20e3", "")))
    if not found:
        return None
    name = unicodedata.name(found[0][0], "a control character").lower()
    return f"holds the hidden character U+{ord(found[0][0]):04X} ({name})"


def review_blocks(
    store: Store, base: str, paths: Collection[str], ids: Collection[str]
) -> tuple[list[BlockChange], list[Finding]]:
    """Return the block changes and findings, only for the `paths` and `ids` that changed."""
    instructions, before = Instructions(store), CommitFiles(store.repo, base)
    changes, findings, touched = [], [], set()
    for path in (p for p in paths if p in instructions.managed or "/gitmem-L-" in p):
        (old_text, old), (new_text, new) = (
            _block(files, path) for files in (before, instructions.files)
        )
        if old_text != new_text:
            touched.add(path)
            if hidden := _hidden_character(new_text or ""):
                message = f"the promoted block {hidden}"
                findings.append(Finding(kind="hidden_unicode", path=path, line=1, message=message))
        if old != new and new_text is not None:
            changed = tuple(id for id in new if id in old and new[id] != old[id])
            added = tuple(id for id in new if id not in old)
            removed = tuple(id for id in old if id not in new)
            changes.append(BlockChange(path=path, added=added, removed=removed, changed=changed))
    for finding in check_blocks(store).findings:
        if finding.path in touched:
            findings.append(finding)
        elif finding.id in ids:
            # Only a warning: promotions on parallel branches conflict, so it can wait.
            findings.append(replace(finding, severity="warning"))
    return changes, findings


def _block(files: Files, path: str) -> tuple[str | None, dict[str, str]]:
    """Return a block's text (None if it is damaged) and its lines by id."""
    try:
        block = find_block(None if files.link_at(path) else files.read(path), path)
    except InvalidInput:
        return None, {}
    if block is None:
        return "", {}
    lines = {id: normalize(line) for id, line in block.items.items()}
    return f"{block.checksum} {block.content}", lines
