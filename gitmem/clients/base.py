"""The base class of agent clients. Hooks import it, so it avoids dataclasses, which load slowly."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.clients.transcripts import Step, TranscriptReader, edit_in_diff

Json = Mapping[str, Any]

# The instruction file that belongs to no single client.
AGENTS_MD = "AGENTS.md"
# The kinds of event, by the names that most clients use for them, in lower case.
_COMMON_EVENTS = {
    "sessionstart": "start",
    "subagentstart": "subagent",
    "userpromptsubmit": "prompt",
    "pretooluse": "before",
    "posttooluse": "after",
    "posttoolusefailure": "failure",
    "precompact": "compaction",
    "stop": "stop",
    "sessionend": "end",
}
_PATH_FIELDS = ("file_path", "notebook_path", "absolute_path", "filePath", "target_file", "path")
_OLD_FIELDS = ("old_string", "old_str", "oldString")
_NEW_FIELDS = ("new_string", "new_str", "newString")
_WHOLE_FILE_FIELDS = ("content", "file_text")
_BACKGROUND_FIELDS = ("run_in_background", "backgroundTaskId", "is_background")
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$"
_EXIT_CODE = r"(?im)^[^\w\n]*(?:process |command )?(?:exited with (?:exit )?|exit )code:? (-?\d+)"


class Hook(NamedTuple):
    """A hook that setup registers: gitmem's kind of event, the client's name for it, and tools."""

    kind: str
    event: str
    matcher: str = ""
    # What an earlier release wrote, which setup replaces. Any other matcher is the user's.
    former_matcher: str = ""


class ServerFile(NamedTuple):
    """A settings file that lists MCP servers under `key`."""

    path: str
    key: str = "mcpServers"
    # The file that the client reads if `path` does not exist.
    fallback: str = ""
    # An entry's "type", if it has one.
    type: str = "stdio"
    # Whether "command" is a list of the program and its arguments.
    has_one_list: bool = False
    # What an editor expands to the project's root, since it starts servers in no known folder.
    root_variable: str = ""
    # The key that names the environment variables to pass on, if they are not passed by default.
    variables_key: str = ""
    # How a mapping there refers to the variable NAME. Without this, it is a list of names.
    variable_form: str = ""

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.fallback) if self.fallback else (self.path,)


class HookEvent(NamedTuple):
    """A hook's payload, in the same form for all clients. `name` is the client's for the event."""

    kind: str
    name: str
    session: str
    agent: str
    folder: str
    source: str
    prompt: str
    command: str = ""
    paths: tuple[str, ...] = ()
    output: str = ""
    # "passed", "failed", "unknown", or empty while the tool has not finished.
    outcome: str = ""
    # The first and last line that a tool reads, if not all; the old and new texts of an edit.
    lines: tuple[int, int] | None = None
    edits: tuple[str, ...] = ()
    # The text that a tool writes, and the text that this replaces.
    written: str = ""
    replaced: str = ""
    transcript: str = ""
    # At a stop: the agent's last message, and whether a hook has already made it go on.
    answer: str = ""
    was_continued: bool = False


class Client:
    """An agent client: its files, its hooks, and how to read its events and reply to them.

    The defaults follow the hook protocol that most clients share; a subclass states what differs.
    """

    title: str
    # What the user must do after setup, such as trusting the project.
    next_step: str
    # Detection: paths that show that a repository uses the client, and its programs on PATH.
    marker_paths: tuple[str, ...]
    programs: tuple[str, ...]
    # The environment variable that names the session to the commands that the agent runs.
    session_variable = ""
    # Prefixes, in lower case, of the name that it reports to an MCP server.
    mcp_names: tuple[str, ...] = ()

    server_files: tuple[ServerFile, ...]
    hooks_file: str
    # If its hooks are code: the file in this package that setup copies to `hooks_file`.
    plugin = ""
    # The environment that a hook's entry sets.
    hook_variables: Mapping[str, str] = {}
    # The "before" hook, if there is one, also runs the guard.
    hooks: tuple[Hook, ...]
    # Whether hooks are nested in groups that hold the matcher, and the file's "version", if any.
    groups_hooks = True
    hooks_version: int | None = None
    # Whether context from a "before" hook reaches the model. If not, it is sent after the tool.
    takes_context_before_tool = False
    # The most to send at once. Codex cuts at about 2,500 tokens, Claude Code at 10,000 characters.
    context_tokens = 2400
    # The tools, in lower case, that run a command, and that fetch the output of a running one.
    shell_tools: tuple[str, ...] = ("bash", "shell", "powershell")
    shell_output_tools: tuple[str, ...] = ()
    output_fields: tuple[str, ...] = ("output", "stdout")

    # What the client adds to a prompt: whole elements with these tags, and other stretches of text
    # as their first and last words. If the last are missing, the stretch goes on to the end.
    added_tags: tuple[str, ...] = ()
    added_spans: tuple[tuple[str, str], ...] = ()
    # The tags that it puts around what the user typed.
    typed_tags: tuple[str, ...] = ()
    # How the turns start that it sends by itself.
    own_turns: tuple[str, ...] = ()

    # Capture needs these. The variable moves the client's folder, which is otherwise `~/.NAME`.
    transcript_reader: type[TranscriptReader] | None = None
    home_variable = ""
    # If its transcripts do not say where they were made, `transcript_files` must be exact.
    transcripts_name_folder = True
    # The environment that `headless_command` needs. None if the client cannot be the writer.
    headless_variables: Mapping[str, str] | None = None

    # Promotion writes to the first of these that exists. AGENTS.md need not be listed.
    instruction_files: tuple[str, ...] = ()
    # Files that it writes to only if `promote_targets` names them.
    opt_in_files: tuple[str, ...] = ()
    # Whether `@path` in an instruction file includes another file.
    follows_imports = False
    # The instruction file that it loads from a subfolder once it works there, if it does.
    nested_file = ""
    # Where scoped rules go, if the client has them: files that load only for matching paths.
    rules_folder = ""
    rule_suffix = ".md"
    # The front matter that a file with that suffix needs in order to load in every session.
    always_on_front_matter = ""

    def __init__(self, name: str) -> None:
        self.name = name

    def has_hook(self, kind: str) -> bool:
        return any(hook.kind == kind for hook in self.hooks)

    def hook_commands(self, line: str) -> dict[str, str]:
        """Return a hook entry's command lines by key. They exit 0, since a failure is a veto.

        Each must suit both sh and PowerShell: a committed file is run on every teammate's system.
        """
        return {"command": f"{line}; exit 0"}

    def hook_entry(self, commands: Json, timeout_seconds: int) -> Json:
        """Return a hook's entry in the hooks file, without its matcher."""
        return {"type": "command", **commands, "timeout": timeout_seconds}

    def rule_front_matter(self, globs: list[str]) -> str:
        """Return the YAML that scopes a rule to these globs. Needed with `rules_folder`."""
        raise NotImplementedError

    def loaded_files(self, exists: Callable[[str], bool]) -> list[str]:
        """List the instruction files that every session loads, without imports and rules."""
        return [*self.instruction_files, AGENTS_MD]

    def loads_rule_always(self, front_matter: str) -> bool:
        """Tell by its front matter whether a file in `rules_folder` loads in every session."""
        always = self.always_on_front_matter.rpartition("\n")[2].replace('"', "")
        return always in front_matter.replace('"', "").replace("'", "").splitlines()

    def agents_md_warnings(self, root: Path, end: int, max_end: int) -> Iterator[str]:
        """Warn if the client may miss AGENTS.md's block, given its last byte now and when full."""
        return iter(())

    def context_reply(self, event: HookEvent, text: str) -> Json:
        """Return the reply that adds `text` to the model's context."""
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}

    def deny_reply(self, event: HookEvent, reason: str) -> Json:
        """Return the reply that stops a tool call."""
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **denial}}

    def continue_reply(self, reason: str) -> Json:
        """Return the reply to a stop that gives the agent one more turn."""
        return {"decision": "block", "reason": reason}

    def home_folder(self) -> Path:
        return Path(os.environ.get(self.home_variable) or os.path.expanduser(f"~/.{self.name}"))

    def transcript_files(self, root: Path) -> Iterator[Path]:
        """Yield the transcripts that may have been made in a work tree."""
        return iter(())

    def session_files(self, event: HookEvent) -> list[Path]:
        """List the transcripts of a hook's session. They need not exist yet."""
        return [Path(event.transcript)] if event.transcript else []

    def headless_command(self, folder: Path, run: Callable[[list[str]], str]) -> list[str]:
        """Return the arguments that answer one prompt on stdin, with no tools and no hooks.

        It starts in `folder`, which is empty and may be given settings. `run` runs a program there.
        """
        raise NotImplementedError

    def headless_answer(self, output: str) -> str:
        return output

    def read_event(self, payload: Json) -> HookEvent | None:
        """Parse a hook's payload, or return None if it needs no reply.

        A client with other field names overrides this, to rename them first.
        """
        name = get_text(payload, "hook_event_name")
        kinds = _COMMON_EVENTS | {hook.event.lower(): hook.kind for hook in self.hooks}
        kind = kinds.get(name.lower())
        if kind is None or payload.get("is_interrupt"):
            return None
        event = HookEvent(
            kind,
            name,
            session=get_text(payload, "session_id", "sessionId"),
            agent=get_text(payload, "agent_id"),
            folder=get_text(payload, "cwd") or ".",
            source=get_text(payload, "source"),
            prompt=get_text(payload, "prompt"),
            transcript=get_text(payload, "transcript_path", "transcriptPath"),
            answer=get_text(payload, "last_assistant_message", "prompt_response"),
            was_continued=bool(payload.get("stop_hook_active")),
        )
        return self._with_tool(event, payload) if kind in ("before", "after", "failure") else event

    def infer_outcome(self, payload: Json, output: str) -> str:
        """Return the outcome of a command whose result has no field for the exit code."""
        # The program may print such a line too, but the client's own comes last.
        outcomes = outcomes_in(output)
        return outcomes[-1] if outcomes else "passed"

    def _with_tool(self, event: HookEvent, payload: Json) -> HookEvent:
        tool = get_text(payload, "tool_name").lower()
        arguments = _as_object(payload.get("tool_input"), "command")
        command = get_text(arguments, "command")
        if isinstance(arguments.get("command"), list):
            command = " ".join(map(str, arguments["command"]))
        patch = command or get_text(arguments, "input", "patch", "patchText")
        paths = re.findall(_PATCHED_FILE, patch) if "*** " in patch else []
        if tool not in ("grep", "glob"):
            paths += _paths_in(arguments)
        command = command if tool in self.shell_tools else ""
        event = event._replace(command=command, paths=tuple(paths), lines=_lines_in(arguments))
        if paths:
            edit = edit_in_diff("", patch) if "*** " in patch else edit_in_arguments(arguments)
            edits = _edits_in(arguments, patch)
            event = event._replace(edits=edits, written=edit.new, replaced=edit.old)
        if event.kind == "before":
            return event
        if event.kind == "failure":
            return event._replace(output=get_text(payload, "error"), outcome="failed")

        result = _as_object(payload.get("tool_response"), "output")
        error = get_text(_as_object(result.get("error"), "message"), "message")
        streams = (get_text(result, *self.output_fields), get_text(result, "stderr"), error)
        output = "\n".join(filter(None, streams))
        if error:
            return event._replace(output=output, outcome="failed")
        fields = {**arguments, **result}
        is_running = arguments.get("mode") == "async" or any(map(fields.get, _BACKGROUND_FIELDS))
        if is_running or not (event.command or tool in self.shell_output_tools):
            return event
        code = result.get("exitCode", result.get("exit_code"))
        outcome = outcome_of(code) if isinstance(code, int) else self.infer_outcome(payload, output)
        return event._replace(output=output, outcome=outcome)


