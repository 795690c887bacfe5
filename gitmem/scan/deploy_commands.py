"""Detect commands that commit, push, publish or deploy, so that no note suggests them.

Leaving out a harmless command costs little, so a doubtful one counts as deploying.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gitmem.scan.facts import Facts
from gitmem.scan.project_files import ProjectFiles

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


def deploys(files: ProjectFiles, folder: str, script: str, excluded: Collection[str]) -> bool:
    """Return whether a script deploys: itself, by an excluded task, or by a shell script."""
    texts = [script]
    for word in dict.fromkeys(re.findall(r"[\w./-]+", script)):
        ending = posixpath.splitext(word)[1]
        if ending in ("", ".sh", ".bash"):
            text = files.text(posixpath.normpath(folder + word), quiet=True)
            if ending or text.startswith("#!"):
                texts.append(text)
    return any(
        has_deploy_command(text) or any(name in excluded for name in _called(text))
        for text in filter(None, texts)
    )


def exclude_deploys(
    files: ProjectFiles, facts: Facts, folder: str, tasks: Mapping[str, Task]
) -> set[str]:
    """Add the tasks that deploy, or call one that does, to `facts.excluded`, and return them."""
    callers = defaultdict(list)
    for name, task in tasks.items():
        for called in {*task.needs, *_called(task.script)}:
            callers[called].append(name)
    pending = [
        name
        for name, task in tasks.items()
        if is_deploy_name(name) or deploys(files, folder, task.script, facts.excluded)
    ]
    found = set()
    while pending:
        name = pending.pop()
        found.add(name)
        pending += callers.pop(name, ())
    facts.excluded |= found
    return found


def _called(script: str) -> list[str]:
    calls = _RUNNER.findall(_HARMLESS_TEXT.sub("", script))
    return [word.removeprefix("npm:") for call in calls for word in re.findall(r"[\w:./-]+", call)]
