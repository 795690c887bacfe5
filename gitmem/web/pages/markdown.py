"""Rendering untrusted Markdown as safe HTML, with citations and wiki links."""

import re
from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from gitmem.wiki.page_text import CITATION, WIKILINK

# Maps "learning" or "page", and a name, to the URL and text of its link.
Resolver = Callable[[str, str], tuple[str, str] | None]
_EXTERNAL = re.compile(r"(?i)https?://|mailto:")
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+-]*:")


def to_html(text: str, resolve: Resolver, *, inline: bool = False) -> Markup:
    render = _PARSER.renderInline if inline else _PARSER.render
    return Markup(render(text, {"resolve": resolve}))


def to_plain(text: str) -> str:
    """Strip citations and Markdown markup."""
    tokens = _PARSER.parseInline(CITATION.sub("", text), {"resolve": lambda *_: None})
    words = (" " if part.type == "softbreak" else part.content for part in tokens[0].children or ())
    return " ".join("".join(words).split())


def _own_links(state: StateInline, silent: bool) -> bool:
    """Parse a citation or a [[wiki link]], as a markdown-it inline rule."""
    if state.src[state.pos] != "[" or state.linkLevel:
        return False
    cited = CITATION.match(state.src, state.pos, state.posMax)
    found = cited or WIKILINK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        link = state.env["resolve"]("learning" if cited else "page", found[1])
        tag, kind = "a" if link else "span", "cite" if cited else "wikilink"
        opening = state.push("own_open", tag, 1)
        opening.attrs = {"class": kind, "href": link[0]} if link else {"class": f"{kind} missing"}
        if cited:
            opening.attrs["title"] = found[1]
        label = (not cited and found[2]) or (link[1] if link else found[1])
        state.push("text", "", 0).content = label
        state.push("own_close", tag, -1)
    state.pos = found.end()
    return True


def _adapt_tokens(state: StateCore) -> None:
    for token in state.tokens:
        # The content security policy would refuse a table's alignment.
        token.attrs.pop("style", None)
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        _disable_relative_links(token.children or ())


def _disable_relative_links(parts: Sequence[Token]) -> None:
    """Show a relative link as text, since it could send this server a request."""
    tag = "a"
    for part in parts:
        if part.type == "link_open":
            target = str(part.attrs["href"])
            tag = "a" if _EXTERNAL.match(target) else "span"
            outward = part.attrs | {"rel": "noopener noreferrer nofollow"}
            part.attrs = outward if tag == "a" else {"title": target}
        if part.type in ("link_open", "link_close"):
            part.tag = tag


# No images, since one would tell its host who reads the page.
_PARSER = MarkdownIt("commonmark", {"html": False}).disable("image")
_PARSER.enable(["table", "strikethrough"])
_PARSER.validateLink = lambda url: bool(_EXTERNAL.match(url) or not _SCHEME.match(url))  # type: ignore[method-assign]
_PARSER.inline.ruler.before("link", "own_links", _own_links)
_PARSER.core.ruler.push("adapt_tokens", _adapt_tokens)
