"""The table of places where teams and their tools keep rules and memories."""

import re
from functools import cache
from typing import NamedTuple


class Place(NamedTuple):
    """Files or folders, separated by spaces, and their `format` or the `reason` to pass them over.

    A `nested` place may be in any folder, and then applies to that folder alone.
    """

    paths: str
    format: str | None = None
    nested: bool = True
    reason: str | None = None


# The first row that matches a path counts.
PLACES = (
    Place(".ciri/memory", "ciri"),
    Place(".ijfw/wiki", "wiki"),
    Place(".trw/learnings/entries", "trw"),
    Place(".claude/skills .agents/skills", reason="it holds procedures, which clients load"),
    Place(".kiro/specs", reason="it holds plans for single features"),
    Place("CLAUDE.local.md", "rules", reason="it is personal"),
    Place(".claude/CLAUDE.md .claude/rules .cursor/rules .cursorrules .rulesync/rules", "rules"),
    Place(".github/copilot-instructions.md .github/instructions .amazonq/rules", "rules"),
    Place(".clinerules .roo/rules* .roorules* .kilocode/rules* .kiro/steering", "rules"),
    Place(".windsurf/rules .windsurfrules .continue/rules .augment/rules .trae/rules", "rules"),
    Place(".junie/guidelines.md .junie/AGENTS.md AGENTS.md CLAUDE.md GEMINI.md", "rules"),
    Place("AGENT.md AGENTS.override.md agents.md claude.md", "rules", nested=False),
    Place("memory-bank/active*.md memory-bank/progress.md", "note", reason="it reports status"),
    Place("memory-bank .serena/memories .jules .Jules .learnings", "entries"),
    Place(".claude/agent-memory docs/project_notes/bugs.md docs/project_notes/dec*.md", "entries"),
    Place("tasks/lessons.md docs/lessons*.md docs/LESSONS*.md docs/learnings.md", "entries"),
    Place("lessons*.md LESSONS*.md learnings.md LEARNINGS.md", "entries", nested=False),
    Place("docs/adr docs/adrs doc/adr docs/decisions docs/*/decisions docs/*/adr", "adr"),
    Place("adr adrs decisions decision-records", "adr", nested=False),
    Place("docs/solutions", "solution"),
    Place("docs/postmortems docs/post-mortems docs/incidents", "note"),
    Place("postmortems post-mortems", "note", nested=False),
    Place(".tx/learnings", "tx"),
    # These are known by their fields: mulch, beads and the MCP memory server.
    Place("docs/learnings .mulch/expertise .beads/issues.jsonl .mcp/memory.json*"),
    Place("memory.json memory.jsonl .claude/memory.json* .aim/memory*.jsonl", nested=False),
)


class Match(NamedTuple):
    """A path's place. `top` is the place's own path, and `folder` is "" or ends in a slash."""

    place: Place
    folder: str
    top: str


def place_of(path: str, *, any_case: bool = False) -> Match | None:
    for place in PLACES:
        if found := _pattern(place.paths, any_case).search(path):
            return Match(place, path[: found.start()], path[: found.end()])
    return None


@cache
def _pattern(paths: str, any_case: bool) -> re.Pattern[str]:
    names = "|".join(re.escape(path).replace(r"\*", "[^/]*") for path in paths.split())
    return re.compile(rf"(?<![^/])(?:{names})(?![^/])", re.IGNORECASE if any_case else 0)
