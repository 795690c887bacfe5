"""Scan the project as a whole: its name, purpose, languages and top-level folders."""

import re
from collections import Counter
from collections.abc import Iterator
from posixpath import splitext

from gitmem.formats.markdown import FRONT_MATTER
from gitmem.model.text import one_line
from gitmem.scan.facts import Facts
from gitmem.scan.project_files import VENDORED, ProjectFiles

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
    ".py": "Python",
    ".js": "JavaScript",
    ".ts": "TypeScript",
    ".tsx": "TypeScript",
    ".rs": "Rust",
    ".go": "Go",
    ".c": "C",
    ".cc": "C++",
    ".cpp": "C++",
    ".cs": "C#",
    ".java": "Java",
    ".kt": "Kotlin",
    ".swift": "Swift",
    ".rb": "Ruby",
    ".php": "PHP",
}
_FRAMEWORKS = (
    *("Django", "Flask", "FastAPI", "SQLAlchemy", "React", "Next", "Vue", "Svelte", "Express"),
    *("Electron", "Tokio", "Axum", "Tauri", "Gin", "Cobra"),
)
# A stray file must not change the notes.
_NOTABLE_SHARE = 0.25


def read_overview(files: ProjectFiles, facts: Facts) -> None:
    """Take the name and description from the root's manifest, or else from the README."""
    at_root = [package for package in facts.projects if not package.folder]
    best = max(at_root, key=lambda package: bool(package.description), default=None)
    title, paragraph = read_readme(files, "") if not (best and best.description) else ("", "")
    facts.name = best.name if best and best.description else title
    facts.overview = _opening((best and best.description) or paragraph)
    paths = (path.split("/") for path in files.paths if not path.startswith("."))
    code = [p for p in paths if splitext(p[-1])[1] in _LANGUAGES and VENDORED.isdisjoint(p)]
    facts.folders = sorted({f"{path[0]}/" for path in code if path[1:]})
    languages = Counter(_LANGUAGES[splitext(path[-1])[1]] for path in code)
    stated = [name for package in facts.projects for name in package.technologies]
    known = {name.partition(" ")[0] for name in stated}
    common = sorted(name for name in languages if languages[name] >= len(code) * _NOTABLE_SHARE)
    needs = {need.rpartition("/")[2] for one in at_root if not one.members for need in one.needs}
    frameworks = [name for name in _FRAMEWORKS if name.lower() in needs]
    facts.technologies = [*(name for name in common if name not in known), *stated, *frameworks]


def _opening(text: str) -> str:
    if text.endswith(":"):
        # It leads into a list, so its last clause goes.
        text = re.sub(r"[.,][^.,]*$", ".", text)
    stops = (stop for stop in _STOP.finditer(text) if not stop[1] or stop[1].isupper())
    ends = [stop.end() for stop in stops] + [len(text), len(text)]
    return text[: ends[1] if ends[1] <= _MAX_OPENING else ends[0]]


def read_readme(files: ProjectFiles, folder: str) -> tuple[str, str]:
    """Return the title of a folder's README, and its opening paragraph."""
    blocks = list(_blocks(files.text(files.first(folder, *_READMES), quiet=True)[:16_000]))
    headings = [block for block in blocks if block.startswith("#")]
    # What stands above the title is a banner.
    has_title = headings and headings[0].startswith("# ") and not _OTHER_SECTION.search(headings[0])
    title = None
    for block in blocks[blocks.index(headings[0]) if has_title else 0 :]:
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
