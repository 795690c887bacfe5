"""What each client reads, and which of its events gitmem listens to."""

from dataclasses import dataclass
from typing import Literal

_START_SECONDS, _TOOL_SECONDS, _END_SECONDS = 60, 30, 3


@dataclass(frozen=True)
class Event:
    """`guard` says whether it carries the guard too, or is there only for the guard."""

    name: str
    seconds: int = _TOOL_SECONDS
    matcher: str | None = None
    guard: Literal["too", "only"] | None = None


@dataclass(frozen=True)
class ServerFile:
    """A list of MCP servers. `alternative` takes its place where only that one exists."""

    path: str
    key: str = "mcpServers"
    alternative: str | None = None
    names_transport: bool = True
    # Editors start a server in no known folder, but expand a variable for the root.
    expands_root: bool = False
    forwarded_variables: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.alternative) if self.alternative else (self.path,)


@dataclass(frozen=True, kw_only=True)
class Client:
    """`grouped` hooks sit in groups that hold the matcher; the others in a versioned file."""

    name: str
    signs: tuple[str, ...]
    programs: tuple[str, ...]
    servers: tuple[ServerFile, ...]
    hooks_path: str
    grouped: bool
    events: tuple[Event, ...]
    next_step: str

    @property
    def can_guard(self) -> bool:
        return any(event.guard for event in self.events)


CLIENTS = (
    Client(
        name="claude",
        signs=(".claude", "CLAUDE.md", "CLAUDE.local.md"),
        programs=("claude",),
        servers=(ServerFile(".mcp.json"),),
        hooks_path=".claude/settings.json",
        grouped=True,
        events=(
            Event("SessionStart", _START_SECONDS),
            Event("UserPromptSubmit", _START_SECONDS),
            Event("PreToolUse", matcher="Bash|Read|Edit|MultiEdit|Write|NotebookEdit", guard="too"),
            Event("PostToolUse", matcher="Bash"),
            Event("PostToolUseFailure", matcher="Bash"),
            Event("SessionEnd", _END_SECONDS),
        ),
        next_step="Start Claude Code here, and approve the gitmem server.",
    ),
    Client(
        name="codex",
        signs=(".codex", "AGENTS.override.md"),
        programs=("codex",),
        servers=(
            ServerFile(
                ".codex/config.toml",
                key="mcp_servers",
                names_transport=False,
                forwarded_variables=("GITMEM_TOKEN", "GITMEM_SESSION"),
            ),
        ),
        hooks_path=".codex/hooks.json",
        grouped=True,
        events=(
            Event("SessionStart", _START_SECONDS),
            Event("UserPromptSubmit", _START_SECONDS),
            Event("PreToolUse", matcher="Bash|apply_patch", guard="too"),
            Event("PostToolUse", matcher="Bash"),
            Event("SessionEnd", _END_SECONDS),
        ),
        next_step="Start Codex here, trust the project, and approve the hooks in /hooks.",
    ),
    Client(
        name="cursor",
        signs=(".cursor", ".cursorrules"),
        programs=("cursor", "cursor-agent"),
        servers=(ServerFile(".cursor/mcp.json", expands_root=True),),
        hooks_path=".cursor/hooks.json",
        grouped=False,
        # None before a tool: those decide permissions, and a reply they do not expect blocks.
        events=(
            Event("sessionStart", _START_SECONDS),
            Event("beforeSubmitPrompt", _START_SECONDS),
            Event("postToolUse"),
            Event("postToolUseFailure"),
            Event("preCompact"),
            Event("sessionEnd", _END_SECONDS),
        ),
        next_step="Open this folder in Cursor, trust it, and enable the gitmem server.",
    ),
    Client(
        name="gemini",
        signs=(".gemini", "GEMINI.md"),
        programs=("gemini",),
        servers=(ServerFile(".gemini/settings.json", names_transport=False),),
        hooks_path=".gemini/settings.json",
        grouped=True,
        events=(
            Event("SessionStart", _START_SECONDS),
            Event("BeforeAgent", _START_SECONDS),
            Event("BeforeTool", matcher="run_shell_command", guard="only"),
            Event("AfterTool", matcher="run_shell_command|read_file|write_file|replace"),
            Event("PreCompress"),
            Event("SessionEnd", _END_SECONDS),
        ),
        next_step="Start Gemini CLI here, and trust the folder.",
    ),
    Client(
        name="copilot",
        signs=(
            *(".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
            *(".github/mcp.json", ".vscode/mcp.json"),
        ),
        programs=("copilot",),
        servers=(
            ServerFile(".vscode/mcp.json", key="servers", expands_root=True),
            ServerFile(".mcp.json", alternative=".github/mcp.json"),
        ),
        hooks_path=".github/hooks/gitmem.json",
        grouped=False,
        events=(
            Event("sessionStart", _START_SECONDS),
            Event("userPromptSubmitted", _START_SECONDS),
            Event("preToolUse", matcher="bash|powershell", guard="only"),
            Event("postToolUse"),
            Event("postToolUseFailure"),
            Event("preCompact"),
            Event("sessionEnd", _END_SECONDS),
        ),
        next_step="Trust the folder in Copilot CLI, or start the gitmem server in VS Code.",
    ),
)
NAMES = tuple(client.name for client in CLIENTS)
