"""Describe the top-level folders, and the languages of their files."""

from collections import Counter, defaultdict

from gitmem.scan.escape import code, listing
from gitmem.scan.facts import Facts
from gitmem.scan.project_files import INSTALLED, VENDORED, ProjectFiles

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
_LISTED_SUBFOLDERS = 12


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
            line += f": {listing(sorted(subfolders[name]), _LISTED_SUBFOLDERS)}"
        facts.folders.append(line)


def _notable(counts: Counter[str]) -> list[str]:
    least = counts.total() * _NOTABLE_SHARE
    return sorted(kind for kind, number in counts.items() if kind and number >= least)
