"""The wiki's part of the public API."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from gitmem.api.operation import split_names
from gitmem.model.errors import GitmemError

if TYPE_CHECKING:
    from gitmem.api.access import Need
    from gitmem.learnings.results import Hit, WriteResult
    from gitmem.store.store import Store
    from gitmem.wiki.edit import PageResult
    from gitmem.wiki.emerging import Theme
    from gitmem.wiki.pages import WikiPage
    from gitmem.wiki.synthesis import Synthesis


class Wiki:
    """A repository's concept pages. Get it from `Memory.wiki`. A page is named by slug or title."""

    _operation: Callable[[str, Need], AbstractContextManager[Store]]

    def __init__(self) -> None:
        raise TypeError("Use Memory.open(path).wiki.")

    def pages(
        self, *, slugs: Collection[str] | None = None, source: str | None = None
    ) -> list[WikiPage]:
        """All of them, by slug; or only those with these `slugs`, or with this id as a `source`."""
        from gitmem.wiki.pages import select_pages

        with self._operation("wiki.pages", "read") as store:
            return select_pages(
                store, split_names(slugs) if isinstance(slugs, str) else slugs, source
            )

    def page(self, name: str) -> WikiPage:
        """One of them."""
        from gitmem.wiki.pages import find_page

        with self._operation("wiki.page", "read") as store:
            return find_page(store, name)

    def sources(self, name: str) -> list[Hit]:
        """A page's source learnings, in its order."""
        from gitmem.learnings.find import hits_with_ids
        from gitmem.wiki.pages import find_page

        with self._operation("wiki.sources", "read") as store:
            ids = find_page(store, name).sources
            hits = hits_with_ids(store, ids, status="all")
            return sorted(hits, key=lambda hit: ids.index(hit.entry.id))

    def search(self, query: str) -> list[WikiPage]:
        """The pages that fit a query, best first."""
        from gitmem.search.filters import text_beside_learnings

        with self._operation("wiki.search", "read") as store:
            text = text_beside_learnings(query, is_for_wiki=True)
            if not (text and os.path.isdir(store.repo.root / store.config.wiki_folder)):
                return []
            from gitmem.wiki.search import search_pages

            try:
                return search_pages(store, text)
            except GitmemError as error:
                # Every recall comes here, and its learnings are not at fault.
                if error.code != "symlink":
                    raise
                store.reporter.notice(f"Skipped the wiki: {error}.")
                return []

    def emerging(self) -> list[Theme]:
        """The themes that have no page yet, best first."""
        from gitmem.wiki.emerging import emerging_themes

        with self._operation("wiki.emerging", "read") as store:
            return emerging_themes(store)

    def sync(self, *, dry_run: bool = False) -> Synthesis:
        """Bring all pages up to date, and give new source material its pages, as one commit."""
        from gitmem.wiki.synthesis import synthesize

        with self._operation("wiki.sync", "read_all" if dry_run else "write_all") as store:
            return synthesize(store, dry_run=dry_run)

    def synthesize(self, name: str) -> Synthesis:
        """Bring one page up to date, or give an emerging theme its page."""
        from gitmem.wiki.emerging import emerging_themes, theme_of_page
        from gitmem.wiki.links import link_key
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
            titled = (theme for theme in themes if link_key(theme.title) == link_key(name))
            if theme := next((t for t in themes if t.slug == name), None) or next(titled, None):
                return synthesize(store, theme=theme)
            if slug is None:
                raise missing
            return synthesize(store, only=slug, theme=theme_of_page(store, slug))

    def promote(self, id: str, *, undo: bool = False) -> WriteResult:
        """Make a learning source material whatever its score."""
        from gitmem.learnings.learn import Destination
        from gitmem.learnings.recall import holder_of
        from gitmem.learnings.update import update

        with self._operation("wiki.promote", "write") as store:
            if (tier := holder_of(store, id).tier) != "project":
                hint = "The wiki uses only project learnings. Update its scope to project first."
                raise GitmemError(
                    "wrong_tier", f"{id} is in the {tier} tier", hint, field="id", value=id
                )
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
    ) -> PageResult:
        """Replace parts of a page. With `expect`, only if that is still the page's version.

        `must_cite` is for an agent's text: its citations are checked, and it ends a review.
        """
        from gitmem.wiki.edit import edit_page

        given = {"title": title, "topic": topic, "tldr": tldr, "body": body}
        changes = {part: text for part, text in given.items() if text is not None}
        with self._operation("wiki.edit", "write") as store:
            return edit_page(store, name, changes, expect=expect, must_cite=must_cite)

    def review(self, name: str, *, expect: str | None = None) -> PageResult:
        """Mark a page as reviewed. It is flagged once its sources change."""
        from gitmem.wiki.edit import review_page

        with self._operation("wiki.review", "write") as store:
            return review_page(store, name, expect)
