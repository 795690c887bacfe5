"""Which tier a new learning belongs in. In doubt it is the project's, where a team reviews it."""

import os
import re
from typing import NamedTuple

from gitmem.git.worktree import tracked_paths, words_in_files
from gitmem.model.entry import TIERS, MemoryEntry, body_of
from gitmem.model.findings import invalid
from gitmem.model.text import one_line
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import existing_tier, tier_to_write

_PATH = re.compile(r"[\w.-]*\w(?:/[\w.-]*)+|[\w-]*\.[A-Za-z]\w*|\b[A-Z][a-z]+file\b")
_SYMBOL = re.compile(r"`(\w{3,})(?:\(\))?`|\b(\w+_\w+|\w*[a-z][A-Z]\w*|\w{3,}(?=\())")
_HERE = re.compile(
    r"\b(?:(?:this|the) (?:repo|repository|project|code ?base|team)|we|our|CI|releases?|approvals?"
    r"|(?:to|on|into) (?:main|master)|(?:run make|npm run) \w+)\b",
    re.I,
)
_PREFERENCE = re.compile(r"\b(?:I|(?i:user)) (?:always |never )?(?:prefer|like|want|dislike|hate)")
_RULE = re.compile(r"^(?:always|never|prefer|avoid|ask|keep|don'?t|do not)\b|\bbefore\b", re.I)
_WAY_OF_WORKING = re.compile(
    r"\b(?:commit(?:s|ting)?|push(?:ing)?|rebas(?:e|ing)|pull requests?|PRs?|review(?:s|ing)?"
    r"|answers?|repl(?:y|ies)|explanations?|emojis?|ask(?:ing)?)\b",
    re.I,
)
_MOST_SYMBOLS = 50


class Placement(NamedTuple):
    store: Store
    reason: str | None = None


def check_scope(scope: str, choices: tuple[str, ...] = ("auto", *TIERS)) -> None:
    if scope not in choices:
        hint = f"Use one of: {', '.join(choices)}."
        raise invalid("schema", f"{one_line(str(scope), 40)!r} is not allowed", hint, field="scope")


def place(project: Store, entry: MemoryEntry, scope: str) -> Placement:
    if scope == "user" and entry.anchors:
        message, hint = "belong to one repository", "Give files instead, or choose another scope."
        raise invalid("bad_anchor", message, hint, field="anchors")
    if scope != "auto":
        return Placement(tier_to_write(project, scope))
    if not (portable := _why_portable(entry)) or not (user := existing_tier(project, "user")):
        return Placement(project)
    if tie := _tie_to_project(project, entry):
        return Placement(project, tie)
    return Placement(user, f"{portable}, and names nothing in this repository")


def _why_portable(entry: MemoryEntry) -> str | None:
    labels = {label.lower() for label in (*entry.tags, entry.category or "")}
    if "preference" in (entry.type, *labels) or _PREFERENCE.search(entry.summary):
        return "it is a preference"
    is_rule = _RULE.search(entry.summary) and _WAY_OF_WORKING.search(entry.summary)
    if entry.type != "decision" and (labels & {"workflow", "communication"} or is_rule):
        return "it is a rule for how to work"
    return None


def _tie_to_project(project: Store, entry: MemoryEntry) -> str | None:
    text = "\n".join((entry.summary, body_of(entry), *entry.commands))
    if entry.files or entry.anchors:
        return "it is attached to files"
    if entry.category == "project_specific" or _HERE.search(text):
        return "it speaks of this project or its team"
    if paths := [path.removeprefix("./").rstrip("./") for path in _PATH.findall(text)]:
        tracked = "".join(f"/{path}/\n" for path in tracked_paths(project.repo))
        for path in filter(None, paths):
            if f"/{path}/" in tracked or _starts_here(project, path):
                return f"it names the path {one_line(path, 60)}"
    symbols = list(dict.fromkeys(quoted or bare for quoted, bare in _SYMBOL.findall(text)))
    if symbols and (
        name := words_in_files(project.repo, symbols[:_MOST_SYMBOLS], besides=layout.TRW)
    ):
        return f"it names the symbol {one_line(name, 60)}"
    return None


def _starts_here(project: Store, path: str) -> bool:
    """A file that is still to be written, or is not tracked, in a folder that is there."""
    first = path.split("/")[0]
    return first.strip(".") != "" and os.path.lexists(project.repo.root / first)
