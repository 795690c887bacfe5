"""A failure brings the learning about that failure, or nothing."""

import pytest

SIGNING = "cannot auto-sign commit: disable commit.gpgSign"
UNEXPECTED = "got an unexpected keyword argument"
LEARNINGS = {
    "signing": f"Tests that commit stop with: {SIGNING}. Give them their own git config.",
    "module": "Cannot find module 'left-pad' means that the workspace was not installed.",
    "flaky": "test_refund_twice fails after midnight, as it compares dates.",
    "locked": "SQLite says that the database is locked when two workers write.",
    "words": "Check the connection to the database when a refund test has failed an assertion.",
    "argument": "Drop it if CliRunner.__init__() got an unexpected keyword argument 'mix_stderr'",
    "command": "Run `biome check --error-on-warnings` from the root.",
}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"--- FAIL: TestSync (0.1s)\n    a_test.go:9: {SIGNING} or add a plugin", "signing"),
        ("error: Cannot find module 'left-pad' from '/home/a/src/app.ts'", "module"),
        ("FAILED tests/test_pay.py::test_refund_twice - assert 1 == 2", "flaky"),
        ("E   sqlite3.OperationalError: database is locked", "locked"),
        ("error: Cannot find module 'right-pad' from '/home/a/src/app.ts'", None),
        ("FAILED tests/test_pay.py::test_refund_once - AssertionError: refund failed", None),
        (f"TypeError: CliRunner.__init__() {UNEXPECTED} 'mix_stderr'", "argument"),
        (f"TypeError: CliRunner.__init__() {UNEXPECTED} 'color'", None),
        ("error: Database connection failed", None),
        ("$ biome check --error-on-warnings\nFound 2 errors.", None),
        ("  12 │ throw new Error('the database is locked')\n× Unexpected empty block.", None),
    ],
    ids=range(11),
)
def test_a_learning_must_quote_the_error_or_name_its_test(repo, either_search, output, expected):
    repo.fill(*LEARNINGS.values())
    told = [hit.entry.summary for hit in repo.memory.context(error=output).results]
    assert told == ([LEARNINGS[expected]] if expected else [])
