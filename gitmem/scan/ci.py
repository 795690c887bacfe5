"""Find the commands in GitHub Actions and GitLab CI that also work on a developer's machine."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gitmem.scan.deploy_commands import deploys, is_deploy_name
from gitmem.scan.facts import Command, Facts
from gitmem.scan.project_files import ProjectFiles, Settings

_MAX_STEPS = 300
_MAX_STEP_LENGTH = 5000
_GITLAB_KEYWORDS = ("default", "include", "stages", "variables", "workflow")
# A line taken out of a branch, a loop or a here-document is not what CI runs.
_CONTROL_FLOW = re.compile(r"(?m)^[ \t]*(?:if|for|while|until|case|function)\b|<<|[{(|&][ \t]*$")
_HOUSEKEEPING = re.compile(
    r"(?:echo|printf|export|set|source|\.|sudo|apt(?:-get)?|apk|brew|choco|curl|wget|git|gh|mkdir|"
    r"rm|cp|mv|ls|cat|chmod|tar|sleep|exit|env|pwd|which|test|\[+|docker login)(?:\s|$)|#|\w+=\S*$"
)
_CD = re.compile(r"""cd +("[^"]*"|'[^']*'|[^\s;&|]+)(?: *(?:&&|;) *(.+)| *\|\| *exit\b.*)?""")
_NEEDS_THE_RUNNER = re.compile(r"\$(?!\{\{ *matrix\.)|--version$|--upgrade pip$|-U pip$")
_PURPOSES = {
    "": r"\b(?:install|add|ci|sync|download)\b(?!/)",
    "Test": r"(?<![\w/-])(?:test|pytest|unittest|ctest|tox|jest|vitest|nextest)(?![\w/.-])",
    "Lint": r"(?<![\w/-])(?:lint|clippy|vet|ruff check|flake8|mypy|eslint|shellcheck)(?![\w/.-])",
    "Build": r"(?<![\w/-])build(?![\w/.-])",
}


class _Step(NamedTuple):
    script: str
    folder: str = ""


def read_ci(files: ProjectFiles, facts: Facts) -> None:
    for path in files.matching(".github/workflows/", "*.yml", "*.yaml")[:30]:
        facts.tools.append("GitHub Actions")
        if not is_deploy_name(re.split(r"[-_.]", posixpath.basename(path))[0]):
            _read_steps(files, facts, path, _github_steps(files.settings(path)))
    if pipeline := files.settings(".gitlab-ci.yml"):
        facts.tools.append("GitLab CI")
        _read_steps(files, facts, ".gitlab-ci.yml", _gitlab_steps(pipeline))


def _github_steps(workflow: Settings) -> Iterator[_Step]:
    for name, job in workflow["jobs"].fields.items():
        if job["environment"] or is_deploy_name(f"{name} {job['name'].text}"):
            continue
        for step in job["steps"].items:
            layers = [step, job["defaults"]["run"], workflow["defaults"]["run"]]
            folder, shell = (_inherited(key, layers).text for key in ("working-directory", "shell"))
            is_shell = shell.partition(" ")[0] in ("", "bash", "sh")
            if is_shell and not is_deploy_name(step["name"].text[:200]):
                yield _Step(step["run"].text, folder)


def _gitlab_steps(pipeline: Settings) -> Iterator[_Step]:
    for name, job in pipeline.fields.items():
        if name.startswith(".") or name in _GITLAB_KEYWORDS:
            continue
        layers = [job, *(pipeline[base] for base in reversed(job["extends"].texts[:10]))]
        layers += [pipeline["default"], pipeline]
        stage, before, script, environment = (
            _inherited(key, layers) for key in ("stage", "before_script", "script", "environment")
        )
        if not (environment or name == "pages" or is_deploy_name(f"{name} {stage.text}")):
            # They share one shell, so a `cd` in one line holds for the next.
            lines = (line for item in (*before.items, *script.items) for line in item.texts)
            kept = (line for line in islice(lines, 100) if len(line) <= _MAX_STEP_LENGTH)
            yield _Step("\n".join(line for line in kept if not _CONTROL_FLOW.search(line)))


def _inherited(key: str, layers: list[Settings]) -> Settings:
    return next((layer[key] for layer in layers if layer[key]), Settings())


def _read_steps(files: ProjectFiles, facts: Facts, source: str, steps: Iterator[_Step]) -> None:
    for step in dict.fromkeys(islice(steps, _MAX_STEPS)):
        if len(step.script) > _MAX_STEP_LENGTH or _CONTROL_FLOW.search(step.script):
            continue
        commands = list(_commands(step, source))
        if not any(deploys(files, one.folder, one.text, facts.excluded) for one in commands):
            facts.ci_commands += filter(_is_useful, commands)


def _commands(step: _Step, source: str) -> Iterator[Command]:
    folder = step.folder
    for written in re.sub(r"\\\n[ \t]*", "", step.script).splitlines():
        line = written.strip()
        if moved := _CD.fullmatch(line):
            folder, line = posixpath.join(folder, moved[1].strip("'\"")), moved[2] or ""
        elif re.match(r"(?:cd|pushd|popd)\b(?!-)", line):
            # The folder of the next lines is unknown, and a variable makes _is_useful drop them.
            folder = "$PWD"
        if line:
            purpose = next((p for p, words in _PURPOSES.items() if re.search(words, line)), "")
            place = f"{posixpath.normpath(folder)}/".removeprefix("./")
            yield Command(line, source, place, purpose)


def _is_useful(command: Command) -> bool:
    is_elsewhere = command.folder.startswith(("/", "..", "~", "-")) or "$" in command.folder
    text = command.text
    return not (is_elsewhere or _HOUSEKEEPING.match(text) or _NEEDS_THE_RUNNER.search(text))
