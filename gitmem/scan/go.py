"""Scan a Go module or workspace: go.mod, go.work and the main packages."""

import re
import shlex
from collections.abc import Iterator

from gitmem.scan.facts import Command, Package
from gitmem.scan.project_files import ProjectFiles

MANIFESTS = ("go.mod", "go.work")


def package(files: ProjectFiles, folder: str) -> Package:
    text = files.text(f"{folder}go.mod")
    name, version = ("".join(_arguments(text, word)[:1]) for word in ("module", "go"))
    places = [one for one in files.folders_with("main.go") if one.startswith(folder)]
    return Package(
        folder,
        name,
        needs=_arguments(text, "require"),
        programs=[
            f"./{place}".rstrip("/")
            for place in places
            if re.fullmatch(r"(?:cmd/[^/]+/)?", place.removeprefix(folder))
            if re.match(
                r"(?s)(?!.*//go:build ).*?^package main\b", files.text(f"{place}main.go"), re.M
            )
        ],
        members=_arguments(files.text(f"{folder}go.work"), "use"),
        technologies=[f"Go {version}".strip()] if name else [],
    )


def commands(files: ProjectFiles, project: Package) -> Iterator[Command]:
    # `./...` stops at the next module, so each module of a workspace is named.
    modules = [f"./{one.removeprefix('./')}".removesuffix("/.") for one in project.members]
    folder, packages = project.folder, shlex.join(f"{one}/..." for one in modules or ["."])
    source = files.first(folder, *MANIFESTS)
    if project.name or modules:
        yield Command(f"go build {packages}", source, folder, "Build")
        yield Command(f"go test {packages}", source, folder, "Test")
    if files.first(folder, ".golangci.*") and not modules:
        yield Command("golangci-lint run", source, folder, "Check")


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
