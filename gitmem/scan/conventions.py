"""Describe the linters and formatters that the root's settings files set up."""

import re
from typing import NamedTuple

from gitmem.scan.facts import Facts, code, listing, shortened
from gitmem.scan.project_files import ProjectFiles, Settings


class _Tool(NamedTuple):
    """`sources` are files, each perhaps with `:` and a section. `rules` are dotted names in it."""

    sources: str
    rules: str = ""


_TOOLS = {
    "ruff": _Tool("ruff.toml .ruff.toml pyproject.toml:tool.ruff", "line-length lint.select"),
    "flake8": _Tool(".flake8:flake8 setup.cfg:flake8 tox.ini:flake8", "max-line-length"),
    "black": _Tool("pyproject.toml:tool.black", "line-length"),
    "mypy": _Tool("mypy.ini:mypy pyproject.toml:tool.mypy setup.cfg:mypy", "strict files"),
    "pyright": _Tool("pyrightconfig.json pyproject.toml:tool.pyright", "typeCheckingMode"),
    "TypeScript": _Tool("tsconfig.json:compilerOptions", "strict noUncheckedIndexedAccess"),
    "ESLint": _Tool("eslint.config.* .eslintrc* package.json:eslintConfig", "extends"),
    "oxlint": _Tool(".oxlintrc.*"),
    "Biome": _Tool("biome.json*", "formatter.indentStyle formatter.lineWidth"),
    "Prettier": _Tool(
        ".prettierrc* prettier.config.* package.json:prettier",
        "printWidth tabWidth useTabs semi singleQuote trailingComma",
    ),
    "rustfmt": _Tool("rustfmt.toml .rustfmt.toml", "max_width hard_tabs imports_granularity"),
    "Clippy": _Tool("clippy.toml .clippy.toml Cargo.toml:workspace.lints.clippy"),
    "golangci-lint": _Tool(".golangci.*", "linters.enable"),
    "pre-commit": _Tool(".pre-commit-config.yaml"),
    "commitlint": _Tool("commitlint.config.* .commitlintrc* package.json:commitlint", "extends"),
}


def read_conventions(files: ProjectFiles, facts: Facts) -> None:
    for name, tool in _TOOLS.items():
        for pattern, _, section in (source.partition(":") for source in tool.sources.split()):
            path = files.first("", pattern)
            is_script = path.endswith(("js", "ts", ".json5"))
            settings = Settings({}) if is_script else _at(files.settings(path), section)
            if settings:
                rules = filter(None, (_rule(settings, rule) for rule in tool.rules.split()))
                line = f"{name} ({code(path)}): {'; '.join(rules)}"
                facts.conventions.setdefault(name, line.removesuffix(": "))


def _at(settings: Settings, names: str) -> Settings:
    for name in filter(None, names.split(".")):
        settings = settings[name]
    return settings


def _rule(settings: Settings, name: str) -> str:
    words = re.findall(r"[^\s,]+", " ".join(_at(settings, name).texts))
    return f"{name.rpartition('.')[2]} {listing(words, 10, show=_value)}" if words else ""


def _value(text: str) -> str:
    return (
        shortened(text, 40) if re.fullmatch(r"[A-Za-z0-9][\w.-]*", text, re.A) else code(text, 60)
    )
