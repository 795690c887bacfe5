"""The program answers the usual recalls without click, and just as it would with it."""

import os
import subprocess

import pytest

from gitmem.cli.fast_recall import parse_recall
from tests.repos import PROGRAM


@pytest.mark.parametrize(
    "arguments",
    [
        ["recall"],
        ["recall", "payment", "webhook"],
        ["recall", "--json", "payment webhook", "-n", "1", "--full"],
        ["recall", "-f", "src/billing/a.py", "--file", "-odd", "--no-record"],
        ["recall", "payment", "--scope", "project", "--tier", "source"],
        ["recall", "payment", "--scope", "user"],
        ["recall", "nothing of the sort"],
        ["recall", "x " * 40_000, "--json"],
        ["-C", ".trw", "recall", "payment type:bug"],
        ["-C", "..", "recall", "payment"],
    ],
    ids=lambda arguments: " ".join(arguments)[:40],
)
def test_both_ways_agree(shop, arguments):
    assert parse_recall(arguments if arguments[0] == "recall" else ["-C", ".", *arguments[2:]])
    assert shop.process(*arguments) == shop.cli(*arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        ["recall", "--help"],
        ["recall", "-n", "0"],
        ["recall", "-n", "²"],
        ["recall", "-f"],
        ["recall", "--scope", "auto"],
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
    assert parse_recall(arguments) is None


def test_a_reader_that_has_left_is_no_error_to_report(shop):
    process = shop.start("recall", "payment")
    process.stdout.close()
    assert process.stderr.read() == b"" and process.wait() == 1


def test_filters_in_the_query_and_mended_typos_reach_notes_and_pages(repo):
    repo.memory.learn("Run the postgres migrations first", tags=["db"])
    repo.memory.write_note("data", "## Migrations\n\nThe postgres migrations are in db/.")
    repo.commit_file(".trw/wiki/migrations.md", "# Postgres migrations\n\nThey run in order.\n")

    def kinds(*query):
        return {name for name, found in repo.json("recall", *query).items() if found}

    assert kinds("postgres migrations") == kinds("migratons") == {"results", "notes", "pages"}
    assert kinds("postgres migrations type:wiki") == {"pages"}
    assert kinds("postgres migrations tag:db") == {"results"}
    assert kinds("postgres migrations", "--tier", "project") == {"results", "notes", "pages"}
    assert kinds("postgres migrations", "--tier", "user") == set()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_to_a_full_disk_is_no_fault_in_gitmem(shop):
    with open("/dev/full", "wb") as full:
        command = [PROGRAM, "recall", "payment", "--json"]
        done = subprocess.run(
            command, cwd=shop.root, stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 1 and b"No space left" in done.stderr and b"fault" not in done.stderr
