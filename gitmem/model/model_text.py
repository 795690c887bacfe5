"""Making stored text safe for a model to read, while its code and its letters stay exact."""

import re

from gitmem.model.secrets import redact

# A code span or fenced block. At most ten backticks: each unclosed length costs a pass.
CODE = re.compile(r"(?<![`\\])(`{1,10})(?!`)(.+?)(?<!`)\1(?!`)", re.DOTALL)

# Persian, Indic scripts and emoji need these between their characters. Elsewhere they only hide.
_JOINERS = "\u200c\u200d"
_STRAY_JOINER = f"(?<![^\\x00-\\x7f{_JOINERS}])[{_JOINERS}]|[{_JOINERS}](?=[!-~])"
_TAG_START = re.compile(r"<(?:/\s*(?P<closed>[\w:.-]*)|system|\|)", re.IGNORECASE)
# No client wraps a hook's or a tool's text in one of these.
_HTML_ELEMENTS = frozenset(
    """a article aside b body button code div em footer form h1 h2 h3 h4 h5 h6 head header html i
    label li main nav ol option p pre script section select span strong style svg table tbody td
    template textarea th thead title tr ul""".split()  # noqa: SIM905
)
# What the names of clients' wrappers look like: system-reminder, hook_context, result.
_WRAPPER = re.compile(
    r"[-_:]|system|instruction|reminder|^(?:user|human|assistant|context|hook|tool|function|result"
    r"|output|response|message|prompt|document|attachment|content|file|error|stdout|stderr|skill"
    r"|memory|gitmem)s?$",
    re.IGNORECASE,
)


def sanitize_for_model(text: str) -> str:
    """Remove secrets and invisible characters, and escape tags that could close a wrapper."""
    return defuse_tags(redact(visible("\n".join(text.splitlines()))))


def visible(text: str) -> str:
    """Remove the characters that a reader cannot see, but for line feeds, tabs and joiners."""
    if text.replace("\n", "").isprintable():
        return text
    spaced = re.sub(r"[^\S\n\t]", " ", text)
    kept = "".join(c for c in spaced if c.isprintable() or c in f"\n\t{_JOINERS}")
    return re.sub(_STRAY_JOINER, "", kept)


def defuse_tags(text: str) -> str:
    """Put a backslash in each tag that a model could take for the end of a client's wrapper.

    HTML's elements are left alone. In code, so is every other tag that is not named like a wrapper.
    """
    if "<" not in text:
        return text

    def defuse(piece: str, *, is_code: bool) -> str:
        def replace(tag: re.Match[str]) -> str:
            name = tag["closed"]
            is_plain_code = is_code and name is not None and not _WRAPPER.search(name)
            return tag[0] if name in _HTML_ELEMENTS or is_plain_code else f"<\\{tag[0][1:]}"

        return _TAG_START.sub(replace, piece)

    return "".join(defuse(piece, is_code=is_code) for piece, is_code in split_code(text))


def split_code(text: str) -> list[tuple[str, bool]]:
    """Split Markdown into prose and code. Each piece comes with whether it is code."""
    pieces, position = [], 0
    for code in CODE.finditer(text):
        pieces += [(text[position : code.start()], False), (code[0], True)]
        position = code.end()
    return [*pieces, (text[position:], False)]


def on_one_line(text: str) -> str:
    """Join a text's lines and collapse its spaces, except those within a line of code."""
    return "".join(
        re.sub(r"\s+", " ", piece) if not is_code or "\n" in piece else piece
        for piece, is_code in split_code(text)
    ).strip()