def outcome_of(exit_code: int) -> str:
    return "failed" if exit_code else "passed"


def outcomes_in(output: str, pattern: str = _EXIT_CODE) -> list[str]:
    """Return the outcome of each line such as "Process exited with code 1"."""
    return [outcome_of(int(code)) for code in re.findall(pattern, output)]


def get_text(fields: Json, *names: str) -> str:
    """Return the first of the named fields that has text, without NULs or lone surrogates."""
    for text in map(fields.get, names):
        if isinstance(text, str) and text:
            return text.encode("utf-8", "replace").decode().replace("\0", "")
    return ""


def _paths_in(arguments: Json) -> list[str]:
    """Return the files that a tool's arguments name: directly, in its edits, or in a list."""
    paths = [get_text(part, *_PATH_FIELDS) for part in (arguments, *_listed_edits(arguments))]
    if isinstance(arguments.get("files"), list):
        paths += (get_text({"path": path}, "path") for path in arguments["files"])
    return list(dict.fromkeys(filter(None, paths)))


def _lines_in(arguments: Json) -> tuple[int, int] | None:
    """Return the first and last line that a tool's arguments ask for, if they do."""
    span = arguments.get("view_range") or [arguments.get("start_line"), arguments.get("end_line")]
    first, number = arguments.get("offset") or 1, arguments.get("limit")
    if isinstance(first, int) and isinstance(number, int):
        span = [first, first + number - 1]
    if isinstance(span, list) and len(span) == 2 and all(isinstance(n, int) for n in span):
        return (span[0], span[1]) if 0 <= span[0] <= span[1] else None
    return None


