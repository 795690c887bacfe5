"""`Memory.wiki`: read, search, edit and sync the pages that are written from learnings."""

from __future__ import annotations

import os
from collections.abc import Collection

import gitmem
from gitmem.api.operation import Operations, split_names
from gitmem.model.errors import GitmemError


class Wiki(Operations):
    """A repository's wiki, from `Memory.wiki`. A page's `name` is its slug or title."""

    def __init__(self) -> None:
        raise TypeError("Use Memory.open(path).wiki.")

    def pages(
        self, *, slugs: Collection[str] | None = None, source: str | None = None
    ) -> list[gitmem.WikiPage]:
        """List pages in slug order: all, those in `slugs`, or those that cite the id `source`."""
        from gitmem.wiki.pages import select_pages

        slugs = split_names(slugs) if isinstance(slugs, str) else slugs
        return self._run("wiki.pages", "read", select_pages, slugs, source)

    def page(self, name: str) -> gitmem.WikiPage:
        from gitmem.wiki.pages import find_page

        return self._run("wiki.page", "read", find_page, name)

    def sources(self, name: str) -> list[gitmem.Hit]:
        """Return a page's source learnings, in the page's order."""
        from gitmem.learnings.find import hits_with_ids
        from gitmem.wiki.pages import find_page

        with self._operation("wiki.sources", "read") as store:
            ids = find_page(store, name).sources
            hits = hits_with_ids(store, ids, status="all")
            return sorted(hits, key=lambda hit: ids.index(hit.entry.id))

    def search(self, query: str) -> list[gitmem.WikiPage]:
        """Search pages, best first."""
        from gitmem.search.filters import text_beside_learnings

        with self._operation("wiki.search", "read") as store:
            text = text_beside_learnings(query, is_for_wiki=True)
            if not (text and os.path.isdir(store.repo.root / store.config.wiki_folder)):
                return []
            from gitmem.wiki.search import search_pages

            try:
                return search_pages(store, text)
            except GitmemError as error:
                # Every recall searches the wiki, and must not fail because of it.
                if error.code != "symlink":
                    raise
                store.reporter.notice(f"Skipped the wiki: {error}.")
                return []

    def emerging(self) -> list[gitmem.Theme]:
        """List the themes that have no page yet, best first."""
        from gitmem.wiki.emerging import emerging_themes

        return self._run("wiki.emerging", "read", emerging_themes)

    def broken(self) -> list[gitmem.BrokenPage]:
        """List the pages that cannot be read, as with conflict markers."""
        from gitmem.wiki.pages import broken_pages

        return self._run("wiki.broken", "read", broken_pages)

    def sync(self, *, dry_run: bool = False, writer: bool = True) -> gitmem.Synthesis:
        """Update all pages, and create pages for new source material, in one commit.

        If git's config names a `writer`, it words them in a second one. A token never asks it.
        """
        from gitmem.wiki.synthesis import synthesize

        with self._operation("wiki.sync", "read_all" if dry_run else "write_all") as store:
            return synthesize(store, dry_run=dry_run, use_writer=writer and not store.rights.token)

    def synthesize(self, name: str, *, writer: bool = True) -> gitmem.Synthesis:
        """Update one page, or create the page of an emerging theme."""
        from gitmem.wiki.emerging import emerging_themes, theme_of_page
        from gitmem.wiki.index import link_key
        from gitmem.wiki.pages import find_page
        from gitmem.wiki.synthesis import synthesize

        with self._operation("wiki.synthesize", "write_all") as store:
            try:
                slug = find_page(store, name).slug
            except GitmemError as error:
                if error.code != "not_found":
                    raise
                error.hint += " `gitmem wiki emerging` shows the themes that have none."
                slug, missing = None, error
            themes = [] if name == slug else emerging_themes(store)
            named = [theme for theme in themes if theme.slug == name]
            named += [theme for theme in themes if link_key(theme.title) == link_key(name)]
            writer = writer and not store.rights.token
            if named:
                return synthesize(store, theme=named[0], use_writer=writer)
            if slug is None:
                raise missing
            return synthesize(
                store, only_slug=slug, theme=theme_of_page(store, slug), use_writer=writer
            )

    def promote(self, id: str, *, undo: bool = False) -> gitmem.WriteResult:
        """Make a learning source material whatever its score."""
        from gitmem.learnings.learn import Destination
        from gitmem.learnings.recall import holder_of
        from gitmem.learnings.update import update

        with self._operation("wiki.promote", "write") as store:
            tier = holder_of(store, id).tier
            if tier != "project":
                message = f"{id} is in the {tier} tier"
                hint = "The wiki uses only project learnings. Update its scope to project first."
                raise GitmemError("wrong_tier", message, hint, field="id", value=id)
            changes = {"wiki": None if undo else "source"}
            return update(store, id, changes, Destination(), allow_secret=False)

    def edit(
        self,
        name: str,
        *,
        title: str | None = None,
        topic: str | None = None,
        tldr: str | None = None,
        body: str | None = None,
        expect: str | None = None,
        must_cite: bool = False,
    ) -> gitmem.PageResult:
        """Replace parts of a page. With `expect`, fail unless that is still its version.

        `must_cite` is for an agent's text: it checks the citations.
        """
        from gitmem.wiki.edit import edit_page

        given = {"title": title, "topic": topic, "tldr": tldr, "body": body}
        changes = {part: text for part, text in given.items() if text is not None}
        with self._operation("wiki.edit", "write") as store:
            return edit_page(store, name, changes, expect=expect, must_cite=must_cite)

    def review(self, name: str, *, expect: str | None = None) -> gitmem.PageResult:
        """Mark a page as reviewed, until its text or a source changes."""
        from gitmem.wiki.edit import review_page

        return self._run("wiki.review", "write", review_page, name, expect)
