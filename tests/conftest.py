"""Every test has its own HOME and git config, and reaches no model hub unless it asks to."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.repos import PROJECT, Repo, unavailable

SECOND_MODEL = "intfloat/e5-small-v2"
PUSH_LESSON = "Verify assets before pushing"
PG_ERROR = 'File "/home/a/venv/setup.py", line 12\nError: pg_config executable not found.'
_OWN_VARIABLES = (
    *("GIT_", "GITMEM_", "XDG_", "OPENAI_", "HF_HOME", "HF_HUB_CACHE", "EMAIL"),
    *("CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "ANTHROPIC_"),
)
_GIT_CONFIG = """\
[user]
    name = Tester
    email = tester@example.invalid
[protocol "file"]
    allow = always
[uploadpack]
    allowFilter = true
[core]
    editor = true
"""

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=300,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def move_home(patch, folder):
    for name in [name for name in os.environ if name.startswith(_OWN_VARIABLES)]:
        patch.delenv(name)
    folder.mkdir(exist_ok=True)
    (folder / ".gitconfig").write_text(_GIT_CONFIG, encoding="utf-8")
    places = {"HOME": folder, "USERPROFILE": folder, "LOCALAPPDATA": folder / ".cache"}
    for name, value in (places | {"GIT_CONFIG_NOSYSTEM": 1, "GITMEM_DEBUG": 1}).items():
        patch.setenv(name, str(value))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    move_home(monkeypatch, tmp_path / "home")
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr("tempfile.tempdir", None)
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def newer_git(request, monkeypatch):
    """Tests of reftable take git from the folder that TEST_NEWER_GIT names, if it is set."""
    if "reftable" in request.node.name and (folder := os.environ.get("TEST_NEWER_GIT")):
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture(scope="session")
def installed_models(request, tmp_path_factory):
    """The default model and a second one, fetched by gitmem and kept in pytest's cache."""
    cache = request.config.cache.mkdir("models")
    folder = tmp_path_factory.mktemp("fetching")
    with pytest.MonkeyPatch.context() as patch:
        move_home(patch, folder / "home")
        # The first test to ask may have gone offline already.
        patch.delenv("HF_HUB_OFFLINE", raising=False)
        repo = Repo.create(folder / "repo")
        for name in ("", SECOND_MODEL):
            places = dict.fromkeys(("XDG_CACHE_HOME", "LOCALAPPDATA"), str(cache))
            output = repo.process("embed", env=places | {"GITMEM_MODEL": name, "GITMEM_DEBUG": ""})
            if output.code:
                unavailable(f"no model hub can be reached: {output.err}")
    return cache / "gitmem/models"


@pytest.fixture
def model(installed_models, home):
    """Puts the real models in this test's HOME. They are hard links: replace, never rewrite."""

    def link(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy(source, target)

    return shutil.copytree(
        installed_models,
        home / ".cache/gitmem/models",
        copy_function=link,
        ignore=shutil.ignore_patterns("*.lock"),
    )


@pytest.fixture(params=["hybrid", "keywords"])
def either_search(request):
    if request.param == "hybrid":
        request.getfixturevalue("model")
    return request.param


@pytest.fixture
def shop(repo):
    """The demo's sample learnings."""
    repo.memory.import_files(PROJECT / "gitmem/cli/demo_learnings.jsonl")
    return repo


@pytest.fixture(scope="session")
def public_data():
    """It is not part of the project; see docs/benchmarks.md."""
    folder = Path(os.environ.get("TEST_DATA", PROJECT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("TEST_DATA names no folder")
    return folder


@pytest.fixture(scope="session")
def real_learnings(public_data):
    lines = (public_data / "learnings/learnings.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def keywords_only(home, monkeypatch):
    """`init` would otherwise look for a model hub."""
    monkeypatch.setenv("GITMEM_MODEL", "none")


@pytest.fixture
def remote(repo):
    """A bare repository that has the first one's main."""
    repo.git("clone", "-q", "--bare", repo.root, repo.root.parent / "remote.git")
    return Repo(repo.root.parent / "remote.git")


@pytest.fixture
def tool():
    def find(name):
        path = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
        return path or unavailable(f"{name} is not installed")

    return find


@pytest.fixture
def known(repo):
    """One learning for each kind of cue. Gives their ids."""
    repo.commit_file("src/db/pool.py", "def connect():\n    return open_pool(size=4)\n")
    lesson = {"severity": "critical", "trigger": "Pushed code that uses new images"}
    lesson |= {"impact": "Broken pages", "prevention": "Look for untracked assets first"}
    records = {
        "task": {"summary": "Enable WAL before parallel tests", "detail": "Workers deadlock."},
        "file": {
            "summary": "The pool is not fork-safe",
            "files": ["src/db/**"],
            "detail": "Reopen.",
        },
        "command": {"summary": PUSH_LESSON, "type": "lesson", "lesson": lesson},
        "error": {"summary": "Install libpq-dev to build psycopg2", "detail": PG_ERROR},
    }
    repo.fill(*records.values())
    ids = {hit.entry.summary: hit.entry.id for hit in repo.memory.recent()}
    return {cue: ids[record["summary"]] for cue, record in records.items()}
