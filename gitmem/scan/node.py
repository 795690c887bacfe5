"""Scan Node projects: package.json, the lock file, and TypeScript's and linters' settings."""

import shlex

from gitmem.scan.deploy_commands import Task, exclude_deploys
from gitmem.scan.facts import Command, Facts, Package, code, describe, listing, task_purpose, value
from gitmem.scan.project_files import ProjectFiles, Settings, matches_glob, parent_of

_MANAGERS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_LIBRARIES = (
    *("React", "Next", "Vue", "Nuxt", "Svelte", "Astro", "Express", "Fastify", "Koa", "Hono"),
    *("Electron", "Prisma", "TailwindCSS", "Vite", "webpack", "Jest", "Vitest", "Mocha", "Cypress"),
)
_SCOPED_LIBRARIES = {
    "@angular/core": "Angular",
    "@nestjs/core": "NestJS",
    "@playwright/test": "Playwright",
}
# The package manager runs these by itself.
_LIFECYCLE = ("prepare", "prepack", "postpack", "install", "version", "dependencies")
_PRETTIER_RULES = ("printWidth", "tabWidth", "useTabs", "semi", "singleQuote", "trailingComma")
_TYPESCRIPT_RULES = ("strict", "noUncheckedIndexedAccess", "noImplicitAny", "target", "module")


def read_node(files: ProjectFiles, facts: Facts) -> None:
    # From the bottom up, as a workspace's root calls the scripts of its packages.
    folders = files.folders_with("package.json")
    excluded = {folder: _excluded_scripts(files, facts, folder) for folder in reversed(folders)}
    for folder in folders:
        if manifest := files.settings(f"{folder}package.json"):
            _read_package(files, facts, folder, manifest)
            _read_scripts(files, facts, folder, excluded[folder])
            _read_linters(files, facts, folder, manifest)


def _read_package(files: ProjectFiles, facts: Facts, folder: str, manifest: Settings) -> None:
    source = f"{folder}package.json"
    if name := manifest["name"].text:
        facts.packages.append(Package(folder, name, manifest["description"].text))
    dependencies = {*manifest["dependencies"].fields, *manifest["devDependencies"].fields}
    if "typescript" in dependencies or f"{folder}tsconfig.json" in files:
        facts.add_language("TypeScript")
    if _manager(files, folder) != "bun":
        facts.add_language("Node.js", manifest["engines"]["node"].text)
    facts.add_libraries(_LIBRARIES, dependencies)
    facts.tools += (name for key, name in _SCOPED_LIBRARIES.items() if key in dependencies)
    members = manifest["workspaces"]["packages"] or manifest["workspaces"]
    facts.add_workspace(source, members.texts)
    pnpm_workspace = f"{folder}pnpm-workspace.yaml"
    facts.add_workspace(pnpm_workspace, files.settings(pnpm_workspace)["packages"].texts)
    for program, file in (manifest["bin"].fields or {name: manifest["bin"]}).items():
        if program and file.text:
            path = folder + file.text.removeprefix("./")
            facts.entry_points.append(f"{code(program)}: {code(path)}")
    if main := manifest["main"].text:
        facts.entry_points.append(f"{code(folder + main.removeprefix('./'))} (main)")


def _manager(files: ProjectFiles, folder: str) -> str:
    named = files.settings(f"{folder}package.json")["packageManager"].text.partition("@")[0]
    if named in _MANAGERS.values():
        return named
    if lock := files.first(folder, *_MANAGERS):
        return _MANAGERS[lock.removeprefix(folder)]
    if f"{folder}pnpm-workspace.yaml" in files:
        return "pnpm"
    return _manager(files, parent_of(folder)) if folder else ""


def _scripts(files: ProjectFiles, folder: str) -> dict[str, str]:
    scripts = files.settings(f"{folder}package.json")["scripts"].fields
    return {name: script.text for name, script in scripts.items() if script.text}


def _excluded_scripts(files: ProjectFiles, facts: Facts, folder: str) -> set[str]:
    scripts, tasks = _scripts(files, folder), {}
    for name, script in scripts.items():
        # npm-run-all and concurrently take patterns such as build:*.
        patterns = [w.strip("'\"").removeprefix("npm:") for w in script.split() if ":*" in w][:5]
        called = [other for other in scripts if any(matches_glob(other, p) for p in patterns)]
        tasks[name] = Task(script, [f"pre{name}", f"post{name}", *called])
    return exclude_deploys(files, facts, folder, tasks)


def _read_scripts(files: ProjectFiles, facts: Facts, folder: str, excluded: set[str]) -> None:
    source, scripts = f"{folder}package.json", _scripts(files, folder)
    if manager := _manager(files, folder):
        facts.tools.append(manager)
        if not folder or files.first(folder, *_MANAGERS):
            facts.commands.append(Command(f"{manager} install", source, folder, "Install"))
    hooks = {f"{when}{name}" for when in ("pre", "post") for name in (*scripts, *_LIFECYCLE)}
    left_out = {*excluded, *hooks, *_LIFECYCLE}
    for name, script in scripts.items():
        if name in left_out or name[:1] in "-/" or "no test specified" in script:
            continue
        # `bun test` is Bun's own runner, not the script.
        verb = "" if name in ("test", "start") and manager != "bun" else "run "
        command = f"{manager or 'npm'} {verb}{shlex.quote(name)}"
        remark = code(script) if len(script) <= 50 else ""
        facts.commands.append(Command(command, source, folder, task_purpose(name), remark))


def _read_linters(files: ProjectFiles, facts: Facts, folder: str, manifest: Settings) -> None:
    source = f"{folder}tsconfig.json"
    if typescript := files.settings(source):
        rules = describe(typescript["compilerOptions"], *_TYPESCRIPT_RULES)
        facts.add_convention("TypeScript", source, *rules, *describe(typescript, "extends"))
    source, eslint = find_config(files, folder, "eslint", manifest["eslintConfig"])
    if source:
        levels = {name: "".join(rule.texts[:1]) for name, rule in eslint["rules"].fields.items()}
        errors = [name for name, level in levels.items() if level in ("error", "2")]
        enforced = f"errors {listing(errors, show=value)}" if errors else ""
        facts.add_convention("ESLint", source, *describe(eslint, "extends"), enforced)
    source, prettier = find_config(files, folder, "prettier", manifest["prettier"])
    if source:
        facts.add_convention("Prettier", source, *describe(prettier, *_PRETTIER_RULES))
    source = files.first(folder, "biome.json", "biome.jsonc")
    if biome := files.settings(source):
        rules = describe(biome["formatter"], "indentStyle", "indentWidth", "lineWidth")
        rules += describe(biome["javascript"]["formatter"], "quoteStyle", "semicolons")
        facts.add_convention("Biome", source, *rules)


def find_config(
    files: ProjectFiles, folder: str, tool: str, in_manifest: Settings
) -> tuple[str, Settings]:
    """Return a tool's config file and its settings, which are empty if it is a script."""
    path = files.first(folder, f"{tool}.config.*", f".{tool}rc", f".{tool}rc.*")
    if not path:
        return f"{folder}package.json" if in_manifest else "", in_manifest
    if path.endswith(("js", "ts", ".json5")):
        return path, Settings()
    if path.endswith("rc"):
        is_json = files.text(path).lstrip().startswith(("{", "/"))
        return path, files.settings(path, "JSON" if is_json else "YAML")
    return path, files.settings(path)
