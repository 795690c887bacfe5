"""One client's share of the settings files, some of which other clients read too."""

import shutil
from collections.abc import Iterator, Sequence

from gitmem.clients.definitions import CLIENTS, Client, ServerFile
from gitmem.setup.hook_commands import is_gitmem
from gitmem.setup.hooks import HookEntries
from gitmem.setup.server_entry import ServerEntry
from gitmem.setup.settings_files import SettingsFiles


class Wiring:
    """`paths`, `notices` and `guard` collect what there is to tell of `add` or `remove`."""

    def __init__(self, files: SettingsFiles, client: Client, program: str) -> None:
        self._files, self.client, self._program = files, client, program
        self.paths: list[str] = []
        self.notices: list[str] = []
        self.guard = False
        self._programs = {program}

    def learn_programs(self) -> None:
        """The server's entry tells what the hooks call gitmem, so this comes before any edit."""
        self._programs.update(self._programs_by_path().values())

    def keep_program(self) -> str:
        """The one that an earlier run was given, if this machine has it."""
        earlier = filter(is_gitmem, self._programs_by_path().values())
        self._program = next(filter(shutil.which, earlier), self._program)
        return self._program

    def is_set_up(self) -> bool:
        """An entry in a file that another client reads proves nothing."""
        self.learn_programs()
        if any(len(self._readers_of(path)) == 1 for path in self._programs_by_path()):
            return True
        return self._mentions_hooks() and self._hooks().are_present

    def add(self, guard: bool | None) -> None:
        for file in self.client.servers:
            path = self._path_in_use(file)
            with_root = all(other.expands_root for _, other in self._readers_of(path))
            self._server(path, file).add(self._program, with_root=with_root)
        hooks = self._hooks()
        hooks.add(self._program, guard=hooks.guard if guard is None else guard)
        self._report_hooks(hooks)
        if guard and not self.client.can_guard:
            self.notices.append(
                f"{self.client.name} gets no guard: gitmem uses none of its permission hooks."
            )

    def remove(self, staying: Sequence["Wiring"], *, named: bool) -> None:
        """Unless the client was `named`, a file that does not mention gitmem is not parsed."""
        for file in self.client.servers:
            for path in file.paths:
                if self._files.mentions(path, "gitmem") or (named and self._files.exists(path)):
                    self._remove_server(path, file, staying)
        if self._mentions_hooks() or (named and self._files.exists(self.client.hooks_path)):
            hooks = self._hooks()
            hooks.remove()
            self._report_hooks(hooks)

    def _remove_server(self, path: str, file: ServerFile, staying: Sequence["Wiring"]) -> None:
        entry = self._server(path, file)
        if entry.program and (user := next((w for w in staying if w._relies_on(path)), None)):
            self.notices.append(f"{path} keeps the gitmem server, which {user.client.name} uses.")
        else:
            entry.remove()

    def _relies_on(self, path: str) -> bool:
        files = [file for client, file in self._readers_of(path) if client is self.client]
        if not files or not self.is_set_up():
            return False
        target = self._files.target
        elsewhere = {p for p in self._programs_by_path() if target(p) != target(path)}
        return any(elsewhere.isdisjoint(file.paths) for file in files)

    def _path_in_use(self, file: ServerFile) -> str:
        return next(filter(self._files.exists, file.paths), file.path)

    def _readers_of(self, path: str) -> list[tuple[Client, ServerFile]]:
        """By design, or because the user has linked one file to another."""
        target = self._files.target(path)
        return [
            (client, file)
            for client in CLIENTS
            for file in client.servers
            if target in map(self._files.target, file.paths)
        ]

    def _programs_by_path(self) -> dict[str, str]:
        return {path: entry.program for path, entry in self._mentioned_servers() if entry.program}

    def _mentioned_servers(self) -> Iterator[tuple[str, ServerEntry]]:
        for file in self.client.servers:
            for path in file.paths:
                if self._files.mentions(path, "gitmem"):
                    yield path, ServerEntry(self._files.open(path), file)

    def _server(self, path: str, file: ServerFile) -> ServerEntry:
        entry = ServerEntry(self._files.open(path), file)
        self.paths.append(path)
        if entry.is_hand_written:
            self.notices.append(
                f"{path} has a server named gitmem that setup did not write. It is left as it is."
            )
        return entry

    def _mentions_hooks(self) -> bool:
        return self._files.mentions(self.client.hooks_path, f" hook {self.client.name}")

    def _hooks(self) -> HookEntries:
        return HookEntries(self._files.open(self.client.hooks_path), self.client, self._programs)

    def _report_hooks(self, hooks: HookEntries) -> None:
        path = self.client.hooks_path
        self.paths.append(path)
        self.guard = hooks.guard
        if events := dict.fromkeys(str(keys[1]) for keys in hooks.hand_written):
            self.notices.append(
                f"{path} runs gitmem on {', '.join(events)} in a way that setup did not write."
                " That is left as it is."
            )
