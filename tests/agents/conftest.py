import pytest

PUSH_LESSON = "Verify assets before pushing"
PG_ERROR = 'File "/home/a/venv/setup.py", line 12\nError: pg_config executable not found.'


@pytest.fixture
def known(repo):
    """One learning for each kind of cue. Gives their ids."""
    repo.commit_file("src/db/pool.py", "def connect():\n    return open_pool(size=4)\n")
    lesson = {"severity": "critical", "trigger": "Pushed code that uses new images"}
    lesson |= {"impact": "Broken pages", "prevention": "Look for untracked assets first"}
    records = {
        "task": {"summary": "Enable WAL before parallel tests", "detail": "Workers deadlock."},
        "file": {
            "summary": "The pool is not fork-safe",
            "files": ["src/db/**"],
            "detail": "Reopen.",
        },
        "command": {"summary": PUSH_LESSON, "type": "lesson", "lesson": lesson},
        "error": {"summary": "Install libpq-dev to build psycopg2", "detail": PG_ERROR},
    }
    repo.fill(*records.values())
    ids = {hit.entry.summary: hit.entry.id for hit in repo.memory.recent()}
    return {cue: ids[record["summary"]] for cue, record in records.items()}
