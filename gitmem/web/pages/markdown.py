"""Markdown as HTML in which a repository's text can do nothing but be read."""

import re
from collections.abc import Callable, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

from gitmem.wiki.page_text import CITATION, WIKILINK

# Given "learning" or "page" and its name: the address and the text of a link, if there is one.
Resolver = Callable[[str, str], tuple[str, str] | None]
_LEAVES = re.compile(r"(?i)https?://|mailto:")
_SCHEME = re.compile(r"(?i)[a-z][a-z0-9+-]*:")


def to_html(text: str, resolve: Resolver, *, inline: bool = False) -> Markup:
    render = _PARSER.renderInline if inline else _PARSER.render
    return Markup(render(text, {"resolve": resolve}))


def to_plain(text: str) -> str:
    """Without its citations and its marks."""
    tokens = _PARSER.parseInline(CITATION.sub("", text), {"resolve": lambda *_: None})
    words = (part.content or " " * (part.type == "softbreak") for part in tokens[0].children or ())
    return " ".join("".join(words).split())


def _own_links(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "[" or state.linkLevel:
        return False
    cited = CITATION.match(state.src, state.pos, state.posMax)
    if not (found := cited or WIKILINK.match(state.src, state.pos, state.posMax)):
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


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        # The content security policy would refuse a table's alignment.
        token.attrs.pop("style", None)
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        _keep_links_that_leave(token.children or ())


def _keep_links_that_leave(parts: Sequence[Token]) -> None:
    """A relative one could ask this server for something, so only its text is shown."""
    tag = "a"
    for part in parts:
        if part.type == "link_open":
            target = str(part.attrs["href"])
            tag = "a" if _LEAVES.match(target) else "span"
            outward = part.attrs | {"rel": "noopener noreferrer nofollow"}
            part.attrs = outward if tag == "a" else {"title": target}
        if part.type in ("link_open", "link_close"):
            part.tag = tag


def _make_parser(disabled: Sequence[str]) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.validateLink = lambda url: bool(_LEAVES.match(url) or not _SCHEME.match(url))  # type: ignore[method-assign]
    parser.inline.ruler.before("link", "own_links", _own_links)
    parser.core.ruler.push("fit_the_page", _fit_the_page)
    return parser.disable(disabled)


# An image would tell its host who reads the page.
_PARSER = _make_parser(["image"])
