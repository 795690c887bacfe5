import pytest

SUBJECTS = {
    "sqlite": (
        ("Enable WAL before SQLite tests run in parallel", "Two workers deadlock on a write."),
        ("Give SQLite a busy timeout", "Writers wait for the lock.\n\n```sql\nPRAGMA x;\n```"),
        ("Vacuum SQLite after a large delete", "The database file does not shrink by itself."),
    ),
    "deploy": (
        ("Deploy to a canary first", "Watch it for ten minutes."),
        ("Never deploy on a Friday", "Nobody is there to restore the SQLite file."),
    ),
}


@pytest.fixture
def ids(repo):
    """Learnings on two subjects, by subject."""
    repo.fill(
        *(
            {"summary": summary, "detail": detail, "tags": [subject]}
            for subject, own in SUBJECTS.items()
            for summary, detail in own
        )
    )
    known = {hit.entry.summary: hit.entry.id for hit in repo.memory.recent()}
    return {subject: [known[summary] for summary, _ in own] for subject, own in SUBJECTS.items()}


@pytest.fixture
def paged(repo, ids):
    """The same, each subject with its page."""
    for subject in ids:
        repo.memory.wiki.synthesize(subject)
    return ids