def edit_in_arguments(arguments: Json) -> Step:
    """Return the edit that a tool's arguments ask for. Several in one file are joined."""
    edits = _listed_edits(arguments)
    old = "\n".join(get_text(edit, *_OLD_FIELDS) for edit in edits)
    new = "\n".join(get_text(edit, *_NEW_FIELDS, *_WHOLE_FILE_FIELDS) for edit in edits)
    return Step("edit", path=get_text(arguments, *_PATH_FIELDS), old=old, new=new)


def _listed_edits(arguments: Json) -> list[Json]:
    listed = arguments.get("edits")
    edits = listed if isinstance(listed, list) else [arguments]
    return [edit for edit in edits if isinstance(edit, dict)]


def _edits_in(arguments: Json, patch: str) -> tuple[str, ...]:
    """Return the old and new texts of a tool's edits, or the lines of its patch."""
    names = (*_OLD_FIELDS, *_NEW_FIELDS)
    texts = [get_text(edit, name) for edit in _listed_edits(arguments) for name in names]
    if "*** " in patch:
        texts.append(
            "\n".join(line[1:] for line in patch.split("\n") if not line.startswith("*** "))
        )
    return tuple(filter(None, texts))


def _as_object(value: Any, key: str) -> Json:
    """Return a value as an object. Some clients send JSON in a string; other text goes in `key`."""
    if not isinstance(value, str):
        return value if isinstance(value, dict) else {}
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        parsed = None
    if isinstance(parsed, dict) and parsed.keys() & {key, *_PATH_FIELDS, "stdout", "exitCode"}:
        return parsed
    return {key: value}
