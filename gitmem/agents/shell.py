"""The programs that a line of shell would run, each with its arguments. Nothing is run."""

import re
from collections.abc import Iterator

_LONGEST = 64 * 1024
_TOKEN = re.compile(
    r"""\\\n|(?<!\S)\#[^\n]*|\d*&?[<>]+&?[ \t]*[^\s;|&()]*|(?P<separator>[;|&\n()`])"""
    r"""|(?P<word>(?:[^\s'"\\;|&()`<>]|\\[^\n]|'[^']*+'|"(?:[^"\\]|\\.)*")+)""",
    re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\([^\w.])""", re.DOTALL)
_HERE_DOCUMENT = r"""(?<!<)<<-?\s*['"]?([A-Za-z_]\w*)"""
# What runs the command after it, each with its options that take a value.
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
_GITS_OWN_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_ONLY_LOOK = frozenset(
    """ls ll dir cat bat head tail less more echo printf pwd cd pushd popd which type command whoami
    grep egrep rg ag find fd tree wc sort uniq cut tr awk sed jq stat file du df diff date sleep
    true false test [ [[ man export set source for fi done tee gitmem""".split()  # noqa: SIM905
)
_LOOKING_ACTIONS = frozenset(
    """status log logs diff show ps ls list get describe inspect view blame grep help version
    history current rev-parse ls-files""".split()  # noqa: SIM905
)

Command = list[str]


def simple_commands(line: str, depth: int = 0) -> Iterator[Command]:
    """Each as written, and again without what wraps it: `sudo git -C x push` is `git push` too."""
    words: Command = []
    for token in _TOKEN.finditer(_without_here_documents(line[:_LONGEST]) + "\n"):
        if token["word"]:
            words.append(_QUOTING.sub(lambda quoted: quoted[quoted.lastindex or 0], token["word"]))
        elif token["separator"] and words:
            yield words
            if (bare := unwrapped(words)) and bare != words:
                yield bare
            if len(bare) > 2 and bare[0] in _SHELLS and bare[-2].startswith("-") and depth < 3:
                yield from simple_commands(bare[-1], depth + 1)
            elif inner := unwrapped(_in_a_container(bare)):
                yield inner
            words = []


def acting_commands(line: str) -> list[Command]:
    """Without their wrappers, and without those that only look."""
    bare = (words for words in simple_commands(line) if words == unwrapped(words))
    return [words for words in bare if not _only_looks(words)]


def unwrapped(words: Command) -> Command:
    words = words[:200]
    while words:
        program = words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        if "=" in words[0] and words[0].partition("=")[0].isidentifier():
            words = words[1:]
        elif program in _WRAPPERS:
            words = _past_options(words[1:], _WRAPPERS[program].split())[program == "timeout" :]
        elif (program, *words[1:2]) in _RUNNERS:
            words = _past_options(words[2:], ["--with"])
        elif program == "git":
            return [program, *_past_options(words[1:], list(_GITS_OWN_OPTIONS))]
        else:
            return [program, *words[1:]]
    return []


def _in_a_container(words: Command) -> Command:
    start = next((n for n, word in enumerate(words[:4]) if word in ("exec", "run")), None)
    if start is None or words[0] not in ("docker", "docker-compose", "podman", "kubectl"):
        return []
    if "--" in words:
        return words[words.index("--") + 1 :]
    return _past_options(words[start + 1 :], ["-e", "-u", "-v", "-w", "-p", "--name"])[1:]


def _only_looks(words: Command) -> bool:
    asks = {"--help", "--version", "--dry-run", "--collect-only"}.intersection(words)
    actions = words[1 : 2 if words[0] == "git" else 3]
    return words[0] in _ONLY_LOOK or bool(asks or _LOOKING_ACTIONS.intersection(actions))


def _past_options(words: Command, valued: list[str]) -> Command:
    while words and words[0].startswith("-"):
        words = words[2 if words[0] in valued else 1 :]
    return words


def _without_here_documents(line: str) -> str:
    kept, end = [], None
    for row in line.split("\n"):
        if end is None:
            kept.append(row)
            end = found[1] if "<<" in row and (found := re.search(_HERE_DOCUMENT, row)) else None
        elif row.strip() == end:
            end = None
    return "\n".join(kept)
