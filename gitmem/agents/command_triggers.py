"""Matching a shell command to a learning: by its `commands` patterns, or else by its words."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitmem.search.words import term, terms_in
from gitmem.shell.commands import TAKE_FILES, Command, acting_commands, simple_commands

if TYPE_CHECKING:
    from gitmem.model.entry import MemoryEntry

# Tools with so many uses that their name alone triggers nothing.
_GENERAL_TOOLS = frozenset(
    """git gh npm pnpm yarn bun node python python3 pip pip3 uv go cargo make just sh bash zsh
    ruby java mvn gradle dotnet""".split()  # noqa: SIM905
)
_TOOLS = _GENERAL_TOOLS.union(
    "docker kubectl helm terraform aws gcloud az prisma rails rake php".split()  # noqa: SIM905
)
_ACTIONS = """push pull commit merge rebase reset checkout clean tag stash publish install update
    upgrade build test deploy apply destroy delete prune down migrate rollout release"""
# Actions that count only together with their tool's name.
_VAGUE = frozenset(
    ("run", "add", "set", "use", "new", "start", "exec", "init", "check", "api", "py", "sh")
)
# A lesson that names one of these is about that program, and not about `docker rm`.
_SHORT_FILE_TOOLS = frozenset(("rm", "rmdir", "mv", "cp", "ln"))
_TAKE_SQL = frozenset(("psql", "mysql", "sqlite3"))
_IMPLIED_ACTIONS = {"pytest": "test", "jest": "test", "vitest": "test", "alembic": "migrate"}
_TIME_CLAUSE = r"(?is)\b(?:before|when|whenever|while|after|during|prior to)\b(.+)"
_SIDE_CLAUSE = r"(?is)\b(?:without|because|unless|instead of|so that)\b.*"
_PLACE = r"(?i)\b(?:in|of|through|from|into|inside) (?:the |an? )?(?:test|build)s?\b"
_GIT_ACTIONS = frozenset(("push", "pull", "commit", "merg", "tag"))


class Trigger(NamedTuple):
    """What a command must match. `pairs` are tools with actions; one of `flags` must be given."""

    patterns: Sequence[str] = ()
    stems: Sequence[str] = ()
    pairs: Sequence[Sequence[str]] = ()
    flags: Sequence[str] = ()


def trigger_of(entry: "MemoryEntry") -> Trigger:
    if entry.commands:
        return Trigger(patterns=[" ".join(pattern.split()) for pattern in entry.commands])
    sentences = (entry.summary, entry.lesson.trigger if entry.lesson else "")
    occasion = "\n".join(map(_occasion_in, sentences)).lower()
    text, actions = "\n".join([occasion, *entry.keywords]), set(terms_in(_ACTIONS))
    pairs = [
        (tool, term(action))
        for tool, action in re.findall(r"\b(?=(\w+) (\w+))", text)
        if tool in _TOOLS and term(action) in actions
    ]
    flags = re.findall(r"(?<!\S)--(\w[\w-]*)|\b(force)[ -]push", occasion)
    stems = sorted(set(terms_in(text)))
    return Trigger((), stems, pairs, sorted({one or other for one, other in flags}))


def _occasion_in(sentence: str) -> str:
    """Return the part that says when: "Run the tests before pushing" is about pushing."""
    clause = re.search(_TIME_CLAUSE, sentence)
    return re.sub(_PLACE, "", re.sub(_SIDE_CLAUSE, "", clause[1] if clause else sentence))


class CommandLine:
    def __init__(self, line: str) -> None:
        self._line = line

    def fires(self, trigger: Trigger) -> bool:
        if trigger.patterns:
            return any(self._matches_pattern(pattern) for pattern in trigger.patterns)
        return any(_matches_words(trigger, *command) for command in self._terms)

    def _matches_pattern(self, pattern: str) -> bool:
        """Match a pattern against a whole command, or against its arguments in any order."""
        pattern = pattern.replace("[", "[[]")
        if set("|;&>").intersection(pattern):
            return fnmatchcase(" ".join(self._line[:4096].split()), f"*{pattern}*")
        wanted = pattern.split()
        for command in self._commands if wanted else ():
            is_same_program = _fnmatch(command[0], wanted[0])
            if is_same_program and _has_arguments(command, wanted[1:]):
                return True
            if is_same_program or pattern[0] == "*":
                # A message in quotes is one argument, whatever words it has.
                plain = (word for word in command if " " not in word or command[0] in _TAKE_SQL)
                if _fnmatch(" ".join(plain), pattern):
                    return True
        return False

    @cached_property
    def _commands(self) -> list[Command]:
        return list(simple_commands(self._line))

    @cached_property
    def _terms(self) -> list[tuple[Command, set[str], set[str]]]:
        """Each command that is not read-only, with the stems of its program and of its actions."""
        return [
            (words, set(terms_in(words[0])) - _VAGUE, set(terms_in(" ".join(_actions(words)))))
            for words in acting_commands(self._line)
        ]


def _has_arguments(command: Command, wanted: Sequence[str]) -> bool:
    """Return whether a command has these arguments. Only a subcommand's position matters."""
    plain = [word.removeprefix("./") for word in command[1:] if not word.startswith("-")]
    letters = "".join(word[1:] for word in command if word[:1] == "-" and word[1:].isalpha())

    def is_given(part: str) -> bool:
        if part[:1] == "-" and part[1:].isalpha():
            return set(part[1:]) <= set(letters)
        return any(_fnmatch(word, part) for word in (*command[1:], *plain))

    has_subcommand = wanted and wanted[0][0] != "-" and command[0] not in TAKE_FILES
    if has_subcommand and not (plain and _fnmatch(plain[0], wanted[0].removeprefix("./"))):
        return False
    return all(map(is_given, wanted))


