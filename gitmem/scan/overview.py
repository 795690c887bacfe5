"""Scan the project as a whole: its name, purpose, top-level folders and languages.

That includes the tools that belong to no language: EditorConfig, pre-commit and commitlint.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from gitmem.formats.markdown import FRONT_MATTER
from gitmem.model.text import one_line
from gitmem.scan.facts import Command, Facts, code, describe, listing, value
from gitmem.scan.node import find_config
from gitmem.scan.project_files import INSTALLED, VENDORED, ProjectFiles

_READMES = tuple(
    f"[Rr][Ee][Aa][Dd][Mm][Ee]{end}" for end in (".md", ".markdown", ".rst", ".txt", "")
)
_MAX_OPENING = 240
_STOP = re.compile(r"(?<=[\w)`]{2})[.!?](?=\s+(\w))|[。！？]")
_NOT_PROSE = re.compile(r"<!--.*?(?:-->|\Z)|^(```|~~~).*?(?:^\1|\Z)", re.DOTALL | re.MULTILINE)
_UNDERLINED = re.compile(r"^(?:[=*#~-]{3,}\n)?(\S.*)\n([=*#~-])\2{2,} *$", re.MULTILINE)
_HTML_HEADING = re.compile(r"<h([1-6])\b[^<>]*>(.{0,600}?)</h\1>", re.DOTALL)
_TARGET = r"(?:\([^()]*\)|\[[^\[\]\n]*\])"
_LINK = re.compile(rf"\[[^\[\]]*\]{_TARGET}|<a\b(?:(?!<a\b).)*?</a>")
_MARKUP = (
    (r"(?m)^> ?", ""),
    (rf"!\[[^\[\]]*\]{_TARGET}", ""),
    (rf"\[([^\[\]]*)\]{_TARGET}", r"\1"),
    (r"``([^`]+)``", r"`\1`"),
    (r"`([^`<]+?)(?:\s<[^<>]+>)?`_+(?!\w)", r"\1"),
    (r"(`[^`]*`)|</?[A-Za-z][^<>]*>|\*\*|&nbsp;", r"\1"),
)
_NO_PARAGRAPH = re.compile(
    r"[-*+] |\d+\. |[|:$]|\.\. |\[[^\]]*\]:|\[!|(?:note|warning|for more|see)\b|http", re.I
)
_OTHER_SECTION = re.compile(
    r"(?i)install|usage|licen[cs]e|contribut|start|build|setup|develop|test"
)
_LANGUAGES = {
    "Python": "py",
    "JavaScript": "js jsx mjs cjs",
    "TypeScript": "ts tsx mts cts",
    "Rust": "rs",
    "Go": "go",
    "C": "c",
    "C++": "cc cpp cxx",
    "C#": "cs",
    "Java": "java",
    "Kotlin": "kt",
    "Swift": "swift",
    "Ruby": "rb",
    "PHP": "php",
    "Vue": "vue",
    "Svelte": "svelte",
    "Shell": "sh bash",
    "SQL": "sql",
    "Terraform": "tf",
}
_OTHER_KINDS = {
    "Markdown": "md mdx",
    "reStructuredText": "rst",
    "JSON": "json",
    "YAML": "yml yaml",
    "HTML": "html",
    "CSS": "css scss",
}
_KINDS = {end: kind for kind, ends in (_LANGUAGES | _OTHER_KINDS).items() for end in ends.split()}
# A stray file must not change the notes.
_NOTABLE_SHARE = 0.25

_EDITOR_RULES = (
    *("indent_style", "indent_size", "max_line_length", "end_of_line", "insert_final_newline"),
)
_COMMIT_PRESET = "@commitlint/config-conventional"


def read_overview(files: ProjectFiles, facts: Facts) -> None:
    """Take the name and description from the root's manifest, or else from the README."""
    at_root = [package for package in facts.packages if not package.folder]
    best = max(at_root, key=lambda package: bool(package.description), default=None)
    if best:
        facts.name, facts.overview = best.name, best.description
    if not (facts.name and facts.overview):
        title, paragraph = _read_readme(files.text(files.first("", *_READMES))[:16_000])
        facts.name, facts.overview = facts.name or title, facts.overview or paragraph
    facts.overview = _opening(facts.overview.strip())


def _opening(text: str) -> str:
    stops = (stop for stop in _STOP.finditer(text) if not stop[1] or stop[1].isupper())
    ends = [stop.end() for stop in stops] + [len(text), len(text)]
    return text[: ends[1] if ends[1] <= _MAX_OPENING else ends[0]]


def _read_readme(text: str) -> tuple[str, str]:
    title = None
    for block in _blocks(text):
        if heading := re.match(r"#{1,6} (.*)", block):
            if title is None and block.startswith("# "):
                title = re.split(r": | (?:--?|[–—]) ", heading[1].strip(" #"))[0]
            elif _OTHER_SECTION.search(heading[1]):
                break
        elif not _NO_PARAGRAPH.match(block) and _reads_as_prose(block):
            return title or "", block
    return title or "", ""


def _blocks(text: str) -> Iterator[str]:
    """Yield headings and paragraphs, each as one line without links, images and tags."""
    text = _NOT_PROSE.sub("\n", FRONT_MATTER.sub("", text))
    text = _UNDERLINED.sub(lambda found: f"{'#' if found[2] == '=' else '##'} {found[1]}", text)
    text = _HTML_HEADING.sub(lambda h: f"\n{'#' * int(h[1])} {one_line(h[2])}\n", text)
    for block in re.split(r"\n[ \t]*\n", re.sub(r"(?m)^#{1,6} .*", r"\n\g<0>\n", text)):
        is_code = block.lstrip("\n").startswith(("    ", "\t")) and "<" not in block
        is_links = not re.search(r"\w", _LINK.sub("", block))
        if not (is_code or is_links):
            plain = block
            for pattern, replacement in _MARKUP:
                plain = re.sub(pattern, replacement, plain)
            yield one_line(plain)


def _reads_as_prose(block: str) -> bool:
    # Chinese and Japanese have no spaces to count.
    return len(re.findall(r"\w+", block)) >= 3 or len(re.findall(r"[\u3040-\u9fff]", block)) >= 6


def read_folders(files: ProjectFiles, facts: Facts) -> None:
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    subfolders: dict[str, set[str]] = defaultdict(set)
    languages: Counter[str] = Counter()
    for path in files.paths:
        steps = path.split("/")[:-1]
        if path.startswith(".") or not INSTALLED.isdisjoint(steps):
            continue
        kind = _KINDS.get(path.rpartition(".")[2], "") if "." in path else ""
        if kind in _LANGUAGES and VENDORED.isdisjoint(steps):
            languages[kind] += 1
        if steps:
            kinds[steps[0]][kind] += 1
            subfolders[steps[0]].update(f"{step}/" for step in steps[1:2] if step[0] != ".")
    for language in _notable(languages):
        if language != "JavaScript" or "TypeScript" not in facts.languages:
            facts.add_language(language)
    # Folders with code come first, as the list may be cut.
    for name in sorted(kinds, key=lambda name: (_LANGUAGES.keys().isdisjoint(kinds[name]), name)):
        line = code(f"{name}/")
        if notable := _notable(kinds[name]):
            line += f" ({', '.join(notable)})"
        if subfolders[name] and name not in VENDORED:
            line += f": {listing(sorted(subfolders[name]), most=12)}"
        facts.folders.append(line)


def _notable(counts: Counter[str]) -> list[str]:
    least = counts.total() * _NOTABLE_SHARE
    return sorted(kind for kind, number in counts.items() if kind and number >= least)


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
