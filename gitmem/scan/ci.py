"""Find the tests and checks that CI runs on each change, and that also work on a laptop."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from gitmem.scan.facts import Command
from gitmem.scan.project_files import ProjectFiles, Settings
from gitmem.scan.tasks import deploys, reaches_outside

_MAX_STEPS = 300
_MAX_STEP_LENGTH = 5000
# A line taken out of a branch, a loop or a here-document is not what CI runs.
_CONTROL_FLOW = re.compile(r"(?m)^[ \t]*(?:if|for|while|until|case|function)\b|<<|[{(|&][ \t]*$")
_CD = re.compile(r"""cd +("[^"]*"|'[^']*'|[^\s;&|]+)(?: *(?:&&|;) *(.+)| *\|\| *exit\b.*)?""")
_NEEDS_THE_RUNNER = re.compile(
    r"[$;|>]|--version|^(?:echo|sudo|docker|git|test|mkdir|cp|mv|rm)\b|#"
)
_PURPOSES = {
    "Install": r"\b(?:install|add|sync|download)\b(?!/)|\bnpm ci\b",
    "Test": r"(?<![\w/.-])(?:test|pytest|unittest|ctest|tox|jest|vitest|nextest|rspec)(?![\w/.-])",
    "Check": r"(?<![\w/.-])((es)?lint|clippy|vet|(type)?check|flake8|mypy|pyright)(?![\w/.-])",
    "Build": r"(?<![\w/.-])build(?![\w/.-])",
    "Format": r"(?<![\w/.-])(?:format|fmt|fix)(?![\w/.-])",
}


def purpose_of(command: str) -> str:
    return next((name for name, words in _PURPOSES.items() if re.search(words, command)), "")


def ci_commands(files: ProjectFiles) -> Iterator[Command]:
    workflows = files.matching(".github/workflows/", "*.yml", "*.yaml")[:50]
    steps = {path: _github_steps(files.settings(path)) for path in workflows}
    steps[".gitlab-ci.yml"] = _gitlab_steps(files.settings(".gitlab-ci.yml"))
    for source in (source for source in steps if not reaches_outside(source)):
        for script, folder in islice(steps[source], _MAX_STEPS):
            is_plain = len(script) <= _MAX_STEP_LENGTH and not _CONTROL_FLOW.search(script)
            if is_plain and not deploys(files, "", script):
                yield from (one for one in _commands(script, folder, source) if _works(files, one))


def _github_steps(workflow: Settings) -> Iterator[tuple[str, str]]:
    """Yield each script and its folder, unless it needs a service, a secret or a variable."""
    if {"push", "pull_request"}.isdisjoint([*workflow["on"].fields, *workflow["on"].texts]):
        return
    for name, job in workflow["jobs"].fields.items():
        if job["environment"] or job["services"] or job["env"] or reaches_outside(name):
            continue
        for step in job["steps"].items:
            layers = [step, job["defaults"]["run"], workflow["defaults"]["run"]]
            folder, shell = (_inherited(key, layers).text for key in ("working-directory", "shell"))
            if shell.partition(" ")[0] in ("", "bash", "sh") and not (step["env"] or step["if"]):
                yield step["run"].text, folder


def _gitlab_steps(pipeline: Settings) -> Iterator[tuple[str, str]]:
    for name, job in pipeline.fields.items():
        layers = [job, *(pipeline[base] for base in reversed(job["extends"].texts[:10]))]
        layers += [pipeline["default"], pipeline]
        stage, before, script, environment = (
            _inherited(key, layers) for key in ("stage", "before_script", "script", "environment")
        )
        if script and not (name[:1] == "." or environment or reaches_outside(name + stage.text)):
            # They share one shell, so a `cd` in one line holds for the next.
            lines = (line for item in (*before.items, *script.items) for line in item.texts)
            yield "\n".join(islice(lines, 100)), ""


def _inherited(key: str, layers: list[Settings]) -> Settings:
    return next((layer[key] for layer in layers if layer[key]), Settings())


def _commands(script: str, folder: str, source: str) -> Iterator[Command]:
    for written in re.sub(r"\\\n[ \t]*", "", script).splitlines():
        line = written.strip()
        if moved := _CD.fullmatch(line):
            folder, line = posixpath.join(folder, moved[1].strip("'\"")), moved[2] or ""
        elif re.match(r"(?:cd|pushd|popd)\b(?!-)", line):
            return
        place = f"{posixpath.normpath(folder)}/".removeprefix("./")
        yield Command(line, source, place, purpose_of(line))


def _works(files: ProjectFiles, command: Command) -> bool:
    is_bound = _NEEDS_THE_RUNNER.search(command.text) or reaches_outside(command.from_root)
    is_here = files.first(command.folder, "*")
    return command.purpose in ("Test", "Check") and bool(is_here) and not is_bound
