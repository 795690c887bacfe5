"""Getting an answer from a program: an agent client without its tools, or the user's command."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.clients.base import Client
from gitmem.filesystem.programs import find_program
from gitmem.model.text import one_line

_LONGEST_OUTPUT = 8 * 1024 * 1024


class ProgramFailure(Exception):
    """Its text completes "the writer …"."""


def ask_client(client: Client, arguments: Sequence[str], prompt: str, timeout: float) -> str:
    """Ask a client in an empty folder, where it finds no project, hooks or instruction files."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:

        def run(command: list[str], text: str = "") -> str:
            # On Windows the clients are .cmd files, which only a full name finds.
            program = find_program(command[0])
            if program is None:
                raise ProgramFailure(f"is not on PATH ({command[0]})")
            variables = client.headless_variables or {}
            return _run([program, *command[1:]], text, name, variables, timeout)

        command = client.headless_command(Path(name), run)
        return client.headless_answer(run([*command, *arguments], prompt))


def ask_command(line: str, prompt: str, timeout: float) -> str:
    """Give a shell command the prompt on stdin. It runs in an empty folder too."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        return _run(line, prompt, name, {}, timeout)


def _run(
    command: str | list[str], text: str, folder: str, variables: Mapping[str, str], timeout: float
) -> str:
    # Use files: a pipe would stay open as long as any process that the command starts.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env={**os.environ, **variables},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=errors,
            start_new_session=True,
        )
        try:
            process.communicate(text.encode("utf-8", "replace"), timeout)
        except subprocess.TimeoutExpired:
            raise ProgramFailure(f"gave no answer in {timeout:g} seconds") from None
        finally:
            _stop(process)
        output.seek(0)
        errors.seek(max(errors.seek(0, os.SEEK_END) - 300, 0))
        answer, complaint = (
            f.read(_LONGEST_OUTPUT).decode("utf-8", "replace") for f in (output, errors)
        )
    if process.returncode:
        cause = one_line(complaint or answer, 300)
        raise ProgramFailure(f"exited with {process.returncode}: {cause}".removesuffix(": "))
    return answer


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Stop a process that is still running and, except on Windows, those that it started."""
    if process.poll() is None:
        with suppress(OSError):
            if sys.platform != "win32":
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
        process.wait()
