"""Choose the scripts and targets to suggest: those of everyday work, unless they could do harm.

Leaving out a harmless command costs little, so a doubtful one counts as deploying.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gitmem.scan.project_files import ProjectFiles

_PURPOSES = {
    **dict.fromkeys(("build", "compile"), "Build"),
    **dict.fromkeys(("test", "tests"), "Test"),
    **dict.fromkeys(("lint", "typecheck", "type-check", "vet", "check", "verify"), "Check"),
    **dict.fromkeys(("format", "fmt", "fix"), "Format"),
    **dict.fromkeys(("run", "start", "dev", "serve"), "Run"),
}
_EVERYDAY = re.compile(rf"({'|'.join(_PURPOSES)}|generate|gen|codegen|docs|bench)(?:[:_-]\w+)?")
# These often need an account, or create and delete things in it.
_OUTSIDE = re.compile(r"e2e|integration|acceptance|live|prod|remote|cloud|clean|delete|reset")
_VERBS = "push|publish|deploy|release|upload"
_NAME = re.compile(rf"(?<![a-z])(?:pre|post|re|un)?(?:{_VERBS}|deployment|commit|bump|ship)s?\b")
_HARMLESS_NAME = re.compile(r"\bpre (?:commit|push)\b|\bbuild release\b")
_COMMAND = re.compile(
    "|".join(
        (
            r"\bgit\W[^\n;&|]{0,200}?(?<![\w.=/({-])(?:commit|tag +(?!-l|--[lps])\S|merge(?!-))",
            rf"(?<![\w/.=$({{-])(?:{_VERBS})(?![\w/.=])|--push\b|--deploy\b",
            rf"\b(?:{_VERBS})(?:[_-][\w-]{{0,40}})?\.(?:sh|bash|py|[cm]?js|ts|ps1)\b",
            r"[/-](?:publish|deploy)(?![\w/.-])|(?<!target)/release(?![\w/.-])",
            r"\b(?:npm|pnpm|yarn|lerna|changeset) +version\b|\bgh +(?:pr|api)\b",
            r"\b(?:semantic-release|standard-version|release-(?:it|please|plz)|goreleaser)\b",
            r"(?<![\w/.-])(?:bump2?version|bump-my-version|bumpp|git-cz|cz|gh-pages|ghp-import)\b",
            r"(?<![\w/.-])(?:np|vercel|surge|scp|ssh|ansible-playbook)(?!\S| dev| build)",
            r"\b(?:kubectl|terraform|tofu|helm|pulumi)\b[^\n;&|]{0,200}?"
            r"\b(?:apply|destroy|upgrade|install|up|rollout|set)\b",
            r"\b(?:s3|gsutil) +(?:-m +)?(?:sync|rsync|cp)\b|\brsync\b[^\n;&|]{0,200}?\S:",
        )
    ),
    re.IGNORECASE,
)
_HARMLESS_TEXT = re.compile(
    r"""^[ \t]*\#.*|\b(?:echo|printf)[ ]+(?:-e[ ])?(?:"[^"\n`]*"|'[^'\n]*')(?![ ]*\|)"""
    r"|(?:--profile|--config(?:uration)?|-c)[ ]release\b",
    re.IGNORECASE | re.MULTILINE,
)
_RUNNER = re.compile(r"\b(?:make|npm|pnpm|yarn|bun|run-[sp]|turbo|nx|concurrently|pdm|poe)\b(.*)")


class Task(NamedTuple):
    """A script or a target. `needs` are the other tasks that run with it."""

    script: str
    needs: Collection[str] = ()


def is_deploy_name(name: str) -> bool:
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return bool(_NAME.search(_HARMLESS_NAME.sub("", words)))


def has_deploy_command(text: str) -> bool:
    return bool(_COMMAND.search(_HARMLESS_TEXT.sub("", text.replace("\\\n", " "))))


def deploys(files: ProjectFiles, folder: str, script: str) -> bool:
    """Return whether a script deploys, by itself or by a shell script that it names."""
    texts = [script]
    for word in dict.fromkeys(re.findall(r"[\w./-]+", script)):
        ending = posixpath.splitext(word)[1]
        if ending in ("", ".sh", ".bash"):
            text = files.text(posixpath.normpath(folder + word), quiet=True)
            texts.append(text if ending or text.startswith("#!") else "")
    return any(map(has_deploy_command, texts))


def reaches_outside(text: str) -> bool:
    return is_deploy_name(text) or bool(_OUTSIDE.search(text.lower()))


def everyday_tasks(files: ProjectFiles, folder: str, tasks: Mapping[str, Task]) -> dict[str, str]:
    """Return the tasks to suggest, each with its purpose, which may be empty."""
    callers = defaultdict(list)
    for name, task in tasks.items():
        for called in {*task.needs, *_called(task.script)}:
            callers[called].append(name)
    unsafe = [
        name
        for name, task in tasks.items()
        if is_deploy_name(name) or deploys(files, folder, task.script)
    ]
    for name in unsafe:
        unsafe += callers.pop(name, ())
    # A variant, such as `test:unit`, is as doubtful as `test` itself.
    found = filter(None, map(_EVERYDAY.fullmatch, tasks))
    names = (one[0] for one in found if one[0] not in unsafe and one[1] not in unsafe)
    return {name: _PURPOSES.get(name, "") for name in names if not reaches_outside(name)}


def _called(script: str) -> list[str]:
    calls = _RUNNER.findall(_HARMLESS_TEXT.sub("", script))
    return [word.removeprefix("npm:") for call in calls for word in re.findall(r"[\w:./-]+", call)]