def _fnmatch(text: str, pattern: str) -> bool:
    """Match a wildcard pattern. Its literal start is compared first, to avoid compiling."""
    start = pattern.partition("*")[0].partition("?")[0].partition("[")[0]
    if start == pattern:
        return text == pattern
    return text.startswith(start) and (pattern == f"{start}*" or fnmatchcase(text, pattern))


def _matches_words(trigger: Trigger, command: Command, names: set[str], actions: set[str]) -> bool:
    if trigger.flags and not any(_has_flag(command, flag) for flag in trigger.flags):
        return False
    tool = command[0]
    paired = {action for named, action in trigger.pairs if named == tool}
    if paired:
        return bool(paired & actions)
    is_named = bool(names.intersection(trigger.stems))
    if not is_named and _SHORT_FILE_TOOLS.intersection(trigger.stems):
        return False
    # `docker push` in the text does not mean `git push`.
    shared = actions.intersection(trigger.stems) - {action for _, action in trigger.pairs}
    if tool not in ("git", "gh") and not is_named:
        shared -= _GIT_ACTIONS
    return bool(shared - _VAGUE) or (is_named and (tool not in _GENERAL_TOOLS or bool(shared)))


def _has_flag(command: Command, flag: str) -> bool:
    short = (word for word in command if re.fullmatch(r"-[a-zA-Z]+", word))
    given = any(word.startswith(f"--{flag}") for word in command)
    return given or (flag == "force" and any("f" in word for word in short))


def _actions(command: Command) -> Iterator[str]:
    """Yield the words that say what a command does, such as "push", and not what it acts on."""
    tool, arguments = command[0], [word for word in command[1:] if not word.startswith("-")]
    yield _IMPLIED_ACTIONS.get(tool, "")
    if tool in _TAKE_SQL:
        yield from (" ".join(word.split()[:2]) for word in arguments if " " in word)
    elif tool not in _TOOLS:
        # Most programs take files, and a folder may well be called tests.
        if tool not in TAKE_FILES:
            yield from set(_ACTIONS.split()).intersection(arguments[:1])
    else:
        for number, word in enumerate(arguments[: 1 if tool == "git" else 2]):
            if " " not in word and (number == 0 or "/" not in word):
                yield word.rpartition("/")[2]
            if word in ("install", "add", "remove", "uninstall"):
                return
