"""Having the writer turn a page's statements into a text, each sentence with its sources."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.index.catalog import read_entries
from gitmem.llm.writer import Question, Writer, object_of
from gitmem.model.dates import iso, now
from gitmem.model.entry import MemoryEntry, body_of, text_version
from gitmem.model.errors import GitmemError
from gitmem.model.model_text import split_code
from gitmem.model.text import count
from gitmem.store.store import Store
from gitmem.wiki.page_text import COVERED, TLDR, WRITTEN, PageText, passage_hash, span_hash
from gitmem.wiki.page_update import save_hashes, update_links
from gitmem.wiki.pages import sources_checksum, tie_review_to_text
from gitmem.wiki.statements import as_markdown, heading, paragraph

_LONGEST_SOURCE = 6000
_INSTRUCTIONS = """\
You are writing one page of a team's wiki from the learnings below. Write a `tldr` of one or two \
sentences that gives the page's main advice, and the body as `sections`, each with a short \
`heading` and its `statements`. A statement is one short paragraph, and `sources` are the ids of \
the learnings that say it.

Say only what the learnings say, and say each thing once. Where a learning shows a mistake and \
then its remedy, give the remedy. Where two disagree, say so. Put commands, paths and names in \
backticks, exactly as they are written. Use no other Markdown."""


def written_pages(
    store: Store, writer: Writer, paths: Sequence[str]
) -> dict[str, tuple[bytes, bytes]]:
    """Return the old and new content of the pages that the writer could write, by path.

    A page with a person's text is left out, and so is one that was written from these sources.
    """
    asked, left = [], 0
    for path in paths:
        data = store.read(path) or b""
        page = PageText(data)
        if sources := _sources_to_write_from(store, page):
            question = _question(page.title, list(sources.values()))
            if writer.spend_on(question):
                asked.append((path, data, page, sources, question))
            else:
                left += 1
    contents = {}
    for path, data, page, sources, question in store.reporter.track("Writing pages", asked):
        try:
            answer = writer.ask(question)
        except GitmemError as error:
            store.reporter.notice(f"Pages keep their plain statements, as {error}. {error.hint}")
            break
        if _rewrite(page, answer, sources):
            update_links(page, list(sources.values()), (), store.config.wiki_folder)
            contents[path] = data, page.to_bytes()
        else:
            store.reporter.notice(
                f"Left out the writer's text for {path}: it strays from its sources."
            )
    if left:
        store.reporter.notice(
            f"The writer's budget is spent; {count(left, 'page')} can follow later."
        )
    return contents


def _sources_to_write_from(store: Store, page: PageText) -> dict[str, MemoryEntry]:
    """Return the sources that are short enough to show, if the page is due and unedited."""
    drawn = page.drawn
    spans = filter(None, (page.span_with_hash(row[0]) for row in drawn.values()))
    ours = {index for span in spans for index in range(span.start, span.stop)}
    theirs = (
        set(range(len(page.passages))) - ours - {page.index_of("title"), page.index_of("links")}
    )
    if theirs or len(page.sources) < 2:
        return {}
    entries = {entry.id: entry for entry in read_entries(store, "id", *page.sources)}
    if any(drawn.get(id, [""])[-1] != text_version(entry) for id, entry in entries.items()):
        return {}
    whole = {id: entry for id, entry in entries.items() if len(body_of(entry)) <= _LONGEST_SOURCE}
    return {} if drawn.get(WRITTEN, [""])[-1] == sources_checksum(list(whole), whole) else whole


def _question(title: str, sources: Sequence[MemoryEntry]) -> Question:
    ids = {"type": "array", "items": {"type": "string", "enum": [entry.id for entry in sources]}}
    statement = object_of({"text": {"type": "string"}, "sources": ids})
    section = {"heading": {"type": "string"}, "statements": {"type": "array", "items": statement}}
    schema = object_of(
        {"tldr": statement, "sections": {"type": "array", "items": object_of(section)}}
    )
    learnings = [{"id": e.id, "summary": e.summary, "detail": body_of(e)} for e in sources]
    return Question(_INSTRUCTIONS, {"title": title, "learnings": learnings}, schema)


def _rewrite(page: PageText, answer: Mapping[str, Any], sources: Mapping[str, MemoryEntry]) -> bool:
    """Put the answer in place of the statements that it covers. Return False if it is unfounded."""
    statements = [one for section in answer["sections"] for one in section["statements"]]
    if not statements or not all(
        _is_founded(one, sources) for one in (answer["tldr"], *statements)
    ):
        return False
    tie_review_to_text(page)
    drawn, passages = page.drawn, []
    for section in answer["sections"]:
        if section["heading"].strip() and section["statements"] and len(answer["sections"]) > 1:
            passages.append(f"#{heading(section['heading'])}")
        passages += (f"{paragraph(one['text'])} {_citations(one)}" for one in section["statements"])
    covered = {id for one in statements for id in one["sources"]}
    earlier = {id for id, row in drawn.items() if row[0] == COVERED}
    for name in (WRITTEN, *covered):
        if span := page.span_with_hash(drawn[name][0]) if name in drawn else None:
            del page.passages[span]
    # A source that only the earlier text covered gets its plain statement back at the next sync.
    drawn = {name: row for name, row in drawn.items() if name not in earlier - covered}
    drawn |= {id: [COVERED, text_version(sources[id])] for id in sorted(covered)}
    body, tldr = "\n\n".join(passages), f"{TLDR}{as_markdown(answer['tldr']['text'])}"
    page.set_body(f"{body}\n\n{page.body}")
    page.set_part("tldr", f"{tldr} {_citations(answer['tldr'])}")
    drawn["tldr"] = [passage_hash(page.part("tldr"))]
    drawn[WRITTEN] = [span_hash(body), sources_checksum(list(sources), sources)]
    save_hashes(page, drawn)
    page.fields["updated"] = iso(now())
    return True


def _is_founded(statement: Mapping[str, Any], sources: Mapping[str, MemoryEntry]) -> bool:
    """Whether a statement cites a source, and all its code stands in those that it cites."""
    cited = (sources[id] for id in statement["sources"])
    text = " ".join(" ".join(f"{entry.summary} {body_of(entry)}" for entry in cited).split())
    code = (piece.strip("` ") for piece, is_code in split_code(statement["text"]) if is_code)
    return bool(text and statement["text"].strip()) and all(
        " ".join(c.split()) in text for c in code
    )


def _citations(statement: Mapping[str, Any]) -> str:
    return ", ".join(f"[{id}]" for id in dict.fromkeys(statement["sources"]))
