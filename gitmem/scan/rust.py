"""Scan a Rust package or workspace: Cargo.toml."""

from collections.abc import Iterator

from gitmem.scan.facts import Command, Package
from gitmem.scan.project_files import ProjectFiles

MANIFESTS = ("Cargo.toml",)


def package(files: ProjectFiles, folder: str) -> Package:
    manifest = files.settings(f"{folder}Cargo.toml")
    about, name = manifest["package"], manifest["package"]["name"].text
    version = about["rust-version"].text or manifest["workspace"]["package"]["rust-version"].text
    programs = [target["name"].text for target in manifest["bin"].items]
    return Package(
        folder,
        name,
        about["description"].text,
        needs=list(manifest["dependencies"].fields),
        programs=programs or ([name] if name and f"{folder}src/main.rs" in files else []),
        members=manifest["workspace"]["members"].texts,
        is_private=about["publish"].text == "false",
        technologies=[f"Rust {version}".strip()] if name or manifest["workspace"] else [],
    )


def commands(files: ProjectFiles, project: Package) -> Iterator[Command]:
    folder, scope = project.folder, " --workspace" if project.members else ""
    texts = {f"cargo build{scope}": "Build", f"cargo test{scope}": "Test"}
    texts |= {f"cargo clippy{scope}": "Check", "cargo fmt --all": "Format"}
    if len(project.programs) == 1 and not project.members:
        texts["cargo run"] = "Run"
    for text, purpose in texts.items() if project.technologies else ():
        yield Command(text, f"{folder}Cargo.toml", folder, purpose)
