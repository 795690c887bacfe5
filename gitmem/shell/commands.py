"""Reading shell commands without running them: what a line would run, and whether it failed."""

import re
from collections.abc import Iterator

_MAX_CHARACTERS, _OUTPUT_TAIL = 64 * 1024, 32 * 1024
_TOKEN = re.compile(
    r"""\\\n|(?<!\S)\#[^\n]*|\d*&?[<>]+&?[ \t]*[^\s;|&()]*|(?P<separator>&&|\|\||[;|&\n()`])"""
    r"""|(?P<word>(?:[^\s'"\\;|&()`<>]|\\[^\n]|'[^']*+'|"(?:[^"\\]|\\.)*")+)""",
    re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\([^\w.])""", re.DOTALL)
_HERE_DOCUMENT = r"""(?<!<)<<-?\s*['"]?([A-Za-z_]\w*)"""
# Programs and keywords that run the command after them, with their options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("if", "then", "else", "elif", "do", "while", "until", "!", "{", "}"), ""),
    **dict.fromkeys(("time", "nohup", "exec", "npx", "bunx", "uvx", "cross-env"), ""),
    "sudo": "-u -g",
    "env": "-u -C",
    "nice": "-n",
    "xargs": "-n -P -I",
    "timeout": "-s -k",
}
_RUNNERS = {
    *((tool, "run") for tool in ("uv", "poetry", "pipenv", "pdm", "hatch", "pipx")),
    *((tool, "exec") for tool in ("bundle", "pnpm", "npm", "yarn")),
    *(("python", "-m"), ("python3", "-m")),
}
_SHELLS = ("sh", "bash", "zsh", "dash", "pwsh", "powershell")
_GIT_OPTIONS = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"]
_READ_ONLY = frozenset(
    """ls ll dir cat bat head tail less more echo printf pwd cd pushd popd which type command whoami
    grep egrep rg ag find fd tree wc sort uniq cut tr awk sed jq stat file du df diff date sleep
    nl od true false test [ [[ man export set source for fi done tee
    gitmem""".split()  # noqa: SIM905
)
_READ_ONLY_ACTIONS = frozenset(
    """status log logs diff show ps ls list get describe inspect view blame grep help version
    history current rev-parse ls-files""".split()  # noqa: SIM905
)
# The options with which those programs change files after all.
_WRITING_OPTIONS = {
    "sed": r"-[A-Za-z]*i.*|--in-place.*",
    "awk": "inplace",
    "find": "-delete|-exec(?:dir)?",
    "sort": "-o.*|--output.*",
}
# Words that come before the action, as in `docker image ls`; and tools that always have one.
_GROUPS = frozenset(
    "compose container image volume network migrate pip rollout state stash worktree".split()  # noqa: SIM905
)
_GROUPED_TOOLS = ("gh", "aws", "gcloud", "az")
# Programs whose arguments are never subcommands.
TAKE_FILES = frozenset(
    """rm rmdir unlink shred truncate mv cp rsync scp ln mkdir touch chmod chown curl tar zip
    gzip""".split()  # noqa: SIM905
)

Command = list[str]


def written_commands(line: str) -> Iterator[tuple[Command, str]]:
    """Yield each command's words as written, less quotes, and the separator that follows it."""
    words: Command = []
    for token in _TOKEN.finditer(_without_here_documents(line[:_MAX_CHARACTERS]) + "\n"):
        if token["word"]:
            words.append(_QUOTING.sub(lambda quoted: quoted[quoted.lastindex or 0], token["word"]))
        elif token["separator"] and words:
            yield words, token["separator"]
            words = []


def simple_commands(line: str, depth: int = 0) -> Iterator[Command]:
    """Yield each command as written, and again unwrapped: `sudo git -C x push` is `git push`."""
    for words, _ in written_commands(line):
        yield words
        bare = unwrap(words)
        if bare and bare != words:
            yield bare
        inner = unwrap(_container_command(bare))
        if len(bare) > 2 and bare[0] in _SHELLS and bare[-2].startswith("-") and depth < 3:
            yield from simple_commands(bare[-1], depth + 1)
        elif inner:
            yield inner


def acting_commands(line: str) -> list[Command]:
    """List a line's unwrapped commands, less the read-only ones such as `ls` and `git status`."""
    bare = (words for words in simple_commands(line) if words == unwrap(words))
    return [words for words in bare if not is_read_only(words)]


def reads_as_failure(output: str) -> bool:
    """Return whether output looks like a failure, for when the exit code is unknown."""
    start = r"\w*(?:Error|Exception):|(?:error|ERROR)\b[:\[ ]|fatal:|panic:|FAIL(?:ED)?\b"
    start += r"|npm (?:ERR!|error)|\S+\.go:\d+:\d+: |E {3}"
    start += r"|(?:\S+: )?(?:unknown|unrecognized|illegal|invalid) (?:flag|option|command)"
    anywhere = r"Traceback \(most|: command not found|\b[1-9]\d* failed\b|\*{3} .*Error \d"
    pattern = rf"(?m)^(?:[\w.]{{1,80}}\.)?(?:{start})|{anywhere}"
    return bool(re.search(pattern, output[-_OUTPUT_TAIL:]))


def is_refused(output: str) -> bool:
    """Tell whether output starts with a program's refusal to run at all, as opposed to its work."""
    start = output[:300].lower()
    return reads_as_failure(start) and ("usage:" in start or "command not found" in start)


def hides_failure(output: str) -> bool:
    """Tell whether output that a pipe has cut short gives no ground to say that all went well."""
    return not output.strip() or "usage:" in output.lower() or "--help" in output


def unwrap(words: Command) -> Command:
    """Strip variables, wrappers such as `sudo` and `uv run`, and git's global options."""
    words = words[:200]
    while words:
        program = words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        if "=" in words[0] and words[0].partition("=")[0].isidentifier():
            words = words[1:]
        elif program in _WRAPPERS:
            words = _skip_options(words[1:], _WRAPPERS[program].split())
            if program == "timeout":
                words = words[1:]
        elif (program, *words[1:2]) in _RUNNERS:
            words = _skip_options(words[2:], ["--with"])
        elif program == "git":
            return [program, *_skip_options(words[1:], _GIT_OPTIONS)]
        else:
            return [program, *words[1:]]
    return []


def _container_command(words: Command) -> Command:
    start = next((n for n, word in enumerate(words[:4]) if word in ("exec", "run")), None)
    if start is None or words[0] not in ("docker", "docker-compose", "podman", "kubectl"):
        return []
    if "--" in words:
        return words[words.index("--") + 1 :]
    return _skip_options(words[start + 1 :], ["-e", "-u", "-v", "-w", "-p", "--name"])[1:]


def takes_subcommands(program: str) -> bool:
    """Tell whether a program's first arguments may name an action, and not files or text."""
    return program not in TAKE_FILES and program not in _READ_ONLY


def is_read_only(words: Command) -> bool:
    """Tell whether an unwrapped command only looks at things."""
    program, arguments = words[0], words[1:]
    if {"--help", "--version", "--dry-run", "--collect-only"}.intersection(arguments):
        return True
    if program in _READ_ONLY:
        writing = _WRITING_OPTIONS.get(program)
        return not (writing and any(re.fullmatch(writing, word) for word in arguments))
    return _subcommand(program, arguments) in _READ_ONLY_ACTIONS


def _subcommand(program: str, arguments: Command) -> str:
    """Return the word that names the action: logs in `docker compose logs`, but not `rm logs`."""
    if program in TAKE_FILES:
        return ""
    if program in ("kubectl", "helm", "docker"):
        arguments = _skip_options(arguments, ["-n", "--namespace", "--context"])
    first, second, *_ = (*arguments, "", "")
    return second if first in _GROUPS or program in _GROUPED_TOOLS else first


def _skip_options(words: Command, valued: list[str]) -> Command:
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in valued else 1 :]
    return words


def _without_here_documents(line: str) -> str:
    kept, end = [], None
    for row in line.split("\n"):
        if end is None:
            kept.append(row)
            opening = re.search(_HERE_DOCUMENT, row) if "<<" in row else None
            end = opening[1] if opening else None
        elif row.strip() == end:
            end = None
    return "\n".join(kept)
