"""gitmem's plugin file, for a client whose hooks are code."""

import json
from importlib.resources import files

from gitmem.clients.base import Client
from gitmem.setup.settings_files import SettingsFiles

_MARK = "// Written by `gitmem setup`"
_GUARD = "const GUARD = "


class PluginFile:
    """The editor of one client's plugin. It has the methods of `HookEntries`."""

    def __init__(self, settings: SettingsFiles, client: Client) -> None:
        self._file, self._client = settings.open_text(client.hooks_file), client

    def is_present(self) -> bool:
        return bool(self._file.text.strip())

    def hand_written_events(self) -> list[str]:
        is_own = self.is_present() and not self._file.text.startswith(_MARK)
        return ["its events"] if is_own else []

    def has_guard(self) -> bool:
        return f"{_GUARD}true" in self._file.text

    def has_capture(self) -> bool:
        return False

    def add(self, program: str, *, guard: bool, capture: bool) -> None:
        text = files("gitmem.clients").joinpath(self._client.plugin).read_text("utf-8")
        text = text.replace(f"{_GUARD}false", _GUARD + json.dumps(guard))
        text = text.replace('"gitmem";', f"{json.dumps(program)};")
        # A checkout may have other line endings, and a formatter another layout.
        is_current = _letters_and_digits(text) == _letters_and_digits(self._file.text)
        if not is_current and not self.hand_written_events():
            self._file.text = text

    def remove(self) -> None:
        if not self.hand_written_events():
            self._file.text = ""


def _letters_and_digits(code: str) -> str:
    return "".join(filter(str.isalnum, code))
