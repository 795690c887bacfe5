"""Real repositories for the tests, and ways to run gitmem in them."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import pytest

from gitmem import Memory
from gitmem.cli.main import run

PROJECT = Path(__file__).parent.parent
PROGRAM = shutil.which("gitmem", path=Path(sys.executable).parent)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes or signals")


class Output(NamedTuple):
    code: int
    out: str
    err: str


def unavailable(reason):
    """Skips for want of something that CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def npm_program(request, package, version, script):
    """Installs an npm package into pytest's cache, once, and returns the path of its script."""
    folder = request.config.cache.mkdir(package)
    program = folder / "node_modules" / package / script
    if not program.exists():
        command = f"npm install --prefix '{folder}' --no-audit --no-fund {package}@{version}"
        subprocess.run(command, shell=True, capture_output=True, check=False)
    if not program.exists():
        unavailable(f"{package} cannot be installed")
    return program


def session(name):
    return patch.dict(os.environ, GITMEM_SESSION=name)


def on_day(number):
    """Sets gitmem's clock to some days from now."""
    moment = datetime.now(UTC) + timedelta(days=number)
    return patch.dict(os.environ, GITMEM_NOW=moment.isoformat())


class Repo:
    def __init__(self, root):
        self.root = root
        self.notices = []

    @classmethod
    def create(cls, root, *options, empty=False):
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "-q", "--template=", "-b", "main", *options)
        if not empty:
            repo.commit_file("app.py", "print('hello')\n")
        return repo

    def clone(self, name, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), self.root.parent / name)
        return Repo(self.root.parent / name)

    @property
    def memory(self):
        return Memory.open(self.root, on_notice=self.notices.append)

    @property
    def index_file(self):
        return next((self.root / ".git/gitmem/cache").glob("*.sqlite3"))

    def git(self, *args, check=True):
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.root, capture_output=True, check=False
        )
        assert not (check and done.returncode), done.stderr.decode()
        return done.stdout.decode().rstrip("\n")

    def head(self):
        return self.git("rev-parse", "HEAD")

    def status(self):
        return self.git("status", "--porcelain", "--untracked-files=all").splitlines()

    def files_in(self, commit="HEAD"):
        """The paths that a commit changed."""
        return self.git("show", "--format=", "--name-only", commit).splitlines()

    def subject(self):
        return self.git("log", "-1", "--format=%s")

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_learning(self, name, content):
        return self.write(f".trw/learnings/{name}", content)

    def commit_file(self, path, content):
        self.git("add", self.write(path, content))
        self.git("commit", "-q", "-m", f"Change {path}", "--", path)

    def hook(self, name, script):
        (self.root / self.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n")).chmod(0o755)

    def configure(self, **settings):
        lines = "".join(f"  {name}: {json.dumps(value)}\n" for name, value in settings.items())
        self.commit_file(".trw/config.yaml", f"gitmem:\n{lines}")

    def fill(self, *records, **options):
        """Stores many learnings at once. A text stands for a record with that summary."""
        records = ({"summary": r} if isinstance(r, str) else r for r in records)
        lines = "".join(json.dumps(record) + "\n" for record in records)
        result = self.memory.import_files(io.BytesIO(lines.encode()), **options)
        assert not result.failed and not result.duplicates, result

    def found(self, query="", **options):
        return [hit.entry.summary for hit in self.memory.recall(query, **options)]

    def impact(self, id):
        return self.memory.show(id).impact

    def kinds(self, id=None):
        """Of the events, oldest first."""
        return [event.kind for event in reversed(self.memory.events(id))]

    def specific(self, summary="Enable WAL before parallel tests", **fields):
        """Learns something with tags and detail, and returns its id."""
        detail = "Without journal_mode=WAL, two workers deadlock on the first write."
        return self.memory.learn(summary, detail, tags=["sqlite"], **fields).id

    def confirm(self, id, sessions=3, helpful=True):
        for _ in range(sessions):
            with session(os.urandom(4).hex()):
                self.memory.feedback(id, helpful)
        return id

    def commit_message(self, message):
        """Commits a change with this message, and returns the commit."""
        self.git("add", self.write(f"changes/{os.urandom(4).hex()}", "x"))
        self.git("commit", "-q", "-m", message)
        return self.head()

    def cli(self, *args, stdin=b"", folder="."):
        out, err = io.StringIO(), io.StringIO()
        with (
            chdir(self.root / folder),
            redirect_stdout(out),
            redirect_stderr(err),
            patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        ):
            code = run([str(arg) for arg in args])
        return Output(code, out.getvalue(), err.getvalue())

    def json(self, command, *args, code=0, **options):
        output = self.cli(command, "--json", *args, **options)
        assert output.code == code, output
        return json.loads(output.out)

    def start(self, *args, env=None, prefix=()):
        """The installed program, as a process of its own."""
        return subprocess.Popen(
            [*prefix, PROGRAM, *args],
            cwd=self.root,
            env=os.environ | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def process(self, *args, **options):
        return finish(self.start(*args, **options))


def finish(process):
    out, err = process.communicate(timeout=300)
    return Output(process.returncode, out.decode(), err.decode())
