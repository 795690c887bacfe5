"""Scan the tools that belong to no language: EditorConfig, pre-commit and commitlint."""

from gitmem.scan.facts import Command, Facts, code, describe, listing, value
from gitmem.scan.node import find_config
from gitmem.scan.project_files import ProjectFiles

_EDITOR_RULES = (
    *("indent_style", "indent_size", "max_line_length", "end_of_line", "insert_final_newline"),
)
_COMMIT_PRESET = "@commitlint/config-conventional"


def read_shared_tools(files: ProjectFiles, facts: Facts) -> None:
    source = ".pre-commit-config.yaml"
    repos = files.settings(source)["repos"].items
    hooks = [hook["id"].text for repo in repos for hook in repo["hooks"].items if hook["id"].text]
    if hooks:
        facts.add_convention("pre-commit", source, f"hooks {listing(hooks, 10, show=value)}")
        facts.commands.append(Command("pre-commit run --all-files", source, purpose="Lint"))
    _read_commitlint(files, facts)
    for pattern, section in files.settings(".editorconfig").fields.items():
        if pattern.strip() and (rules := describe(section, *_EDITOR_RULES)):
            facts.add_convention(f"Files {code(pattern, 60)}", ".editorconfig", *rules)


def _read_commitlint(files: ProjectFiles, facts: Facts) -> None:
    in_manifest = files.settings("package.json")["commitlint"]
    source, settings = find_config(files, "", "commitlint", in_manifest)
    if not source:
        return
    rules = describe(settings, "extends")
    if not settings and _COMMIT_PRESET in files.text(source):
        rules.append(f"extends {code(_COMMIT_PRESET)}")
    for name in ("type-enum", "scope-enum", "header-max-length"):
        match settings["rules"][name].items:
            case [level, when, allowed] if level.text != "0" and when.text == "always":
                rules.append(f"{name} {listing(allowed.texts, 12, show=value)}")
    facts.add_convention("commitlint", source, *rules)
