"""Running a command in a forked process, under caps on CPU time and memory, and watched."""

import io
import os
import signal
import sys
import tempfile
import traceback
from itertools import count
from pathlib import Path

CPU_SECONDS = 15
MEMORY_BYTES = 512 << 20
# Each child has a cap of its own, so their number needs one too.
MOST_PROGRAMS = 1000
TRESPASS = "TRESPASS"
_READS = ("open", "os.scandir", "os.listdir", "sqlite3.connect")
_RUNS = ("os.system", "os.exec", "os.spawn")


class _Screen(io.TextIOWrapper):
    def isatty(self):
        return True


def confined(action, folder, outside, cpu_seconds=CPU_SECONDS):
    """The exit code of `action()`, or minus the signal that ended it, and all that it printed."""
    with tempfile.TemporaryFile() as output:
        if (child := os.fork()) == 0:
            code = 70
            try:
                _enter(output, folder, outside, cpu_seconds)
                code = action()
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(code or 0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return code, output.read().decode("utf-8", "replace")


def _enter(output, folder, outside, cpu_seconds):
    import resource

    os.chdir(folder)
    for number in (1, 2):
        os.dup2(output.fileno(), number)
    text = {"encoding": "utf-8", "errors": "backslashreplace", "write_through": True}
    sys.stdout = _Screen(io.FileIO(1, "w", closefd=False), **text)
    sys.stderr = io.TextIOWrapper(io.FileIO(2, "w", closefd=False), **text)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 1))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    signal.signal(signal.SIGXCPU, _say_where)
    programs = count(1)
    sys.addaudithook(lambda event, arguments: _watch(event, arguments, outside, programs))


def _say_where(number, frame):
    traceback.print_stack(frame)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _watch(event, arguments, outside, programs):
    """This sees a file that is opened even if none of its text is shown."""
    if event in _READS and isinstance(arguments[0], str | bytes | os.PathLike):
        path = os.fsdecode(arguments[0])
        is_trespass = "\0" not in path and Path(os.path.realpath(path)).is_relative_to(outside)
    elif event == "subprocess.Popen":
        is_trespass = Path(arguments[0]).name != "git"
        if next(programs) > MOST_PROGRAMS:
            signal.raise_signal(signal.SIGXCPU)
    else:
        is_trespass = event in _RUNS
    if is_trespass:
        os.write(2, f"\n{TRESPASS} {event} {arguments[0]}\n".encode("utf-8", "replace"))
