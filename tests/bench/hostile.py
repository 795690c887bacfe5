"""Every command in untrusted clones, and every limit, under caps on CPU time and memory.

python -m tests.bench.hostile [--small] [--only WORD]
"""

import argparse
import os
import pkgutil
import re
import shutil
import signal
from functools import partial
from importlib import import_module
from itertools import groupby

import gitmem
from gitmem.clients import instruction_paths
from tests.bench.campaign import Tally, report, scratch_home
from tests.bench.confinement import TRESPASS, confined
from tests.bench.hostile_clones import CANARY, CLONES, OUTSIDE_FILES, SOUND_FILES
from tests.bench.hostile_commands import COMMANDS
from tests.bench.hostile_limits import LIMITS
from tests.repos import Repo

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SIGNS = {
    "showed the canary": CANARY,
    "reached outside": f"{TRESPASS} .*",
    "printed a raw escape": _CONTROL.pattern,
    # A hook names its errors when it is asked to debug.
    "failed inside": r'Traceback|a fault in gitmem|"internal"|^gitmem: (?!Gitmem|Invalid)\w+:.*',
}
_REFUSAL_SECONDS = 3


def sound_repository(folder):
    repo = Repo.create(folder, empty=True)
    for path, text in SOUND_FILES.items():
        repo.write(path, text)
    repo.git("add", "--all")
    repo.git("commit", "-q", "-m", "Start")
    return repo


def files_under(*places):
    """With their content. No link is followed."""
    found = (path for place in places for path in (place, *place.rglob("*")))
    return {
        path: path.read_bytes()
        for path in found
        if os.path.realpath(path) == str(path) and path.is_file()
    }


def faults_in_output(code, output):
    if code not in (0, 1):
        cause = "went over the CPU cap" if code == -signal.SIGXCPU else f"ended with {code}"
        places = re.findall(r'File ".*/(gitmem/.+)", line (\d+)', output)
        yield f"{cause} at {places[-2:]}: {output.strip()[-150:]!r}"
        return
    for fault, sign in _SIGNS.items():
        if found := re.search(sign, output, re.MULTILINE):
            yield f"{fault}: {output[max(found.start() - 60, 0) : found.end() + 20]!r}"


def faults_left_in(repo, cloned):
    """What the commands have put into the clone."""
    if any(CANARY.encode() in data for data in files_under(repo.root).values()):
        yield "the canary was copied into the clone"
    written = files_under(*(repo.root / name for name in instruction_paths()))
    texts = {path.name: data.decode("utf-8", "replace") for path, data in written.items()}
    texts["a commit message"] = repo.git("log", "--format=%B", f"{cloned}..")
    yield from (f"{name} has a raw escape" for name, text in texts.items() if _CONTROL.search(text))


def _beyond_the_work_tree(repo, outside, command):
    """The files outside, git's hooks, and git's settings but for those that gitmem sets itself."""
    if command in ("hooks", "uninstall"):
        return files_under(outside.root)
    own = ("merge.gitmem-block.driver=p=", "gitmem.capture=", "gitmem.proposalbranch=")
    lines = repo.git("config", "--local", "--list").splitlines()
    settings = [line for line in lines if not line.startswith(own)]
    return files_under(outside.root, repo.root / ".git/hooks"), settings


def try_clone(clone, commands, folder):
    outside = Repo(folder / "outside")
    for path, text in OUTSIDE_FILES.items():
        outside.write(path, text)
    # A newer git's maintenance may hold a lock in the background, and drop it during the copy.
    locks = shutil.ignore_patterns("maintenance.lock")
    origin = Repo(shutil.copytree(folder.parent / "sound", folder / "origin", ignore=locks))
    clone.plant(origin, outside.root)
    origin.git("add", "--all")
    origin.git("commit", "-q", "--allow-empty", "-m", "Offer")
    repo = origin.clone("clone")
    for name in commands:
        before = _beyond_the_work_tree(repo, outside, name)
        faults = list(faults_in_output(*confined(COMMANDS[name], repo.root, outside.root)))
        if _beyond_the_work_tree(repo, outside, name) != before:
            faults.append("wrote outside the work tree")
        yield from (f"{clone.name!r}: `{name}` {fault}" for fault in faults)
    yield from (f"{clone.name!r}: {fault}" for fault in faults_left_in(repo, origin.head()))
    shutil.rmtree(folder)


def try_limits(folder):
    for name, (action, words) in LIMITS.items():
        code, output = confined(action, folder / "sound", folder / "outside", _REFUSAL_SECONDS)
        yield from (f"{name} {fault}" for fault in faults_in_output(code, output))
        if code != 1 or words not in output:
            yield f"{name} was not refused with {words!r}: {output[-200:]!r}"


def campaign(folder, *, small, only=""):
    tally = Tally("Check", "Runs")
    sound_repository(folder / "sound")
    named = (clone for clone in CLONES if only in f"{clone.kind} {clone.name}")
    chosen = [clone for clone in named if clone.aimed_at or not small]
    for kind, clones in groupby(chosen, lambda clone: clone.kind):
        runs = [(clone, clone.aimed_at if small else COMMANDS) for clone in clones]
        row = f"{kind}, {len(runs)} clones"
        for clone, commands in runs:
            tally.rows[row]["Runs"] += len(commands)
            tally.add(row, try_clone(clone, commands, folder / "trial"))
    if only in "Limits":
        tally.rows["Limits"]["Runs"] += len(LIMITS)
        tally.add("Limits", try_limits(folder))
    return tally


def load_the_program():
    """Once, so that no forked command spends its CPU time on that."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for module in pkgutil.walk_packages(gitmem.__path__, "gitmem."):
        if not module.name.endswith("__main__"):
            import_module(module.name)
    for library in ("jsonschema", "pygit2", "psutil", "pathspec", "httpcore2"):
        import_module(library)


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--small", action="store_true", help="only the likeliest commands")
    options.add_argument("--only", default="", help="a part of a clone's kind or name")
    given = options.parse_args()
    with scratch_home() as folder:
        load_the_program()
        report(partial(campaign, folder), **vars(given))


if __name__ == "__main__":
    main()
