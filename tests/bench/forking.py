"""Processes that start with gitmem loaded, so that all of their life is real work."""

import multiprocessing.util
import os
import traceback
from contextlib import nullcontext, suppress

from tests.repos import Output

_LOADED = (
    *("tests.bench.campaign", "gitmem.api.memory", "gitmem.sync.events", "gitmem.health.doctor"),
    *("gitmem.importing.import_files", "gitmem.promotion.promote"),
    *("gitmem.cli.write_commands", "gitmem.cli.read_commands", "gitmem.cli.curation_commands"),
    *("gitmem.formats.config_file", "bm25s", "jsonschema", "psutil", "ruamel.yaml"),
)
_PATIENCE_SECONDS = 1800

# The server's socket goes here. A test's own temporary folder has too long a path for one.
multiprocessing.util.get_temp_dir()


class Forked:
    """Calls a function in a process group of its own."""

    def __init__(self, function, *args):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(list(_LOADED))
        self._answers, sender = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_call, args=(sender, dict(os.environ), function, args), daemon=True
        )
        self._process.start()
        sender.close()
        self._answers.recv()

    def has_ended(self, within=0):
        return self._answers.poll(within)

    def kill_group(self):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, 9)

    def result(self):
        """None if it died first."""
        with self._answers:
            if not self.has_ended(_PATIENCE_SECONDS):
                self.kill_group()
                raise TimeoutError("a process hangs")
            try:
                return self._answers.recv()
            except EOFError:
                return None
            finally:
                self._process.join()


def answer(repo, args, circumstances=nullcontext):
    """A command's output, in which a fault of gitmem's shows as its traceback."""
    try:
        with circumstances():
            return repo.cli(*args, "--json")
    except Exception:
        return Output(70, "", traceback.format_exc())


def _call(sender, environment, function, args):
    os.setsid()
    os.environ.clear()
    os.environ.update(environment)
    sender.send("started")
    sender.send(function(*args))
