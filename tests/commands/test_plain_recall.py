"""The program answers the usual recalls without click, and just as it would with it."""

import pytest

from gitmem.cli.plain_recall import plain_recall


@pytest.mark.parametrize(
    "arguments",
    [
        ["recall"],
        ["recall", "payment", "webhook"],
        ["recall", "--json", "payment webhook", "-n", "1", "--full"],
        ["recall", "-f", "src/billing/a.py", "--file", "-odd", "--no-record"],
        ["recall", "nothing of the sort"],
        ["recall", "x " * 40_000, "--json"],
        ["-C", ".trw", "recall", "payment type:bug"],
        ["-C", "..", "recall", "payment"],
    ],
    ids=lambda arguments: " ".join(arguments)[:40],
)
def test_both_ways_agree(shop, arguments):
    assert plain_recall(arguments if arguments[0] == "recall" else ["-C", ".", *arguments[2:]])
    assert shop.process(*arguments) == shop.cli(*arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        ["recall", "--help"],
        ["recall", "-n", "0"],
        ["recall", "-n", "²"],
        ["recall", "-f"],
        ["recall", "--", "-x"],
        ["recall", "--no-verify skips hooks"],
        ["-C", "no such folder", "recall"],
        ["-C", "", "recall"],
        ["-C"],
        ["recent"],
        [],
    ],
)
def test_other_forms_are_left_to_click(arguments):
    assert plain_recall(arguments) is None


def test_a_reader_that_has_left_is_no_error_to_report(shop):
    process = shop.start("recall", "payment")
    process.stdout.close()
    assert process.stderr.read() == b"" and process.wait() == 1
