"""gitmem's entries in a client's hooks file, and the command lines in them."""

import re
import shlex
from collections.abc import Collection, Iterator
from pathlib import PureWindowsPath

from gitmem.clients.base import Client, Hook, Json
from gitmem.formats.settings_document import Document, Keys

_TIMEOUT_SECONDS = {"start": 60, "prompt": 60, "end": 3}
_GENERATED_LINE = re.compile(
    r"""(?:& )?(?P<program>(?:'[^']*'|"[^"]*"|[^\s'";&|])+) hook (?P<client>\w+)"""
    r"(?: --guard)?(?: 2>/dev/null| 2>\$null)?(?: \|\| exit 0|; exit 0)?"
)


class HookEntries:
    """The editor of one client's hooks. `programs` are the names that gitmem may have there."""

    def __init__(self, document: Document, client: Client, programs: Collection[str]) -> None:
        self._document, self._client, self._programs = document, client, programs
        for hook in client.hooks:
            event = ("hooks", hook.event)
            for number, entry in enumerate(document.expect(event, list)):
                if not isinstance(entry, dict):
                    raise document.invalid((*event, number), "should be a mapping")
                if client.groups_hooks and not isinstance(entry.get("hooks", []), list):
                    raise document.invalid((*event, number, "hooks"), "should be a list")

    def is_present(self) -> bool:
        return bool(self._all())

    def hand_written_events(self) -> list[str]:
        """List the events on which gitmem is run in the user's own way."""
        return list(dict.fromkeys(str(keys[1]) for keys in self._hand_written()))

    def has_capture(self) -> bool:
        events = [hook.event for hook in self._client.hooks if hook.kind == "stop"]
        return any(keys[1] in events for keys in self._all())

    def _all(self) -> list[Keys]:
        """Return the keys of every entry that runs gitmem."""
        return self._generated() + self._hand_written()

    def _hand_written(self) -> list[Keys]:
        call = re.compile(rf"\bgitmem(?:\.exe)?['\"]? (?:-C \S+ )?hook {self._client.name}\b")
        calls = [keys for keys, lines in self._entries() if any(map(call.search, lines))]
        generated = self._generated()
        return [keys for keys in calls if keys not in generated]

    def has_guard(self) -> bool:
        ours = self._all()
        return any(" --guard" in " ".join(lines) for keys, lines in self._entries() if keys in ours)

    def add(self, program: str, *, guard: bool, capture: bool) -> None:
        """Add the missing entries, and update generated ones, but not what the user set there."""
        document, client, version = self._document, self._client, self._client.hooks_version
        if version:
            if document.data.get("version", version) != version:
                raise document.invalid(("version",), f"only version {version} is known")
            document.put(("version",), version)
        for hook in client.hooks:
            is_needed = {"before": guard or client.takes_context_before_tool, "stop": capture}
            if not is_needed.get(hook.kind, True):
                self._remove_from(hook.event)
            elif all(keys[1] != hook.event for keys in self._all()):
                document.append(("hooks", hook.event), self._new_entry(hook, program))
        guarded = [hook.event for hook in client.hooks if guard and hook.kind == "before"]
        for keys in self._generated():
            for name, line in self._commands(program, guard=keys[1] in guarded).items():
                old = document.get((*keys, name))
                if not isinstance(old, str) or self._is_generated(old):
                    document.put((*keys, name), line)
            for name, value in client.hook_variables.items():
                if document.get((*keys, "env", name)) is None:
                    document.put((*keys, "env", name), value)
            self._update_matcher(keys)

    def remove(self) -> None:
        events = {keys[1] for keys in self._generated()}
        for event in events:
            self._remove_from(event)
        if events and self._document.data == {"version": self._client.hooks_version}:
            self._document.remove(("version",))

    def _commands(self, program: str, *, guard: bool = False) -> dict[str, str]:
        arguments = f"hook {self._client.name}" + (" --guard" if guard else "")
        return self._client.hook_commands(f"{_quote(program)} {arguments}")

    def _update_matcher(self, keys: Keys) -> None:
        """Replace an earlier release's matcher, unless other hooks are in its group."""
        if not self._is_alone_in_group(keys):
            return
        matcher = (*keys[:-2], "matcher")
        current = self._document.get(matcher)
        for hook in self._client.hooks:
            if current and hook.event == keys[1] and hook.former_matcher == current:
                self._document.put(matcher, hook.matcher)

    def _is_alone_in_group(self, keys: Keys) -> bool:
        return self._client.groups_hooks and len(self._document.get(keys[:-1])) == 1

    def _new_entry(self, hook: Hook, program: str) -> Json:
        timeout = _TIMEOUT_SECONDS.get(hook.kind, 30)
        entry = self._client.hook_entry(self._commands(program), timeout)
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {**matcher, "hooks": [entry]} if self._client.groups_hooks else {**matcher, **entry}

    def _remove_from(self, event: str | int) -> None:
        # Backwards, so that the remaining positions stay valid.
        for keys in reversed([keys for keys in self._generated() if keys[1] == event]):
            self._document.remove(keys[:-2] if self._is_alone_in_group(keys) else keys)

    def _is_generated(self, line: str) -> bool:
        """Return whether setup could have written this command line."""
        match = _GENERATED_LINE.fullmatch(line.strip())
        if not match or match["client"] != self._client.name:
            return False
        try:
            [program] = shlex.split(match["program"])
        except ValueError:
            return False
        # Earlier releases wrote `& 'it''s'` for PowerShell, which sh reads without the apostrophe.
        known = {name.replace("'", "") for name in self._programs}
        return program.replace("'", "") in known or is_gitmem(re.sub("['\"]", "", match["program"]))

    def _generated(self) -> list[Keys]:
        return [keys for keys, lines in self._entries() if any(map(self._is_generated, lines))]

    def _entries(self) -> Iterator[tuple[Keys, list[str]]]:
        lists: list[Keys] = [("hooks", event) for event in self._document.get(("hooks",)) or ()]
        if self._client.groups_hooks:
            lists = [(*group, "hooks") for keys in lists for group in self._items_of(keys)]
        line_keys = {"command", *self._commands("gitmem")}
        for entry in (item for keys in lists for item in self._items_of(keys)):
            lines = (self._document.get((*entry, name)) for name in line_keys)
            yield entry, [line for line in lines if isinstance(line, str)]

    def _items_of(self, keys: Keys) -> list[Keys]:
        items = self._document.get(keys)
        return [(*keys, n) for n in range(len(items))] if isinstance(items, list) else []


def is_gitmem(program: str) -> bool:
    return PureWindowsPath(program).stem.lower() == "gitmem"


def _quote(program: str) -> str:
    """Quote a program's path so that both sh and PowerShell run it.

    To PowerShell, a word that starts with a quote is a string, and curly quotes are quotes too.
    """
    rest = re.sub(r"^[\w./:-]+", "", program, flags=re.ASCII)
    start = program.removesuffix(rest)
    parts = re.findall("['‘’‚‛]+|[^'‘’‚‛]+", rest)
    return start + "".join(f'"{part}"' if part[0] in "'‘’‚‛" else f"'{part}'" for part in parts)
