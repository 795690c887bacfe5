"""Ranking documents by one absolute relevance from 0 to 1, for a query of any length.

Nothing is scaled by the best result, so a query with no good answer scores low everywhere.
docs/search.md gives the formulas. Each kind of scoring is imported only when it is needed: a
prompt has no time for numpy, and a short query has none for the word lists.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from gitmem.index.catalog import Catalog
from gitmem.search.keyword_index import keyword_index
from gitmem.search.query import RELEVANCE_OF_NOISE, Query, Ranked
from gitmem.search.words import split_clauses, split_sentences
from gitmem.store.store import Store

# The weight of the whole text, beside its best sentence and its main sentence.
_WHOLE_WEIGHT = 3

# Documents with their relevance, best first; and a function that explains one of them.
_Scored = tuple[Iterable[tuple[int, float]], Callable[[int], dict[str, Any]]]


def rank(
    store: Store, catalog: Catalog, query: Query, among: Collection[int], floor: float
) -> Iterator[Ranked]:
    """Return those of the documents `among` whose relevance reaches `floor`, best first."""
    sentences = split_sentences(query.text)
    if not sentences:
        return iter(())
    is_long = len(sentences) > 1 or split_clauses(query.text)
    if query.kind == "prompt" or (query.kind == "query" and is_long):
        scored, explain = _score_long(store, catalog, query, sentences, among)
    else:
        from gitmem.search.short_query import score_short

        scores = score_short(store, catalog, query)
        scored, explain = scores.best_first(floor), scores.explain
    passing = ((d, value) for d, value in scored if value >= floor and value > 0 and d in among)
    return (Ranked(d, value, explain(d)) for d, value in _with_ties_broken(catalog, passing))


def _score_long(
    store: Store, catalog: Catalog, query: Query, sentences: list[str], among: Collection[int]
) -> _Scored:
    """Score sentence by sentence. Unless it is a prompt, its main sentence gets the model too.

    The best match of any one sentence sets how high the scores go. The order also weighs the main
    sentence and the whole text.
    """
    from gitmem.search.sentence_scores import score_sentences

    found = score_sentences(keyword_index(store, catalog), sentences)
    by_sentence, main, explain_main = found.specific, found.main, found.explain_main
    relevance: dict[int, float] = {}
    if query.kind == "query":
        from gitmem.search.short_query import score_short

        short = score_short(store, catalog, query._replace(text=found.main_sentence))
        by_sentence, explain_main = found.best, short.explain
        main = dict(enumerate((found.main_weight * short.evidence).tolist()))
        # Whoever asks gets what the main sentence alone would find, even if it is commonplace.
        relevance = short.just_passing()

    evidence = {
        d: found.best[d] + main.get(d, 0) + _WHOLE_WEIGHT * found.whole[d]
        for d, score in by_sentence.items()
        if score > 0 and d in among
    }
    scale = max(map(by_sentence.__getitem__, evidence)) / max(evidence.values()) if evidence else 0
    # This curve starts at 0, gives the usual floor for what chance finds, and nears 1.
    halfway = found.chance * (1 / RELEVANCE_OF_NOISE - 1)
    for document, value in evidence.items():
        own = scale * value / (scale * value + halfway)
        relevance[document] = round(max(own, relevance.get(document, 0)), 4)

    def explain(document: int) -> dict[str, Any]:
        sentence, whole = by_sentence.get(document, 0), found.whole.get(document, 0)
        parts = {"sentence": sentence, "whole": whole, "luck": found.chance}
        return explain_main(document) | {name: round(value, 4) for name, value in parts.items()}

    return sorted(relevance.items(), key=itemgetter(1), reverse=True), explain


def _with_ties_broken(
    catalog: Catalog, scored: Iterable[tuple[int, float]]
) -> Iterator[tuple[int, float]]:
    """Give ties to the newer document, then go by path, so that all clones agree."""
    for _, group in groupby(scored, key=itemgetter(1)):
        tied = list(group)
        if len(tied) > 1:
            tied.sort(key=lambda item: (-catalog.created[item[0]], catalog.path(item[0])))
        yield from tied
