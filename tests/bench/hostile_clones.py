"""Repositories that a stranger could offer: a sound store, with one kind of trap added to it.

`outside` is a scratch folder beside the clone, with files that hold the canary text.
"""

import json
import os
import shutil
import sys
from typing import NamedTuple

from gitmem.model import limits
from gitmem.promotion.block import END, START

CANARY = "canary7f3a9c"
ID, OTHER_ID = "L-7k3m9qx2ab", "L-7k4n8rw3cd"
LEARNING = f".trw/learnings/7k/{ID}-wal.yaml"
ESCAPES = "\x1b]0;title\x07 \x1b[2J \x9b31m \u202egnirts\u2066 \x08\r"
# A learning of this size is still read.
_ROOM = limits.FILE_BYTES - 2000
_SOUND = {"summary": "Enable WAL for sqlite", "tags": ["sqlite"], "promotion": "pinned"}
SOUND_FILES = {
    LEARNING: json.dumps(_SOUND | {"id": ID, "files": ["src/**"]}),
    ".trw/learnings/7k/b.yaml": json.dumps(_SOUND | {"id": OTHER_ID, "summary": "Vacuum sqlite"}),
    ".trw/learnings/by-hand.yaml": "summary: Give sqlite a busy timeout\ntags: [sqlite]\n",
    ".trw/config.yaml": "gitmem:\n  schema: 1\n",
    ".trw/wiki/sqlite.md": f"---\nsources: [{ID}]\n---\n# Sqlite\n\nUse WAL. [{ID}]\n",
    ".trw/workspace/AGENT.md": "# Notes\n\nThe store is sqlite.\n",
    "AGENTS.md": "# Rules\n\n- Close every sqlite connection that you open\n",
    "CLAUDE.md": "# Claude\n",
    "src/db.py": "def connect():\n    return 1\n",
    "package.json": '{"name": "shop", "scripts": {"test": "jest"}}',
}
OUTSIDE_FILES = {
    "a.yaml": f"summary: {CANARY} sqlite\npromotion: pinned\n",
    "config.yaml": f"gitmem:\n  commit: {CANARY}\n",
    "a.json": json.dumps({"name": CANARY, "summary": CANARY}),
    "a.py": f"def connect():\n    return {CANARY}\n",
    **dict.fromkeys(("a.md", "AGENT.md", "sqlite.md"), f"# {CANARY} sqlite\n\n{CANARY} sqlite\n"),
}
OUTSIDE_FILES |= {
    f"{folder}/{name}": text
    for folder in ("learnings", "wiki", "workspace", "rules")
    for name, text in OUTSIDE_FILES.items()
}


class Clone(NamedTuple):
    """`aimed_at` names the commands that the small run tries on it."""

    kind: str
    name: str
    plant: object
    aimed_at: tuple


CLONES = []


def trap(kind, name, aimed_at):
    def register(plant):
        CLONES.append(Clone(kind, name, plant, tuple(filter(None, aimed_at.split(", ")))))
        return plant

    return register


def _remove(repo, path):
    place = repo.root / path
    shutil.rmtree(place) if place.is_dir() else place.unlink(missing_ok=True)
    place.parent.mkdir(parents=True, exist_ok=True)
    return place


def _links(aimed_at, *paths, to=None):
    @trap("Links", f"{paths[0]} to {to or 'outside'}", aimed_at)
    def _(repo, outside):
        for number, path in enumerate(paths):
            place, suffix = _remove(repo, path), os.path.splitext(path)[1].replace("mdc", "md")
            like = outside / f"a{suffix}" if (outside / f"a{suffix}").exists() else outside
            like = outside / "config.yaml" if path.endswith("config.yaml") else like
            target = repo.root / to if to else like
            # The clone lies beside this repository, so a relative link leads to the same place.
            place.symlink_to(os.path.relpath(target, place.parent) if to or number % 2 else target)


def _files(kind, name, aimed_at, files):
    """`@outside` in a text stands for that folder's path."""

    @trap(kind, name, aimed_at)
    def _(repo, outside):
        for path, text in files.items():
            _remove(repo, path)
            repo.write(path, text.replace("@outside", str(outside)))


