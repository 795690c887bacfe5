"""Tools with which an agent can give a wiki page a better text."""

from typing import Any

from gitmem.api import serialize
from gitmem.mcp import replies
from gitmem.mcp.tool import TEXT, Call, Reply, meaning, one_of, tool
from gitmem.wiki.page_text import TOPICS

_THEMES = 10


@tool("List the wiki's pages, and the themes that have no page yet.", "reads")
def trw_wiki_list(call: Call) -> Reply:
    names = ("slug", "title", "topic", "review")
    pages = [{name: getattr(page, name) for name in names} for page in call.memory.wiki.pages()]
    themes = [{"slug": t.slug, "title": t.title} for t in call.memory.wiki.emerging()[:_THEMES]]
    return Reply(replies.listed(pages, "pages") | {"emerging": replies.inert(themes)})


@tool("Read a page, with the full text of its source learnings.", "reads", "slug", slug=TEXT)
def trw_wiki_read(call: Call, slug: str) -> Reply:
    page = call.memory.wiki.page(slug)
    sources = [replies.whole(hit) for hit in call.memory.wiki.sources(slug)]
    data = replies.inert(serialize.page_json(page, full=True))
    return Reply(data | replies.listed(sources, "learnings"))


@tool(
    "Write or refresh a page from its learnings: for one emerging theme or page, or for all.",
    "changes",
    slug=TEXT,
)
def trw_wiki_sync(call: Call, slug: str = "") -> Reply:
    wiki = call.memory.wiki
    return Reply(serialize.synthesis_json(wiki.synthesize(slug) if slug else wiki.sync()))


@tool(
    "Replace a page's text with a better one. Say only what its sources say.",
    "changes",
    "slug body version",
    slug=TEXT,
    body=meaning(TEXT, "Markdown. End each statement with its source, as [L-…]. [[slug]] links."),
    tldr=TEXT,
    title=TEXT,
    topic=meaning(one_of([topic.lower() for topic in TOPICS]), "Only to change it"),
    version=meaning(TEXT, "From trw_wiki_read, so that no newer edit is lost"),
)
def trw_wiki_write(call: Call, slug: str, version: str, **parts: Any) -> Reply:
    result = call.memory.wiki.edit(slug, expect=version, must_cite=True, **parts)
    return Reply({"slug": slug, "version": result.page.version} | serialize.outcome_json(result))


TOOLS = (trw_wiki_list, trw_wiki_read, trw_wiki_sync, trw_wiki_write)
