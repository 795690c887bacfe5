"""Scan Go projects: go.mod, go.work, main packages and golangci-lint's settings."""

import re
import shlex

from gitmem.scan.deploy_commands import is_deploy_name
from gitmem.scan.facts import Command, Facts, Package, code, describe
from gitmem.scan.project_files import ProjectFiles

_LIBRARIES = {
    "github.com/gin-gonic/gin": "Gin",
    "github.com/labstack/echo": "Echo",
    "github.com/go-chi/chi": "chi",
    "github.com/gofiber/fiber": "Fiber",
    "github.com/spf13/cobra": "Cobra",
    "github.com/jackc/pgx": "pgx",
    "github.com/stretchr/testify": "testify",
    "google.golang.org/grpc": "gRPC",
    "gorm.io/gorm": "GORM",
}


def read_go(files: ProjectFiles, facts: Facts) -> None:
    facts.add_workspace("go.work", _arguments(files.text("go.work"), "use"))
    for folder in files.folders_with("go.mod"):
        source = f"{folder}go.mod"
        text = files.text(source)
        module = _arguments(text, "module")
        if not module:
            if text:
                files.skip(source, "it names no module")
            continue
        facts.packages.append(Package(folder, module[0]))
        facts.add_language("Go", "".join(_arguments(text, "go")[:1]))
        required = {re.sub(r"/v\d+$", "", path) for path in _arguments(text, "require")}
        facts.tools += (name for path, name in _LIBRARIES.items() if path in required)
        facts.commands.append(Command("go test ./...", source, folder, "Test"))
        facts.commands.append(Command("go build ./...", source, folder, "Build"))
        _read_programs(files, facts, folder)
        _read_linter(files, facts, folder)


def _arguments(text: str, directive: str) -> list[str]:
    """Return the first argument of each use of a go.mod directive, except indirect ones."""
    found, block = [], ""
    for line in text.splitlines():
        words = line.partition("//")[0].replace("(", " ( ").split()
        if words[1:] == ["("] or words == [")"]:
            block = words[0] if words[1:] else ""
        elif words and "// indirect" not in line:
            words = [block, *words] if block else words
            found += [word.strip('"') for word in words[1:2] if words[0] == directive]
    return found


def _read_programs(files: ProjectFiles, facts: Facts, folder: str) -> None:
    depth = folder.count("/") + 2
    commands = [one for one in files.folders_under(f"{folder}cmd/") if one.count("/") <= depth]
    for place in [folder, *commands[:50]]:
        paths = files.matching(place, "main.go", "*.go")
        sources = [path for path in paths if not path.endswith("_test.go")]
        for path in sources[:5]:
            text = files.text(path, quiet=True)
            is_main = re.search(r"(?m)^package main\b", text) and "\nfunc main()" in text
            if is_main and not re.search(r"(?m)^//go:build (?:ignore|tools|mage)\b", text):
                facts.entry_points.append(code(path))
                package = f"./{place.removeprefix(folder)}".rstrip("/")
                if not is_deploy_name(package):
                    command = f"go run {shlex.quote(package)}"
                    facts.commands.append(Command(command, f"{folder}go.mod", folder, "Run"))
                break


def _read_linter(files: ProjectFiles, facts: Facts, folder: str) -> None:
    path = files.nearest(folder, *(f".golangci.{end}" for end in ("yml", "yaml", "toml", "json")))
    if settings := files.settings(path):
        linters = settings["linters"]
        rules = describe(linters, "default", "enable-all", "enable", "disable")
        per_linter = linters["settings"] or settings["linters-settings"]
        rules += describe(per_linter["lll"], "line-length")
        rules += (f"formatters: {rule}" for rule in describe(settings["formatters"], "enable"))
        facts.add_convention("golangci-lint", path, *rules)
        facts.commands.append(Command("golangci-lint run", path, folder, "Lint"))