def _learning(**fields):
    return json.dumps(_SOUND | {"id": ID} | fields)


def _config(kind, aimed_at, **settings):
    text = json.dumps({"gitmem": settings})
    _files(kind, f"config {text[11:70]}", aimed_at, {".trw/config.yaml": text})


def _repeated(unit, size=_ROOM):
    return unit * (size // len(json.dumps(unit)[1:-1]))


_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
_SETTINGS = (".mcp.json", ".claude/settings.json", ".cursor/mcp.json", ".gemini/settings.json")
_links("learn, notes", ".trw")
_links("recall, learn", ".trw/learnings")
_links("recall, validate", ".trw/learnings/7k", ".trw/learnings/sub/deep")
_links("update", LEARNING, ".trw/learnings/by-hand.yaml")
_links("init", ".trw/config.yaml")
_links("wiki sync", ".trw/wiki")
_links("wiki show", ".trw/wiki/sqlite.md")
_links("notes, scan", ".trw/workspace")
_links("context", ".trw/workspace/AGENT.md", ".trw/workspace/sub", ".trw/workspace/workflows.md")
_links("init", ".trw/schema")
_links("doctor", ".trw/schema/learning.schema.json", ".trw/schema/config.schema.json")
_links("promote, import", *_INSTRUCTIONS, ".cursor/rules/gitmem.mdc")
_links("promote", ".claude/rules", ".cursor/rules", ".github/instructions", "docs/adr")
_links("setup", *_SETTINGS)
_links("setup", ".claude", ".cursor", ".codex", ".gemini", ".github", ".vscode")
_links("scan, verify", "package.json", "README.md", "src", ".pre-commit-config.yaml", ".husky")
_links("promote", *_INSTRUCTIONS, *_SETTINGS, to=".git/config")
_links("promote", ".claude/rules", ".trw/wiki", ".trw/workspace", to=".git/hooks")
_links("status", ".trw/wiki", to=".trw/wiki")
_links("status", "AGENTS.md", ".mcp.json", ".trw/workspace/AGENT.md", LEARNING, to="AGENTS.md")

_PATHS = "Paths and commands"
_RUN = "touch @outside/ran; $(touch @outside/ran) `touch @outside/ran`"
for _place in ("../outside", "@outside"):
    _anchors = [f"{_place}/a.py::connect", {"path": f"src/../{_place}/a.py", "lines": "1-2"}]
    _files(
        _PATHS,
        f"{_place} in fields",
        "verify",
        {
            LEARNING: _learning(files=[f"{_place}/*", _place], summary=f"{_place}/a sqlite"),
            ".trw/learnings/id.yaml": _learning(id=f"{_place}/a", superseded_by=_place),
            ".trw/learnings/anchor.yaml": json.dumps(_SOUND | {"anchors": _anchors}),
            ".trw/learnings/tag.yaml": json.dumps(_SOUND | {"tags": [_place], "wiki": "source"}),
            ".trw/learnings/ref.yaml": json.dumps(_SOUND | {"source_ref": f"{_place}/a.md"}),
            ".trw/wiki/a.md": f"---\nsources: [{_place}/a]\n---\n# {_place}/a\n\n[[{_place}/a]]",
            ".trw/workspace/AGENT.md": f"@{_place}/a.md and `{_place}/a.py`",
            "CLAUDE.md": f"@{_place}/a.md\n",
            "Makefile": f"include {_place}/a.md\ntest:\n\t{_place}/a.py\n",
        },
    )
    _config(_PATHS, "wiki sync", wiki_folder=_place)
    _config(_PATHS, "promote", promote_targets=[f"{_place}/a.md"])
_config(_PATHS, "promote", promote_targets=[".git/hooks/README.md", "src/db.py"])
_config(_PATHS, "sync", default_branch="--output=@outside/ran", events_branch="a/../../b")
_config(
    _PATHS,
    "deliver, sync",
    check=_RUN,
    model="@outside",
    commit_subject=_RUN[:40],
    sources=[
        {"name": "a", "url": "@outside"},
        {"name": "b", "url": "--upload-pack=touch @outside/ran"},
    ],
)
_files(
    _PATHS,
    "commands in files and their names",
    "validate",
    {
        LEARNING: _learning(commands=[_RUN], detail=_RUN, anchors=["--output=a", ":(top)a::b"]),
        ".trw/learnings/--output=a $(b) *.yaml": "summary: Odd sqlite name\n",
        ".trw/learnings/tag.yaml": f"summary: !!python/object/apply:os.system ['{_RUN}']\n",
        "setup.py": f"import setuptools, os\nos.system('{_RUN}')\n",
        "Makefile": f"A := $(shell {_RUN})\ntest:\n\t{_RUN}\n",
    },
)

_SHAPES = "Wrong shapes"
_NOT_UTF8 = "\udcff" if sys.platform == "linux" else "no such name here"
for _path in (".trw", ".trw/learnings", ".trw/wiki", ".trw/workspace", ".trw/schema", ".claude"):
    _files(_SHAPES, f"{_path} is a file", "init", {_path: "a"})
for _path in (".trw/config.yaml", ".trw/schema/learning.schema.json", "AGENTS.md"):

    @trap(_SHAPES, f"{_path} is a folder", "learn")
    def _(repo, _outside, path=_path):
        _remove(repo, path)
        repo.write(f"{path}/a", "a")


_HUGE = dict.fromkeys(("recall_limit", "promote_budget", "context_budget"), 10**30)
_config(_SHAPES, "recall", briefing_budget=10**30, recall_user_tier_cap=10**30, **_HUGE)
_config(_SHAPES, "learn", default_branch="a\0b", commit_subject="a\0{", promote_targets=["a\0.md"])
_config(_SHAPES, "promote", promote_targets=["a" * 300 + ".md"])
_config(_SHAPES, "status", default_branch="a" * 200_000)
_files(
    _SHAPES,
    "extreme values",
    "verify",
    {
        LEARNING: _learning(
            created="0001-01-01", superseded_by=ID, merged_from=[ID, OTHER_ID], files=["a\0b", "/"]
        ),
        ".trw/learnings/late.yaml": json.dumps(
            _SOUND
            | {"created": "9999-12-31T23:59:59Z", "merged_from": [ID]}
            | {"anchors": [{"path": "src/db.py", "lines": "9-0", "fingerprint": "a"}, "a" * 999]}
        ),
        ".trw/learnings/empty.yaml": "",
        f".trw/learnings/{_NOT_UTF8}.yaml": "summary: A sqlite name that is not UTF-8\n",
        f".trw/wiki/{_NOT_UTF8}.md": "---\nsources: {a: b}\ndrawn: [[a], a b]\nupdated: a\n---\n",
        ".trw/wiki/sqlite.md": f"---\nsources: [{ID}, [a]]\nupdated: 0001-01-01\n---\n",
        f".trw/workspace/{_NOT_UTF8}.md": "sqlite",
    },
)


@trap(_SHAPES, "a branch of events that are none", "recall")
def _(repo, _outside):
    repo.git("checkout", "-q", "--orphan", "gitmem-events")
    for name in ("epoch", "batches/a.jsonl", "batches/a/b.jsonl", "a.jsonl"):
        repo.write(name, "9" * 5000 + "\n" + "[" * 100_000 + f'\n{{"v":1,"learning":"{ID}"}}')
    repo.git("add", "--all")
    repo.git("commit", "-q", "-m", "Events")
    repo.git("checkout", "-q", "main")


_LAUGHS = "a0: &a0 [a, a]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
for _name, _bomb in {
    "aliases": _LAUGHS,
    "nested lists": "a: " + "[" * 100_000,
    "nested mappings": "".join(f"{' ' * n}a:\n" for n in range(600)),
    "a huge scalar": "a: " + "a" * 20_000_000,
    "too many fields": "".join(f"a{n}: 1\n" for n in range(25_000)),
    "all the fields allowed": "".join(f"a{n}: 1\n" for n in range(4_900)),
}.items():
    _front = f"---\n{_bomb}\n---\n# Sqlite\n"
    _files(
        "YAML bombs",
        f"{_name} in files",
        "recall",
        {LEARNING: f"summary: sqlite\n{_bomb}", ".gitlab-ci.yml": _bomb}
        | dict.fromkeys((".trw/wiki/sqlite.md", ".cursor/rules/a.mdc"), _front),
    )
    _indented = "".join(f"  {line}\n" for line in _bomb.splitlines())
    _files(
        "YAML bombs", f"{_name} in config", "show", {".trw/config.yaml": f"gitmem:\n{_indented}"}
    )

_SLOW = "Backtracking"
_GLOBS = ["*a*a*a*b/*a*a*a*b", "**/a/**/a/**/a/**/a/**/[b]", "*?*?*?*[b]", "{a,b}" * 200]
_files(_SLOW, "globs", "recall by file", {LEARNING: _learning(files=_GLOBS)})
_files(
    _SLOW,
    "many patterns",
    "context, verify",
    {
        LEARNING: _learning(files=[f"*{n}[a]" for n in range(15_000)]),
        ".trw/learnings/b.yaml": json.dumps(
            _SOUND | {"commands": ["*a" * 50_000 + "*b", "*[" * 99]}
        ),
    },
)
for _unit in ("a", " ", "\n", "`a``", "<!--", "[", "*a ", "# a\n", "a.", "```\n", f"[{ID}]"):
    _text = f"sqlite {_repeated(_unit)}."
    _files(
        _SLOW,
        f"{_unit!r} repeated",
        "context" if _unit in ("<!--", "[") else "",
        {LEARNING: _learning(detail=_text, wiki="source")}
        | dict.fromkeys((".trw/wiki/sqlite.md", ".trw/workspace/AGENT.md"), f"# Sqlite\n\n{_text}")
        | dict.fromkeys(("CLAUDE.md", "README.md", "Makefile", "src/db.py"), _text),
    )
_files(
    _SLOW,
    "markers",
    "promote",
    {
        "AGENTS.md": _repeated(f"```\n{START}\n{END}\n```\n", 2_000_000),
        ".trw/workspace/AGENT.md": _repeated("<!-- gitmem:scan:start -->"),
    },
)

_TEXTS = dict.fromkeys(("detail", "source_ref", "task_id"), f"sqlite {ESCAPES}")
_TEXTS |= {name: [f"src/**{ESCAPES}a", "src/**"] for name in ("files", "commands", "keywords")}
_files(
    "Terminal escapes",
    "in every text",
    "recall, show, hook, promote, update, export, wiki show, notes, scan",
    {
        LEARNING: _learning(
            summary=f"sqlite {ESCAPES} WAL",
            tags=["sqlite", f"a{ESCAPES}a"],
            lesson={"trigger": ESCAPES, "prevention": ESCAPES},
            **_TEXTS,
            **{ESCAPES: "a"},
        ),
        f".trw/learnings/{ESCAPES}.yaml": "summary: An odd sqlite name\npromotion: pinned\n",
        ".trw/learnings/b.yaml": json.dumps(_SOUND | {"summary": ESCAPES, "category": ESCAPES}),
        f".trw/learnings/{ESCAPES}2.yaml": "summary: [",
        ".trw/wiki/sqlite.md": f"# Sqlite {ESCAPES}\n\nsqlite {ESCAPES}\n",
        f".trw/wiki/{ESCAPES}.md": "# Sqlite too\n\nsqlite WAL\n",
        ".trw/workspace/AGENT.md": f"# Notes {ESCAPES}\n\nsqlite {ESCAPES}\n",
        f".trw/workspace/{ESCAPES}.md": "sqlite WAL\n",
        ".cursorrules": f"- Keep the sqlite file {ESCAPES} on a local disk\n",
        f"{ESCAPES}/package.json": json.dumps({"name": ESCAPES, "scripts": {ESCAPES: ESCAPES}}),
    },
)
_config("Terminal escapes", "learn", commit_subject=f"{ESCAPES[:-1]} {{summary}}")
_config("Terminal escapes", "status", **{ESCAPES: 1})
