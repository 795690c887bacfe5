"""Scan a Python project: pyproject.toml, setup.cfg, setup.py and its requirements."""

import re
import shlex
from collections.abc import Iterator

from gitmem.scan.facts import Command, Package
from gitmem.scan.project_files import ProjectFiles, Settings
from gitmem.scan.tasks import Task, everyday_tasks

MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt")
_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm"}
_TOOLS = {"pytest": ("pytest", "Test"), "ruff": ("ruff check", "Check")}
_TOOLS |= {"flake8": ("flake8", "Check"), "mypy": ("mypy", "Check")}
_DEVELOPMENT_EXTRAS = ("dev", "test", "tests", "testing")


def package(files: ProjectFiles, folder: str) -> Package:
    pyproject, cfg = (files.settings(folder + name) for name in ("pyproject.toml", "setup.cfg"))
    about = pyproject["project"] or pyproject["tool"]["poetry"] or cfg["metadata"]
    name = about["name"].text or _keyword(files.text(f"{folder}setup.py"), "name")
    needs = list(_dependencies(files, folder))
    version = (about["requires-python"] or cfg["options"]["python_requires"]).text
    technologies = [f"Python {version}".strip(), _manager(files, folder)] if name or needs else []
    return Package(
        folder,
        name,
        about["description"].text or _keyword(files.text(f"{folder}setup.py"), "description"),
        needs=needs,
        programs=list(about["scripts"].fields),
        members=pyproject["tool"]["uv"]["workspace"]["members"].texts,
        technologies=list(filter(None, technologies)),
    )


def commands(files: ProjectFiles, project: Package) -> Iterator[Command]:
    folder, source = project.folder, files.first(project.folder, *MANIFESTS)
    pyproject, manager = files.settings(f"{folder}pyproject.toml"), _manager(files, folder)
    tool, extras = pyproject["tool"], pyproject["project"]["optional-dependencies"]
    target = next((f'".[{name}]"' for name in _DEVELOPMENT_EXTRAS if extras[name]), ".")
    if tool["maturin"]["bindings"].text == "bin":
        return  # The manifest only packages a Rust program.
    if manager:
        install = "uv sync" + " --all-packages" * bool(project.members)
        yield Command(
            install if manager == "uv" else f"{manager} install", source, folder, "Install"
        )
    elif project.name or f"{folder}requirements.txt" in files:
        what = f"-e {target}" if project.name else "-r requirements.txt"
        yield Command(f"pip install {what}", source, folder, "Install")
    run = f"{manager} run " if manager else ""
    for runner, table in ((f"{run}poe", tool["poe"]["tasks"]), ("pdm run", tool["pdm"]["scripts"])):
        tasks = {name: _task(task) for name, task in table.fields.items()}
        for name, purpose in everyday_tasks(files, folder, tasks).items():
            yield Command(f"{runner} {shlex.quote(name)}", source, folder, purpose)
    dependencies = _dependencies(files, folder)
    for name, (text, purpose) in _TOOLS.items():
        # A manager can only run what it has installed.
        is_set_up = not manager and (tool[name] or files.first(folder, f"{name}.ini"))
        if name in dependencies or is_set_up:
            option = dependencies[name] if manager == "uv" else ""
            is_aimless = name == "mypy" and not (tool[name]["files"] or tool[name]["packages"])
            place = " --no-fix" if tool[name]["fix"].text == "true" else " ." * is_aimless
            yield Command(f"{run}{option}{text}{place}", source, folder, purpose)
    if "django" in dependencies and f"{folder}manage.py" in files:
        yield Command(f"{run}python manage.py runserver", source, folder, "Run")
        if "pytest" not in dependencies:
            yield Command(f"{run}python manage.py test", source, folder, "Test")


def _manager(files: ProjectFiles, folder: str) -> str:
    has_poetry = files.settings(f"{folder}pyproject.toml")["tool"]["poetry"]
    lock = files.first(folder, *_MANAGERS).removeprefix(folder)
    return _MANAGERS.get(lock, "poetry" if has_poetry else "")


def _dependencies(files: ProjectFiles, folder: str) -> dict[str, str]:
    """Return each dependency's name, with the option that `uv run` needs to have it."""
    pyproject = files.settings(f"{folder}pyproject.toml")
    project, uv, poetry = pyproject["project"], pyproject["tool"]["uv"], pyproject["tool"]["poetry"]
    usual = [*project["dependencies"].texts, *uv["dev-dependencies"].texts]
    for group in (poetry, *poetry["group"].fields.values()):
        usual += [*group["dependencies"].fields, *group["dev-dependencies"].fields]
    for path in files.matching(folder, "*requirements*.txt")[:10]:
        usual += files.text(path).splitlines()
    extras = project["optional-dependencies"].fields
    lists = {f"--extra {shlex.quote(name)} ": extra.texts for name, extra in extras.items()}
    for name, group in pyproject["dependency-groups"].fields.items():
        lists[f"--group {shlex.quote(name)} "] = group.texts
        usual += group.texts if name in (uv["default-groups"].texts or ["dev"]) else []
    return {
        found[0].lower().replace("_", "-"): option
        for option, texts in (*lists.items(), ("", usual))
        for text in texts
        if (found := re.match(r"\w[\w.-]*", text.strip()))
    }


def _keyword(setup_py: str, name: str) -> str:
    """Return a plain string argument of setup(), without running the file."""
    is_manifest = re.search(r"\b(?:setuptools|distutils)\b", setup_py)
    arguments = re.split(r"\bsetup\(", setup_py, maxsplit=1)[1:] if is_manifest else []
    found = re.search(rf"""\b{name} ?= ?(["'])([^"'\n]{{1,500}})\1\s*[,)]""", "".join(arguments))
    return found[2] if found else ""


def _task(task: Settings) -> Task:
    steps = [step for part in (task, *task.fields.values()) for step in part.items]
    texts = [part.text for step in steps for part in (step, *step.fields.values())]
    return Task("\n".join([*texts, " ".join(texts)]), texts)
