"""gitmem's entry in a client's list of MCP servers."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.clients.base import ServerFile
from gitmem.formats.settings_document import Document
from gitmem.llm.http import DEFAULT_KEY_VARIABLE
from gitmem.setup.hooks import is_gitmem


def variables_to_pass(settings: Mapping[str, str]) -> list[str]:
    """List the environment variables that the server needs, given git's config."""
    keys = (settings.get(f"gitmem.{endpoint}.keyvariable", "") for endpoint in ("openai", "writer"))
    names = ["GITMEM_TOKEN", "GITMEM_SESSION", "GITMEM_MODEL", DEFAULT_KEY_VARIABLE, *keys]
    return list(dict.fromkeys(filter(str.isidentifier, names)))


class ServerEntry:
    """The editor of the gitmem entry in one list of MCP servers."""

    def __init__(self, document: Document, file: ServerFile) -> None:
        self._document, self._file, self._keys = document, file, (file.key, "gitmem")

    @property
    def program(self) -> str | None:
        """The program that the entry starts, or None unless setup could have written it."""
        entry = self._document.expect(self._keys, dict)
        command, arguments = self._command_line()
        subcommand = arguments[2:3] if arguments[:1] == ["-C"] else arguments[:1]
        return command if entry and (subcommand == ["mcp"] or is_gitmem(command)) else None

    @property
    def is_hand_written(self) -> bool:
        """Whether it is a URL, a launcher, or another server with the same name."""
        return self.program is None and bool(self._document.get(self._keys))

    def add(self, program: str, variables: Sequence[str], *, with_root: bool) -> None:
        if self.is_hand_written:
            return
        document, keys, file = self._document, self._keys, self._file
        arguments = self._command_line()[1]
        if "mcp" not in arguments:
            arguments = ["mcp", *arguments]
        if with_root and "-C" not in arguments:
            arguments = ["-C", file.root_variable, *arguments]
        wanted: dict[str, Any] = {"command": program, "args": arguments}
        if file.has_one_list:
            wanted = {"command": [program, *arguments]}
        if document.get(keys) is None:
            document.put(keys, {"type": file.type, **wanted} if file.type else wanted)
        for name, value in wanted.items():
            document.put((*keys, name), value)
        if file.variables_key:
            self._pass_on(variables)

    def remove(self) -> None:
        if self.program is not None:
            self._document.remove(self._keys)

    def _command_line(self) -> tuple[str, list[Any]]:
        expect, keys = self._document.expect, self._keys
        if self._file.has_one_list:
            command, *arguments = expect((*keys, "command"), list) or [""]
            return str(command), arguments
        return expect((*keys, "command"), str), expect((*keys, "args"), list)

    def _pass_on(self, variables: Sequence[str]) -> None:
        document, keys = self._document, (*self._keys, self._file.variables_key)
        if form := self._file.variable_form:
            for name in variables:
                if name not in document.expect(keys, dict):
                    document.put((*keys, name), form.replace("NAME", name))
            return
        if not document.expect(keys, list):
            document.put(keys, list(variables))
        for name in variables:
            if name not in document.get(keys):
                document.append(keys, name)
