"""Scan Python projects: pyproject.toml, setup.cfg, setup.py, requirements, tools' settings."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.scan.deploy_commands import Task, exclude_deploys, is_deploy_name
from gitmem.scan.facts import Command, Facts, Package, code, describe, task_purpose
from gitmem.scan.project_files import ProjectFiles, Settings

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "requirements.txt", "Pipfile")
_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv"}
_DEVELOPMENT_EXTRAS = ("dev", "test", "tests", "testing")
_LIBRARIES = (
    *("Django", "Flask", "FastAPI", "aiohttp", "SQLAlchemy", "Celery", "Pydantic", "Click"),
    *("Typer", "NumPy", "pandas", "torch", "TensorFlow", "scikit-learn", "Streamlit", "pytest"),
)


class _Tool(NamedTuple):
    """A tool, configured in its `own_files` or in pyproject.toml, setup.cfg or tox.ini."""

    name: str
    command: str
    own_files: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()


_PYTEST = _Tool("pytest", "pytest", ("pytest.ini", "pytest.toml"))
_FLAKE8_RULES = ("max-line-length", "select", "ignore", "extend-ignore")
_CHECKERS = (
    _Tool("ruff", "ruff check .", (".ruff.toml", "ruff.toml"), ("line-length", "target-version")),
    _Tool("flake8", "flake8", (".flake8",), _FLAKE8_RULES),
    _Tool("mypy", "mypy .", ("mypy.ini", ".mypy.ini"), ("strict", "disallow_untyped_defs")),
    _Tool("pyright", "pyright", ("pyrightconfig.json",), ("typeCheckingMode",)),
    _Tool("black", "black --check .", (), ("line-length", "skip-string-normalization")),
    _Tool("isort", "isort --check .", (".isort.cfg",), ("profile", "line_length")),
    _Tool("pylint", "", (".pylintrc", "pylintrc")),
    _Tool("importlinter", "lint-imports", (".importlinter",)),
)


def read_python(files: ProjectFiles, facts: Facts) -> None:
    for folder in files.folders_with(*_MANIFESTS, "pytest.ini", "tox.ini"):
        # Tools that build the documentation are not part of the project's stack.
        if folder not in ("doc/", "docs/"):
            _PythonProject(files, facts, folder).read()


class _PythonProject:
    def __init__(self, files: ProjectFiles, facts: Facts, folder: str) -> None:
        self.files, self.facts, self.folder = files, facts, folder
        self.pyproject = files.settings(f"{folder}pyproject.toml")
        self.setup_cfg = files.settings(f"{folder}setup.cfg")
        script = files.text(f"{folder}setup.py")
        # An ordinary module may have this name too.
        self.setup_py = script if re.search(r"\b(?:setuptools|distutils)\b", script) else ""
        self.project, self.tool = self.pyproject["project"], self.pyproject["tool"]
        self.lock = files.nearest(folder, *_MANAGERS)
        self.manager = _MANAGERS.get(self.lock.rpartition("/")[2], "")
        if not self.manager and self.tool["poetry"]:
            self.manager = "poetry"
        self.dependencies = dict(self._dependencies())
        self.is_django = "django" in self.dependencies and f"{folder}manage.py" in files

    def read(self) -> None:
        self._read_identity()
        self._read_installation()
        self._read_tasks()
        self._read_tests()
        self._read_programs()
        self._read_checkers()

    def _read_identity(self) -> None:
        about = self.project or self.tool["poetry"] or self.setup_cfg["metadata"]
        name = about["name"].text or _keyword(self.setup_py, "name")
        if name:
            description = about["description"].text or _keyword(self.setup_py, "description")
            self.facts.packages.append(Package(self.folder, name, description))
        if name or self.dependencies:
            version = (
                self.project["requires-python"]
                or self.tool["poetry"]["dependencies"]["python"]
                or self.setup_cfg["options"]["python_requires"]
            )
            required = version.text or _keyword(self.setup_py, "python_requires")
            self.facts.add_language("Python", required)
        self.facts.tools += filter(None, [self.manager])
        self.facts.add_libraries(_LIBRARIES, self.dependencies)
        members = self.tool["uv"]["workspace"]["members"].texts
        self.facts.add_workspace(f"{self.folder}pyproject.toml", members)

    def _read_installation(self) -> None:
        extras = [e for e in _DEVELOPMENT_EXTRAS if self.project["optional-dependencies"][e]][:1]
        manifest = "pyproject.toml" if self.pyproject else "Pipfile"
        if self.manager and (self.pyproject or self.manager == "pipenv"):
            command = {"uv": "uv sync", "pipenv": "pipenv install --dev"}.get(self.manager)
            option = {"uv": "--extra", "poetry": "--extras", "pdm": "-G"}.get(self.manager)
            chosen = f" {option} {extras[0]}" if extras and option else ""
            self._add((command or f"{self.manager} install") + chosen, manifest, "Install")
            if self.pyproject["build-system"] and self.manager != "pipenv":
                self._add(f"{self.manager} build", manifest, "Build")
            return
        if self.project or self.setup_py:
            target = f'".[{extras[0]}]"' if extras else "."
            source = "pyproject.toml" if self.project else "setup.py"
            self._add(f"pip install -e {target}", source, "Install")
        for path in self.files.matching(self.folder, "requirements.txt", "requirements[-_]dev.txt"):
            name = path.removeprefix(self.folder)
            self._add(f"pip install -r {name}", name, "Install")
        if source := self.dependencies.get("build", ""):
            self._add("python -m build", source, "Build")

    def _read_tasks(self) -> None:
        runners = {"poe": self.tool["poe"]["tasks"], "pdm run": self.tool["pdm"]["scripts"]}
        for runner, table in runners.items():
            tasks = {name: _task(task) for name, task in table.fields.items() if name[:1].isalnum()}
            excluded = exclude_deploys(self.files, self.facts, self.folder, tasks)
            for name in (name for name in tasks if name not in excluded):
                command = f"{runner} {shlex.quote(name)}"
                command = self._managed(command) if runner == "poe" else command
                self._add(command, "pyproject.toml", task_purpose(name))

    def _read_tests(self) -> None:
        if source := self._settings_of(_PYTEST)[0] or self.dependencies.get("pytest"):
            self._add(self._managed("pytest"), source, "Test")
        elif self.is_django:
            self._add(self._managed("python manage.py test"), "manage.py", "Test")
        if self.files.settings(f"{self.folder}tox.ini")["tox"]:
            self._add("tox", "tox.ini", "Test")
        elif self.tool["tox"]:
            self._add("tox", "pyproject.toml", "Test")
        if self.files.first(self.folder, "noxfile.py"):
            self._add("nox --list", "noxfile.py", "")

    def _read_programs(self) -> None:
        scripts = self.project["scripts"] or self.tool["poetry"]["scripts"]
        for name, target in scripts.fields.items():
            if target.text:
                self.facts.entry_points.append(f"{code(name)}: {code(target.text)}")
                if not is_deploy_name(name):
                    self._add(self._managed(shlex.quote(name)), "pyproject.toml", "Run")
        if self.is_django:
            self.facts.entry_points.append(code(f"{self.folder}manage.py"))
            self._add(self._managed("python manage.py runserver"), "manage.py", "Run")

    def _read_checkers(self) -> None:
        for tool in _CHECKERS:
            source, settings = self._settings_of(tool)
            command, rules = tool.command, describe(settings, *tool.rules)
            if tool.name == "ruff":
                rules += describe(settings["lint"] or settings, "select", "extend-select", "ignore")
                rules += describe(settings["format"], "quote-style", "indent-style")
                rules += describe(settings["lint"]["pydocstyle"], "convention")
            elif tool.name == "mypy" and any(settings[k] for k in ("files", "packages", "modules")):
                command = "mypy"
            elif tool.name == "importlinter":
                layers = [" > ".join(one["layers"].texts) for one in settings["contracts"].items]
                rules += [f"layers {code(order, 160)}" for order in layers if order][:1]
            if source:
                name = tool.name.replace("importlinter", "import-linter")
                self.facts.add_convention(name, self.folder + source, *rules)
            source = source or self.dependencies.get(tool.name, "")
            if command and source:
                self._add(self._managed(command), source, "Lint")

    def _settings_of(self, tool: _Tool) -> tuple[str, Settings]:
        for name in tool.own_files:
            if settings := self.files.settings(self.folder + name):
                return name, settings[tool.name] or settings["settings"] or settings
        if settings := self.tool[tool.name]:
            return "pyproject.toml", settings
        for name in ("setup.cfg", "tox.ini"):
            sections = self.files.settings(self.folder + name)
            if settings := sections[tool.name] or sections[f"tool:{tool.name}"]:
                return name, settings
        return "", Settings()

    def _dependencies(self) -> Iterator[tuple[str, str]]:
        """Yield each dependency's name, and the file that lists it."""
        poetry, pipfile = self.tool["poetry"], self.files.settings(f"{self.folder}Pipfile", "TOML")
        lists = [self.project["dependencies"], self.tool["uv"]["dev-dependencies"]]
        lists += self.project["optional-dependencies"].fields.values()
        lists += self.pyproject["dependency-groups"].fields.values()
        lists += self.tool["pdm"]["dev-dependencies"].fields.values()
        tables = [poetry["dependencies"], poetry["dev-dependencies"]]
        tables += (group["dependencies"] for group in poetry["group"].fields.values())
        options = [self.setup_cfg["options"]["install_requires"]]
        options += self.setup_cfg["options.extras_require"].fields.values()
        found = {
            path.removeprefix(self.folder): self.files.text(path).splitlines()
            for path in self.files.matching(self.folder, "*requirements*.txt")[:10]
        }
        found["Pipfile"] = [*pipfile["packages"].fields, *pipfile["dev-packages"].fields]
        found["setup.cfg"] = [line for option in options for line in option.text.splitlines()]
        found["pyproject.toml"] = [text for one in lists for text in one.texts]
        found["pyproject.toml"] += (name for table in tables for name in table.fields)
        for source, requirements in found.items():
            names = (re.match(r"\w[\w.-]*", text.strip()) for text in requirements)
            yield from ((name[0].lower().replace("_", "-"), source) for name in names if name)

    def _managed(self, command: str) -> str:
        return f"{self.manager} run {command}" if self.manager else command

    def _add(self, command: str, file_name: str, purpose: str) -> None:
        self.facts.commands.append(Command(command, self.folder + file_name, self.folder, purpose))


def _keyword(setup_py: str, name: str) -> str:
    """Return a plain string argument of setup(), without running the file."""
    arguments = re.split(r"\bsetup\(", setup_py, maxsplit=1)[1:]
    found = re.search(rf"""\b{name} ?= ?(["'])([^"'\n]{{1,500}})\1\s*[,)]""", "".join(arguments))
    return found[2] if found else ""


def _task(task: Settings) -> Task:
    steps = [step for part in (task, *task.fields.values()) for step in part.items]
    texts = [part.text for step in steps for part in (step, *step.fields.values())]
    return Task("\n".join([*texts, " ".join(texts)]), texts)
