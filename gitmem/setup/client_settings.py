"""One client's MCP server entries and hooks, in files that other clients may read too."""

from collections.abc import Sequence

from gitmem.clients import all_clients
from gitmem.clients.base import Client, ServerFile
from gitmem.filesystem.programs import find_program
from gitmem.setup.hooks import HookEntries, is_gitmem
from gitmem.setup.plugin import PluginFile
from gitmem.setup.server_entry import ServerEntry
from gitmem.setup.settings_files import SettingsFiles

_Editors = Sequence["ClientSettings"]


class ClientSettings:
    """The editor of one client's settings. `paths`, `notices` and `guard` report on the edit."""

    def __init__(self, files: SettingsFiles, client: Client, program: str) -> None:
        self._files, self.client, self._program = files, client, program
        self.paths: list[str] = []
        self.notices: list[str] = []
        self.guard = False
        self._known_programs = {program}

    def read_programs(self) -> None:
        """Note what the server entries call gitmem, to recognise its hooks. Call it first."""
        self._known_programs.update(self._programs_by_path().values())

    def reuse_program(self) -> str:
        """Use the program from an earlier setup, if this machine has it. Return the choice."""
        earlier = filter(is_gitmem, self._programs_by_path().values())
        self._program = next(filter(find_program, earlier), self._program)
        return self._program

    def is_set_up(self) -> bool:
        """Return whether the client has gitmem's hooks, or a server entry of its own."""
        self.read_programs()
        if any(len(self._readers_of(path)) == 1 for path in self._programs_by_path()):
            return True
        return self._mentions_hooks() and self._hooks().is_present()

    def update(self, variables: Sequence[str]) -> None:
        """Write what is set up as this release would, with the same program and options."""
        self._program = next(iter(self._programs_by_path().values()), self._program)
        self.add(None, variables, capture=self._hooks().has_capture())

    def add(self, guard: bool | None, variables: Sequence[str], *, capture: bool) -> None:
        for file in self.client.server_files:
            path = next(filter(self._files.exists, file.paths), file.path)
            with_root = all(reader.root_variable for reader in self._readers_of(path))
            self._server(path, file).add(self._program, variables, with_root=with_root)
        hooks = self._hooks()
        hooks.add(
            self._program, guard=hooks.has_guard() if guard is None else guard, capture=capture
        )
        self._report_hooks(hooks)
        if guard and not self.client.has_hook("before"):
            reason = "gitmem uses none of its permission hooks"
            self.notices.append(f"{self.client.name} gets no guard: {reason}.")

    def remove(self, staying: _Editors, *, named: bool) -> None:
        """Take gitmem out, except for server entries that the `staying` clients need.

        Unless the user `named` the client, files that do not mention gitmem are not parsed.
        """
        for file in self.client.server_files:
            for path in file.paths:
                if self._files.mentions(path, "gitmem") or (named and self._files.exists(path)):
                    self._remove_server(path, file, staying)
        if self._mentions_hooks() or (named and self._files.exists(self.client.hooks_file)):
            hooks = self._hooks()
            hooks.remove()
            self._report_hooks(hooks)

    def _remove_server(self, path: str, file: ServerFile, staying: _Editors) -> None:
        entry = self._server(path, file)
        users = (other.client.name for other in staying if other._needs_server_in(path))
        user = entry.program and next(users, None)
        if user:
            self.notices.append(f"{path} keeps the gitmem server, which {user} uses.")
        else:
            entry.remove()

    def _needs_server_in(self, path: str) -> bool:
        files = [file for file in self.client.server_files if file in self._readers_of(path)]
        if not files or not self.is_set_up():
            return False
        resolve = self._files.resolve
        elsewhere = {other for other in self._programs_by_path() if resolve(other) != resolve(path)}
        return any(elsewhere.isdisjoint(file.paths) for file in files)

    def _readers_of(self, path: str) -> list[ServerFile]:
        resolve = self._files.resolve
        files = (file for client in all_clients() for file in client.server_files)
        return [file for file in files if resolve(path) in map(resolve, file.paths)]

    def _programs_by_path(self) -> dict[str, str]:
        programs = {
            path: ServerEntry(self._files.open(path), file).program
            for file in self.client.server_files
            for path in file.paths
            if self._files.mentions(path, "gitmem")
        }
        return {path: program for path, program in programs.items() if program}

    def _server(self, path: str, file: ServerFile) -> ServerEntry:
        entry = ServerEntry(self._files.open(path), file)
        self.paths.append(path)
        if entry.is_hand_written:
            self.notices.append(
                f"{path} has a server named gitmem that setup did not write. It is left as it is."
            )
        return entry

    def _mentions_hooks(self) -> bool:
        return self._files.mentions(self.client.hooks_file, f" hook {self.client.name}")

    def _hooks(self) -> HookEntries | PluginFile:
        if self.client.plugin:
            return PluginFile(self._files, self.client)
        document = self._files.open(self.client.hooks_file)
        return HookEntries(document, self.client, self._known_programs)

    def _report_hooks(self, hooks: HookEntries | PluginFile) -> None:
        path = self.client.hooks_file
        self.paths.append(path)
        self.guard = hooks.has_guard()
        if events := hooks.hand_written_events():
            self.notices.append(
                f"{path} runs gitmem on {', '.join(events)} in a way that setup did not write."
                " That is left as it is."
            )
