"""Input just past each limit, and the words by which its refusal must name the limit."""

from pathlib import Path

from gitmem.model import limits
from tests.bench.hostile_commands import program
from tests.repos import Repo
from tests.servers import site_of


def _validating(text):
    def action():
        Repo(Path.cwd()).write_learning("limit.yaml", f"summary: a\n{text}")
        return program("validate .trw/learnings/limit.yaml")()

    return action


def _importing():
    with open("large.jsonl", "wb") as file:
        file.truncate(limits.IMPORT_BYTES + 1)
    return program("import large.jsonl")()


def _posting(*, declared):
    def action():
        body = b" " * (limits.HTTP_BODY_BYTES + 1)
        with site_of(Repo(Path.cwd())) as server:
            content = body if declared else iter([body])
            reply = server.client().post("/api/learnings", content=content)
        print(reply.text)
        return int(reply.status_code == 413)

    return action


LIMITS = {
    "summary": (program(["learn", "a" * 501]), "the limit is 500"),
    "tags": (program(["learn", "a", *(f"-tt{n}" for n in range(51))]), "the limit is 50"),
    "patterns": (program(["learn", "a", *(f"-f{n}" for n in range(201))]), "the limit is 200"),
    "detail": (program("learn a -d -", stdin=b"a " * (16 << 20)), "limit of 256 KiB"),
    "file": (_validating("detail: " + "a" * limits.FILE_BYTES), "limit of 256 KiB"),
    "query": (program(["recall", "a" * (limits.QUERY_BYTES + 1)]), "limit of 64 KiB"),
    "nesting": (_validating("a: " + "[" * 10 + "]" * 10), "limit of 10 levels"),
    "values": (_validating("a:\n" + "- b\n" * 10_000), "limit of 10,000 names and values"),
    "aliases": (_validating("a: &a b\nc: *a"), "aliases (*name) are not allowed"),
    "import": (_importing, "limit of 256 MiB"),
    "HTTP body": (_posting(declared=True), "limit of 10 MiB"),
    "HTTP body of no declared length": (_posting(declared=False), "limit of 10 MiB"),
}
