"""Checking a branch's config: its faults, and the settings of trust that it loosens."""

from collections.abc import Iterator

from gitmem.formats.config_file import parse_config
from gitmem.git.snapshot import Snapshot
from gitmem.model.config import MemoryConfig
from gitmem.model.findings import Finding, has_errors, warning
from gitmem.store import layout
from gitmem.store.store import Store

# Each setting's values, the strictest first, and what a looser one leads to.
_CHOICES: dict[str, tuple[tuple[object, ...], str]] = {
    "recall_reviewed_only": ((True, False), "Agents will be given unreviewed learnings."),
    "promote_on_deliver": (
        ("never", "default_branch", "always"),
        "Learnings will enter instruction files in more places.",
    ),
    "share_events": (("manual", "on-push"), "Everyone's usage will be sent with each push."),
    "wiki_commit_drafts": ((False, True), "The server will commit pages that nobody has read."),
}
_THRESHOLDS = {
    "promote_at": "Learnings will enter instruction files on less evidence.",
    "demote_below": "Learnings will stay in instruction files on less evidence.",
}


def config_findings(store: Store, before: Snapshot) -> Iterator[Finding]:
    old, old_findings = parse_config(before.read(layout.CONFIG) or b"", layout.CONFIG)
    new, findings = parse_config(store.read(layout.CONFIG) or b"", layout.CONFIG)
    yield from findings
    # A config with errors sets nothing, which is no change of mind.
    if not has_errors(findings):
        earlier = MemoryConfig() if has_errors(old_findings) else MemoryConfig(**old)
        for change, hint in _loosened(earlier, MemoryConfig(**new)):
            message = f"the setting {change}"
            yield warning(kind="trust", path=layout.CONFIG, line=1, message=message, hint=hint)


def _loosened(old: MemoryConfig, new: MemoryConfig) -> Iterator[tuple[str, str]]:
    """Yield each change that trusts more, with its effect. A removed setting has its default."""

    def change(name: str) -> str:
        return f"{name} goes from {getattr(old, name)} to {getattr(new, name)}".lower()

    if any(source not in old.sources for source in new.sources):
        yield "sources changes", "Their learnings are not reviewed here."
    if new.default_branch != old.default_branch:
        yield "default_branch changes", "It decides what counts as reviewed."
    if new.events_branch != old.events_branch:
        yield "events_branch changes", "Its events decide what is promoted."
    if set(new.promote_targets).difference(old.promote_targets):
        yield "promote_targets gains a file", "gitmem will write learnings into it."
    if new.sources and new.recall_source_cap > old.recall_source_cap:
        yield change("recall_source_cap"), "More results will come from other repositories."
    if old.commit == "propose" and new.commit in ("now", "deliver"):
        yield change("commit"), "Learnings will be committed without a proposal."
    for name, (order, hint) in _CHOICES.items():
        if order.index(getattr(new, name)) > order.index(getattr(old, name)):
            yield change(name), hint
    for name, hint in _THRESHOLDS.items():
        if getattr(new, name) < getattr(old, name):
            yield change(name), hint
