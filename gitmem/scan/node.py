"""Scan a Node package: package.json, its lock file and pnpm's workspace."""

import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase

from gitmem.scan.facts import Command, Package, code
from gitmem.scan.project_files import ProjectFiles
from gitmem.scan.tasks import Task, everyday_tasks

MANIFESTS = ("package.json",)
_MANAGERS = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}
_MANAGERS |= {"bun.lock": "bun", "bun.lockb": "bun", "package-lock.json": "npm"}
# Any other script needs `run`, as its name may be one of the manager's own commands.
_SHORT: dict[str, tuple[str, ...]] = {"npm": ("test", "start"), "bun": ()}
_SHORT |= dict.fromkeys(("pnpm", "yarn"), ("test", "start", "build", "dev", "lint"))


def package(files: ProjectFiles, folder: str) -> Package:
    manifest = files.settings(f"{folder}package.json")
    members = files.settings(f"{folder}pnpm-workspace.yaml")["packages"]
    members = members or manifest["workspaces"]["packages"] or manifest["workspaces"]
    name, version = manifest["name"].text, manifest["engines"]["node"].text
    return Package(
        folder,
        name,
        manifest["description"].text,
        needs=[*manifest["dependencies"].fields, *manifest["devDependencies"].fields],
        programs=[name.rpartition("/")[2]] if manifest["bin"].text else [*manifest["bin"].fields],
        members=members.texts,
        is_private=manifest["private"].text == "true",
        technologies=[*filter(None, [version and f"Node.js {version}", _manager(files, folder)])],
    )


def commands(files: ProjectFiles, project: Package) -> Iterator[Command]:
    folder, source = project.folder, f"{project.folder}package.json"
    scripts = {name: one.text for name, one in files.settings(source)["scripts"].fields.items()}
    if manager := _manager(files, folder):
        yield Command(f"{manager} install", source, folder, "Install")
    tasks, manager = {}, manager or "npm"
    for name, script in scripts.items():
        # npm-run-all and concurrently take patterns such as build:*.
        patterns = [w.strip("'\"").removeprefix("npm:") for w in script.split() if ":*" in w][:5]
        called = [other for other in scripts for p in patterns if fnmatchcase(other, p[:100])]
        tasks[name] = Task(script, [f"pre{name}", f"post{name}", *called])
    for name, purpose in everyday_tasks(files, folder, tasks).items():
        # At a workspace's root, `dev` starts every package at once.
        starts_all = purpose == "Run" and project.members
        if scripts[name] and "no test specified" not in scripts[name] and not starts_all:
            text = f"{manager} {'' if name in _SHORT[manager] else 'run '}{shlex.quote(name)}"
            remark = code(scripts[name]) if len(scripts[name]) <= 50 else ""
            yield Command(text, source, folder, purpose, remark)


def _manager(files: ProjectFiles, folder: str) -> str:
    named = files.settings(f"{folder}package.json")["packageManager"].text.partition("@")[0]
    lock = files.first(folder, *_MANAGERS).removeprefix(folder)
    return named if named in _SHORT else _MANAGERS.get(lock, "")
