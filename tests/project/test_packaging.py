"""A wheel and a git URL both give a program that works outside the checkout."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.repos import PROJECT, Repo


def python(*args, **options):
    done = subprocess.run([sys.executable, *args], capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@pytest.mark.parametrize("source", ["wheel", "git URL"])
def test_it_installs_and_runs_the_demo(tmp_path, model, source):
    copy = Repo.create(tmp_path / "source", empty=True)
    unwanted = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "tests")
    shutil.copytree(PROJECT, copy.root, ignore=unwanted, dirs_exist_ok=True)
    copy.git("add", ".")
    copy.git("commit", "-qm", "Source")
    offline = ("-q", "--no-deps", "--no-build-isolation", "--no-index")
    package = f"git+{copy.root.as_uri()}"
    if source == "wheel":
        python("-m", "pip", "wheel", *offline, "-w", tmp_path, copy.root)
        package = next(tmp_path.glob("*.whl"))
    python("-m", "pip", "install", *offline, "--target", tmp_path / "site", package)
    (copy.root / "schema").rename(copy.root / "gone")

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in python("-c", "import gitmem; print(gitmem.__file__)", **outside)
    assert json.loads(python("-m", "gitmem", "demo", "--json", **outside))["search"] == "hybrid"


def test_every_library_that_is_imported_is_declared():
    def canonical(name):
        return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", name)[0]).lower()

    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = set(map(canonical, project["dependencies"]))
    imported = set()
    for file in (PROJECT / "gitmem").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    homes = packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"gitmem"}
    assert {name for name in libraries if declared.isdisjoint(map(canonical, homes[name]))} == set()
