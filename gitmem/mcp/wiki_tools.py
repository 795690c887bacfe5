"""The `wiki` toolset, with which an agent reads and rewrites pages."""

from typing import Any

from gitmem.api import serialize
from gitmem.mcp import replies
from gitmem.mcp.tool import TEXT, Call, Reply, described, one_of, tool
from gitmem.wiki.page_text import TOPICS

_THEMES = 10


@tool("reads")
def trw_wiki_list(call: Call) -> Reply:
    """List the wiki's pages, and the themes that have no page yet."""
    wiki = call.memory.wiki
    pages = [serialize.pick(page, "slug", "title", "topic", "review") for page in wiki.pages()]
    pages += [
        serialize.pick(page, "slug", "title") | {"review": "broken"} for page in wiki.broken()
    ]
    themes = [serialize.pick(theme, "slug", "title") for theme in wiki.emerging()[:_THEMES]]
    return Reply(replies.list_reply(pages, "pages") | {"emerging": replies.sanitize(themes)})


@tool("reads", slug=TEXT)
def trw_wiki_read(call: Call, slug: str) -> Reply:
    """Read a page, with the full text of its source learnings."""
    page = call.memory.wiki.page(slug)
    sources = [replies.full_hit(hit) for hit in call.memory.wiki.sources(slug)]
    data = replies.sanitize(serialize.page_json(page, full=True))
    return Reply(data | replies.list_reply(sources, "learnings"))


@tool("changes", slug=TEXT)
def trw_wiki_sync(call: Call, slug: str = "") -> Reply:
    """Write or refresh a page from its learnings: for one emerging theme or page, or for all."""
    wiki = call.memory.wiki
    # The agent is a writer itself, and its call must not wait for another.
    result = wiki.synthesize(slug, writer=False) if slug else wiki.sync(writer=False)
    return Reply(serialize.synthesis_json(result))


@tool(
    "changes",
    slug=TEXT,
    body=described(TEXT, "Markdown. End each statement with its source, as [L-…]. [[slug]] links."),
    tldr=TEXT,
    title=TEXT,
    topic=described(one_of([topic.lower() for topic in TOPICS]), "Only to change it"),
    version=described(TEXT, "From trw_wiki_read, so that no newer edit is lost"),
)
def trw_wiki_write(call: Call, slug: str, body: str, version: str, **parts: Any) -> Reply:
    """Replace a page's text with a better one. Say only what its sources say."""
    result = call.memory.wiki.edit(slug, body=body, expect=version, must_cite=True, **parts)
    return Reply({"slug": slug, "version": result.page.version} | serialize.outcome_json(result))


TOOLS = (trw_wiki_list, trw_wiki_read, trw_wiki_sync, trw_wiki_write)
