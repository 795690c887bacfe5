"""gitmem's entries among a client's hooks."""

from collections.abc import Collection, Iterator
from typing import Any

from gitmem.clients.definitions import Client, Event
from gitmem.formats.settings_document import Document, Keys
from gitmem.setup.hook_commands import calls_hook, hook_lines, is_own_line

_LINE_KEYS = ("command", "bash", "powershell")


class HookEntries:
    """`programs` are the names that gitmem may have been set up under."""

    def __init__(self, document: Document, client: Client, programs: Collection[str]) -> None:
        self._document, self._client, self._programs = document, client, programs
        for event in client.events:
            self._check(("hooks", event.name))

    @property
    def are_present(self) -> bool:
        return bool(self._own() or self.hand_written)

    @property
    def hand_written(self) -> list[Keys]:
        """Those that run gitmem in the user's own way. They are neither changed nor doubled."""
        own = self._own()
        return [
            keys
            for keys, lines in self._all()
            if keys not in own and any(calls_hook(line, self._client.name) for line in lines)
        ]

    @property
    def guard(self) -> bool:
        entries = self._own() + self.hand_written
        return any(" --guard" in " ".join(lines) for keys, lines in self._all() if keys in entries)

    def add(self, program: str, *, guard: bool) -> None:
        """An entry that is there keeps its matcher, its timeout and whatever else it was given."""
        document, client = self._document, self._client
        if not client.grouped:
            if document.data.get("version", 1) != 1:
                raise document.misshapen(("version",), "only version 1 is known")
            document.put(("version",), 1)
        for event in client.events:
            if event.guard == "only" and not guard:
                self._remove_from(event.name)
            elif all(keys[1] != event.name for keys in self._own() + self.hand_written):
                document.append(("hooks", event.name), self._new_entry(event, program))
        guarded = [event.name for event in client.events if event.guard and guard]
        for keys in self._own():
            for name, line in hook_lines(program, client.name, guard=keys[1] in guarded).items():
                old = document.get((*keys, name))
                if not isinstance(old, str) or self._is_own(old):
                    document.put((*keys, name), line)

    def remove(self) -> None:
        events = {keys[1] for keys in self._own()}
        for event in events:
            self._remove_from(event)
        if events and not self._client.grouped and self._document.data == {"version": 1}:
            self._document.remove(("version",))

    def _new_entry(self, event: Event, program: str) -> dict[str, Any]:
        name = self._client.name
        matcher = {"matcher": event.matcher} if event.matcher else {}
        kind = {} if name == "cursor" else {"type": "command"}
        timeout_key = "timeoutSec" if name == "copilot" else "timeout"
        # Gemini CLI counts in milliseconds.
        timeout = {timeout_key: event.seconds * (1000 if name == "gemini" else 1)}
        hook = {**kind, **hook_lines(program, name, guard=False), **timeout}
        return {**matcher, "hooks": [hook]} if self._client.grouped else {**matcher, **hook}

    def _remove_from(self, event: str | int) -> None:
        # From the last, so that the positions of the others hold.
        for keys in reversed([keys for keys in self._own() if keys[1] == event]):
            alone = self._client.grouped and len(self._document.get(keys[:-1])) == 1
            self._document.remove(keys[:-2] if alone else keys)

    def _check(self, event: Keys) -> None:
        for number, entry in enumerate(self._document.expect(event, list)):
            if not isinstance(entry, dict):
                raise self._document.misshapen((*event, number), "should be a mapping")
            if self._client.grouped and not isinstance(entry.get("hooks", []), list):
                raise self._document.misshapen((*event, number, "hooks"), "should be a list")

    def _is_own(self, line: str) -> bool:
        return is_own_line(line, self._client.name, self._programs)

    def _own(self) -> list[Keys]:
        return [keys for keys, lines in self._all() if any(map(self._is_own, lines))]

    def _all(self) -> Iterator[tuple[Keys, list[str]]]:
        """Every hook of every event, with its command lines."""
        lists: list[Keys] = [("hooks", event) for event in self._document.get(("hooks",)) or ()]
        if self._client.grouped:
            lists = [(*group, "hooks") for keys in lists for group in self._items_of(keys)]
        for hook in (item for keys in lists for item in self._items_of(keys)):
            lines = (self._document.get((*hook, name)) for name in _LINE_KEYS)
            yield hook, [line for line in lines if isinstance(line, str)]

    def _items_of(self, keys: Keys) -> list[Keys]:
        items = self._document.get(keys)
        return [(*keys, n) for n in range(len(items))] if isinstance(items, list) else []
