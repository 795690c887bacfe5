import shutil
import sys
from pathlib import Path

import pytest

from tests.repos import Repo, unavailable


@pytest.fixture(autouse=True)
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
