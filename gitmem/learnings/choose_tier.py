"""Choose a new learning's tier. In doubt it is the project, where a team reviews it."""

import os
import re

from gitmem.git.worktree import tracked_paths, words_in_files
from gitmem.model.entry import TIERS, MemoryEntry, body_of
from gitmem.model.findings import invalid
from gitmem.model.text import one_line
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.store.tiers import existing_tier, tier_to_write

_PATH = re.compile(r"[\w.-]*\w(?:/[\w.-]*)+|[\w-]*\.[A-Za-z]\w*|\b[A-Z][a-z]+file\b")
_SYMBOL = re.compile(r"`(\w{3,})(?:\(\))?`|\b(\w+_\w+|\w*[a-z][A-Z]\w*|\w{3,}(?=\())")
_THIS_PROJECT = re.compile(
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
_MAX_SYMBOLS = 50


def check_scope(scope: str, choices: tuple[str, ...] = ("auto", *TIERS)) -> None:
    if scope not in choices:
        hint = f"Use one of: {', '.join(choices)}."
        raise invalid("schema", f"{one_line(str(scope), 40)!r} is not allowed", hint, field="scope")


def choose_tier(project: Store, entry: MemoryEntry, scope: str) -> tuple[Store, str | None]:
    """Return the store to write to, and the reason if gitmem had a choice."""
    if scope == "user" and entry.anchors:
        message, hint = "belong to one repository", "Give files instead, or choose another scope."
        raise invalid("bad_anchor", message, hint, field="anchors")
    if scope != "auto":
        return tier_to_write(project, scope), None
    personal = _why_personal(entry)
    user = existing_tier(project, "user") if personal else None
    if not user:
        return project, None
    if reason := _why_project(project, entry):
        return project, reason
    return user, f"{personal}, and names nothing in this repository"


def _why_personal(entry: MemoryEntry) -> str | None:
    labels = {label.lower() for label in (*entry.tags, entry.category or "")}
    if "preference" in (entry.type, *labels) or _PREFERENCE.search(entry.summary):
        return "it is a preference"
    is_rule = _RULE.search(entry.summary) and _WAY_OF_WORKING.search(entry.summary)
    if entry.type != "decision" and (labels & {"workflow", "communication"} or is_rule):
        return "it is a rule for how to work"
    return None


def _why_project(project: Store, entry: MemoryEntry) -> str | None:
    text = "\n".join((entry.summary, body_of(entry), *entry.commands))
    if entry.files or entry.anchors:
        return "it is attached to files"
    if entry.category == "project_specific" or _THIS_PROJECT.search(text):
        return "it speaks of this project or its team"
    if paths := [path.removeprefix("./").rstrip("./") for path in _PATH.findall(text)]:
        tracked = "".join(f"/{path}/\n" for path in tracked_paths(project.repo))
        for path in filter(None, paths):
            # A new or untracked file counts if its top folder exists.
            top = path.split("/")[0]
            top_exists = top.strip(".") and os.path.lexists(project.repo.root / top)
            if f"/{path}/" in tracked or top_exists:
                return f"it names the path {one_line(path, 60)}"
    symbols = list(dict.fromkeys(quoted or bare for quoted, bare in _SYMBOL.findall(text)))
    name = symbols and words_in_files(project.repo, symbols[:_MAX_SYMBOLS], besides=layout.TRW)
    if name:
        return f"it names the symbol {one_line(name, 60)}"
    return None
