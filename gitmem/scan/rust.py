"""Scan Rust projects: Cargo.toml, and the settings of rustfmt and Clippy."""

import shlex

from gitmem.scan.deploy_commands import is_deploy_name
from gitmem.scan.facts import Command, Facts, Package, code, describe, listing, value
from gitmem.scan.project_files import ProjectFiles, Settings, matches_glob, parent_of

_LIBRARIES = (
    *("Tokio", "Axum", "actix-web", "Rocket", "tonic", "Serde", "clap", "Diesel", "SQLx"),
    *("Bevy", "Tauri", "PyO3", "wasm-bindgen"),
)
_CLIPPY_RULES = ("msrv", "cognitive-complexity-threshold", "too-many-lines-threshold")
_RUSTFMT_RULES = ("max_width", "hard_tabs", "tab_spaces", "imports_granularity", "group_imports")


def read_rust(files: ProjectFiles, facts: Facts) -> None:
    for folder in files.folders_with("Cargo.toml"):
        source = f"{folder}Cargo.toml"
        manifest = files.settings(source)
        package, workspace = manifest["package"], manifest["workspace"]
        if not (package or workspace):
            continue
        version = package["rust-version"].text or workspace["package"]["rust-version"].text
        facts.add_language("Rust", version)
        dependencies = {*manifest["dependencies"].fields, *workspace["dependencies"].fields}
        facts.add_libraries(_LIBRARIES, dependencies)
        facts.add_workspace(source, workspace["members"].texts)
        if name := package["name"].text:
            facts.packages.append(Package(folder, name, package["description"].text))
        commands = _read_linters(files, facts, folder, manifest)
        root = _workspace_of(files, folder)
        if root is None:
            scope = " --workspace" if workspace else ""
            commands = {f"cargo test{scope}": "Test", f"cargo build{scope}": "Build"} | commands
        facts.commands += (Command(text, source, folder, why) for text, why in commands.items())
        _read_targets(files, facts, folder, manifest, root)


def _workspace_of(files: ProjectFiles, folder: str) -> str | None:
    above = folder
    while above:
        above = parent_of(above)
        members = files.settings(f"{above}Cargo.toml")["workspace"]["members"].texts
        own = folder.removeprefix(above).rstrip("/")
        if any(matches_glob(own, member.removeprefix("./").rstrip("/")) for member in members):
            return above
    return None


def _read_targets(
    files: ProjectFiles, facts: Facts, folder: str, manifest: Settings, root: str | None
) -> None:
    package = manifest["package"]["name"].text
    if not package:
        return
    programs = {f"{folder}src/main.rs": package}
    for path in files.matching(f"{folder}src/bin/", "*.rs"):
        programs[path] = path.rpartition("/")[2].removesuffix(".rs")
    for target in manifest["bin"].items:
        if target["name"].text and target["path"].text:
            programs[folder + target["path"].text.removeprefix("./")] = target["name"].text
        elif target["name"].text and target["name"].text not in programs.values():
            programs.pop(f"{folder}src/main.rs", None)
    programs = {path: name for path, name in programs.items() if path in files}
    for path, name in programs.items():
        facts.entry_points.append(f"{code(name)}: {code(path)}")
        command = "cargo run" if root is None else f"cargo run -p {shlex.quote(package)}"
        if len(programs) > 1:
            command += f" --bin {shlex.quote(name)}"
        where = folder if root is None else root
        if not is_deploy_name(name):
            facts.commands.append(Command(command, f"{where}Cargo.toml", where, "Run"))
    if root is None and (library := f"{folder}src/lib.rs") in files:
        facts.entry_points.append(f"{code(library)} (library)")


def _read_linters(
    files: ProjectFiles, facts: Facts, folder: str, manifest: Settings
) -> dict[str, str]:
    """Record the lint settings, and return the commands that they imply, with purposes."""
    commands, source = {}, f"{folder}Cargo.toml"
    workspace = manifest["workspace"]
    lints = workspace["lints"] or manifest["lints"]
    if edition := describe(workspace["package"] or manifest["package"], "edition"):
        facts.add_convention("Rust", source, *edition)
    for tool, title in (("rust", "rustc lints"), ("clippy", "Clippy lints")):
        levels = {name: (s["level"] or s).text for name, s in lints[tool].fields.items()}
        rules = []
        for level in ("forbid", "deny", "warn"):
            if names := [name for name in levels if levels[name] == level]:
                rules.append(f"{level} {listing(names, show=value)}")
        if rules:
            facts.add_convention(title, source, *rules)
    path = files.first(folder, "clippy.toml", ".clippy.toml")
    if clippy := files.settings(path):
        facts.add_convention("Clippy", path, *describe(clippy, *_CLIPPY_RULES))
    if clippy or lints["clippy"]:
        commands["cargo clippy --workspace" if workspace else "cargo clippy"] = "Lint"
    path = files.first(folder, "rustfmt.toml", ".rustfmt.toml")
    if rustfmt := files.settings(path):
        facts.add_convention("rustfmt", path, *describe(rustfmt, *_RUSTFMT_RULES))
        commands["cargo fmt --all --check"] = "Lint"
    return commands
