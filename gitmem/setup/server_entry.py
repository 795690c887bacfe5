"""The gitmem entry in a client's list of MCP servers."""

from typing import Any

from gitmem.clients.definitions import ServerFile
from gitmem.formats.settings_document import Document, Keys
from gitmem.setup.hook_commands import is_gitmem

_ROOT_ARGUMENTS = ["-C", "${workspaceFolder}"]


class ServerEntry:
    def __init__(self, document: Document, file: ServerFile) -> None:
        self._document, self._file = document, file
        self._keys: Keys = (file.key, "gitmem")

    @property
    def program(self) -> str | None:
        """None unless the entry is there, and starts gitmem the way setup has it do."""
        entry = self._document.expect(self._keys, dict)
        command = self._document.expect((*self._keys, "command"), str)
        arguments = self._document.expect((*self._keys, "args"), list)
        subcommand = arguments[2:3] if arguments[:1] == ["-C"] else arguments[:1]
        return command if entry and (subcommand == ["mcp"] or is_gitmem(command)) else None

    @property
    def is_hand_written(self) -> bool:
        """A URL, a launcher, or another server that has the same name."""
        return self.program is None and bool(self._document.get(self._keys))

    def add(self, program: str, *, with_root: bool) -> None:
        if self.is_hand_written:
            return
        document, keys = self._document, self._keys
        arguments = document.expect((*keys, "args"), list)
        if "mcp" not in arguments:
            arguments = ["mcp", *arguments]
        if with_root and "-C" not in arguments:
            arguments = [*_ROOT_ARGUMENTS, *arguments]
        wanted: dict[str, Any] = {"command": program, "args": arguments}
        if document.get(keys) is None:
            document.put(keys, {"type": "stdio"} | wanted if self._file.names_transport else wanted)
        for name, value in wanted.items():
            document.put((*keys, name), value)
        if variables := self._file.forwarded_variables:
            if not (present := document.expect((*keys, "env_vars"), list)):
                document.put((*keys, "env_vars"), present := list(variables))
            for name in variables:
                if name not in present:
                    document.append((*keys, "env_vars"), name)

    def remove(self) -> None:
        if self.program is not None:
            self._document.remove(self._keys)
