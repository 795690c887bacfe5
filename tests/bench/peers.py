"""Two other memories for agents, as black boxes. Each has its own environment and HOME."""

import json
import os
import sys
from pathlib import Path

from tests.bench.scratch import start_repository
from tests.bench.timing import output_of

TRW_MEMORY, MULCH, BUN = "trw-memory==5.4.0", "@os-eco/mulch-cli@0.10.7", "bun@1.5.0"


def install_peers(folder):
    """From PyPI and npm, unless they are there already."""
    if not (folder / "trw/installed").exists():
        output_of(sys.executable, "-m", "venv", folder / "trw")
        output_of(folder / "trw/bin/pip", "install", TRW_MEMORY)
        (folder / "trw/installed").touch()
    if not (folder / "mulch/installed").exists():
        output_of("npm", "install", "--prefix", folder / "mulch", BUN, MULCH)
        (folder / "mulch/installed").touch()


class _Peer:
    """`options` are for `subprocess.run`."""

    def __init__(self, home, **variables):
        start_repository(home)
        own = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
        self._home, self.options = home, {"cwd": home, "env": own | variables}

    def _file_of(self, records):
        (self._home / "records.json").write_text(json.dumps(records), encoding="utf-8")
        return self._home / "records.json"


class TrwMemory(_Peer):
    name = "trw-memory"

    def __init__(self, peers, home):
        offline = dict.fromkeys(("MEMORY_SYNC_ENABLED", "MEMORY_PLATFORM_CONTACT_ENABLED"), "false")
        super().__init__(home, MEMORY_STORAGE_PATH=str(home / "store"), TRW_OFFLINE="1", **offline)
        self._program = (peers / "trw/bin/python", "-P", Path(__file__).with_name("trw_driver.py"))

    def load(self, records):
        """The seconds that it takes once it has started, and how many it stores."""
        own = [
            {"content": r["summary"], "detail": r["detail"], "tags": r.get("tags", [])}
            for r in records
        ]
        return json.loads(output_of(*self._program, "load", self._file_of(own), **self.options))

    def search_command(self, *queries):
        return (*self._program, "search", *queries)

    def answers(self, queries):
        """From one process, each with its `seconds` and `texts`."""
        return json.loads(output_of(*self.search_command(*queries), **self.options))

    def rankings(self, queries):
        return [["\n".join(text) for text in one["texts"]] for one in self.answers(queries)]


class Mulch(_Peer):
    name = "mulch"

    def __init__(self, peers, home):
        super().__init__(home, DO_NOT_TRACK="1")
        modules = peers / "mulch/node_modules"
        self._program = (modules / "bun/bin/bun.exe", modules / "@os-eco/mulch-cli/src/cli.ts")

    def load(self, records):
        own = [{"type": "convention", "content": f"{r['summary']}\n{r['detail']}"} for r in records]
        file = self._file_of(own)
        for command in (("init",), ("add", "bench"), ("record", "bench", "--batch", file)):
            output_of(*self._program, *command, **self.options)

    def search_command(self, query):
        return (*self._program, "search", "--", query)

    def rankings(self, queries):
        def ranking(query):
            answer = output_of(*self._program, "--json", "search", "--", query, **self.options)
            return [
                one["content"] for own in json.loads(answer)["domains"] for one in own["matches"]
            ]

        return [ranking(query)[:10] for query in queries]
