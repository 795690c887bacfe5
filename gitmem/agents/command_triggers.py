"""Whether a learning is about a command: by its patterns if it has any, else by its words."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitmem.agents.shell import Command, acting_commands, simple_commands
from gitmem.search.words import term, terms_in

if TYPE_CHECKING:
    from gitmem.model.entry import MemoryEntry

# Used for so much that the name alone says nothing.
_EVERYDAY = frozenset(
    """git gh npm pnpm yarn bun node python python3 pip pip3 uv go cargo make just sh bash zsh
    ruby java mvn gradle dotnet""".split()  # noqa: SIM905
)
_TOOLS = _EVERYDAY | {
    "docker",
    "kubectl",
    "helm",
    "terraform",
    "aws",
    "gcloud",
    "az",
    "prisma",
    "rails",
    "rake",
    "php",
}
_ACTIONS = """push pull commit merge rebase reset checkout clean tag stash publish install update
    upgrade build test deploy apply destroy delete prune down migrate rollout release"""
# They mean a command only beside their tool's name.
_VAGUE = frozenset(
    ("run", "add", "set", "use", "new", "start", "exec", "init", "check", "api", "py", "sh")
)
_TAKE_FILES = frozenset(("rm", "mv", "cp", "mkdir", "touch", "chmod", "chown", "ln", "curl", "tar"))
_TAKE_SQL = frozenset(("psql", "mysql", "sqlite3"))
_ALSO_MEANS = {"pytest": "test", "jest": "test", "vitest": "test", "alembic": "migrate"}
_MOMENT = r"(?is)\b(?:before|when|whenever|while|after|during|prior to)\b(.+)"
_OMISSION = r"(?is)\b(?:without|because|unless|instead of|so that)\b.*"
_PLACE = r"(?i)\b(?:in|of|through|from|into|inside) (?:the |an? )?(?:test|build)s?\b"
_GITS_ACTIONS = frozenset(("push", "pull", "commit", "merg", "tag"))


class Trigger(NamedTuple):
    """`pairs` are a tool and an action that the text names together. `flags` must be given."""

    patterns: Sequence[str] = ()
    stems: Sequence[str] = ()
    pairs: Sequence[Sequence[str]] = ()
    flags: Sequence[str] = ()


def trigger_of(entry: "MemoryEntry") -> Trigger:
    if entry.commands:
        return Trigger(patterns=[" ".join(pattern.split()) for pattern in entry.commands])
    # "Run the tests before pushing" is about pushing, and not about running tests.
    sentences = (entry.summary, entry.lesson.trigger if entry.lesson else "")
    moments = [found[1] if (found := re.search(_MOMENT, text)) else text for text in sentences]
    moment = "\n".join(re.sub(_PLACE, "", re.sub(_OMISSION, "", text)) for text in moments).lower()
    actions = set(terms_in(_ACTIONS))
    pairs = [
        (tool, term(action))
        for tool, action in re.findall(r"\b(?=(\w+) (\w+))", "\n".join([moment, *entry.keywords]))
        if tool in _TOOLS and term(action) in actions
    ]
    flags = re.findall(r"(?<!\S)--(\w[\w-]*)|\b(force)[ -]push", moment)
    stems = sorted(set(terms_in("\n".join([moment, *entry.keywords]))))
    return Trigger((), stems, pairs, sorted({one or other for one, other in flags}))


class CommandLine:
    def __init__(self, line: str) -> None:
        self._line = line

    def fires(self, trigger: Trigger) -> bool:
        if trigger.patterns:
            return any(self._matches(pattern) for pattern in trigger.patterns)
        return any(_is_meant(trigger, *command) for command in self._meanings)

    def _matches(self, pattern: str) -> bool:
        """As a whole, or as the start of a command whose other arguments come in any order."""
        pattern = pattern.replace("[", "[[]")
        if set("|;&>").intersection(pattern):
            return fnmatchcase(" ".join(self._line[:4096].split()), f"*{pattern}*")
        wanted = pattern.split()
        for command in self._commands if wanted else ():
            if _is_like(command[0], wanted[0]) and _has_arguments(command, wanted[1:]):
                return True
            if pattern[0] == "*" or _is_like(command[0], wanted[0]):
                # A message in quotes is one argument, whatever words it has.
                plain = (word for word in command if " " not in word or command[0] in _TAKE_SQL)
                if _is_like(" ".join(plain), pattern):
                    return True
        return False

    @cached_property
    def _commands(self) -> list[Command]:
        return list(simple_commands(self._line))

    @cached_property
    def _meanings(self) -> list[tuple[Command, set[str], set[str]]]:
        return [
            (
                command,
                set(terms_in(command[0])) - _VAGUE,
                set(terms_in(" ".join(_actions(command)))),
            )
            for command in acting_commands(self._line)
        ]


def _has_arguments(command: Command, wanted: Sequence[str]) -> bool:
    """In any order, but for the first that is no option: that is the subcommand."""
    plain = [word.removeprefix("./") for word in command[1:] if not word.startswith("-")]
    letters = "".join(word[1:] for word in command if word[:1] == "-" and word[1:].isalpha())

    def is_given(part: str) -> bool:
        is_cluster = part[:1] == "-" and part[1:].isalpha()
        spellings = (*command[1:], *plain)
        return (
            set(part[1:]) <= set(letters)
            if is_cluster
            else any(_is_like(w, part) for w in spellings)
        )

    has_subcommand = wanted and wanted[0][0] != "-" and command[0] not in _TAKE_FILES
    if has_subcommand and not (plain and _is_like(plain[0], wanted[0].removeprefix("./"))):
        return False
    return all(map(is_given, wanted))


def _is_like(text: str, pattern: str) -> bool:
    """Most fail on their plain start, which spares compiling them."""
    start = pattern.partition("*")[0].partition("?")[0].partition("[")[0]
    if start == pattern:
        return text == pattern
    return text.startswith(start) and (pattern == f"{start}*" or fnmatchcase(text, pattern))


def _is_meant(trigger: Trigger, command: Command, names: set[str], actions: set[str]) -> bool:
    if trigger.flags and not any(_has_flag(command, flag) for flag in trigger.flags):
        return False
    tool = command[0]
    own = {action for named, action in trigger.pairs if named == tool}
    if own:
        return bool(own & actions)
    is_named = bool(names.intersection(trigger.stems))
    # `docker push` in the text does not mean `git push`.
    shared = actions.intersection(trigger.stems) - {action for _, action in trigger.pairs}
    if tool not in ("git", "gh") and not is_named:
        shared -= _GITS_ACTIONS
    return bool(shared - _VAGUE) or (is_named and (tool not in _EVERYDAY or bool(shared)))


def _has_flag(command: Command, flag: str) -> bool:
    short = (word for word in command if re.fullmatch(r"-[a-zA-Z]+", word))
    given = any(word.startswith(f"--{flag}") for word in command)
    return given or (flag == "force" and any("f" in word for word in short))


def _actions(command: Command) -> Iterator[str]:
    """The words that say what a command does, and not what it does it to."""
    tool, arguments = command[0], [word for word in command[1:] if not word.startswith("-")]
    yield _ALSO_MEANS.get(tool, "")
    if tool in _TAKE_SQL:
        yield from (" ".join(word.split()[:2]) for word in arguments if " " in word)
    elif tool not in _TOOLS:
        # Most programs take files, and a folder may well be called tests.
        yield from (
            set(_ACTIONS.split()).intersection(arguments[:1]) if tool not in _TAKE_FILES else ()
        )
    else:
        for number, word in enumerate(arguments[: 1 if tool == "git" else 2]):
            if " " not in word and (number == 0 or "/" not in word):
                yield word.rpartition("/")[2]
            if word in ("install", "add", "remove", "uninstall"):
                return
