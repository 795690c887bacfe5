"""A page says what its sources say, and tells the truth about its own state."""

import json
import shlex
import sys

import pytest

from gitmem import GitmemError
from gitmem.web.pages.markdown import to_plain

PATH = ".trw/wiki/sqlite.md"
EXAMPLE = "Many tables start like this:\n\n```sql\nid serial primary key\n```\n\n"
ANSWER = "That is outdated. Do this instead:\n\n```sql\nid int generated always as identity\n```"


def page_of(repo, summary, detail=""):
    id = repo.memory.learn(summary, detail, wiki="source", allow_duplicate=True).id
    repo.memory.wiki.sync()
    return repo.memory.wiki.pages(source=id)[0]


def test_an_example_never_stands_without_its_answer(repo):
    page = page_of(repo, "Primary keys", EXAMPLE + ANSWER)
    assert page.body.index("serial") < page.body.index("outdated") < page.body.index("identity")
    repo.memory.update(page.sources[0], detail=EXAMPLE + "Some background. " * 100 + ANSWER)
    repo.memory.wiki.sync()
    expected = f"**Primary keys** (read it in full: [{page.sources[0]}])"
    assert repo.memory.wiki.page(page.slug).body == expected


def test_a_summary_that_was_cut_from_the_detail_gives_way_to_it(repo):
    whole = "Delete the cache folder, but only after the workers have stopped"
    page = page_of(repo, whole[:23], whole)
    assert page.body.count("Delete") == 1 and whole in page.body and whole in page.tldr


@pytest.mark.parametrize(
    "text",
    [
        "Keep __snapshots__ and __init__.py out of src/**/*.ts",
        "Stage everything with git add .",
        "Run rm -rf build/* dist/*",
        "Keep <!-- preview:start --> and <!-- preview:end --> in the body",
        r"Append with output += \`${reminder}\`` and no more",
        "Quote it with a ` and nothing else",
        r"Escape it as C:\\temp\*.log and \!important",
        "Pass --to <remote> and read errors[0](x)",
    ],
)
def test_paths_and_commands_stay_as_written(repo, text):
    page = page_of(repo, text)
    assert to_plain(page.body) == to_plain(page.tldr) == text
    assert "\\_" not in page.body


def test_a_link_keeps_its_text_and_its_address(repo):
    page = page_of(repo, "See the [`Hash::[]` docs](https://ruby.invalid/hash) for *all forms*")
    assert to_plain(page.body) == "See the Hash::[] docs (https://ruby.invalid/hash) for all forms"


def test_a_page_on_several_areas_names_each_and_claims_none(repo):
    tags = ("clojure", "ruby", "go", "go")
    repo.fill(
        *(
            {"summary": f"Pass named arguments to a {kind}", "tags": [t]}
            for kind, t in zip(("macro", "method", "closure", "struct"), tags, strict=True)
        )
    )
    [theme] = repo.memory.wiki.emerging()
    page = repo.memory.wiki.page(repo.memory.wiki.synthesize(theme.slug).created[0])
    assert "macro** (clojure) [L-" in page.body and page.tldr.startswith("4 learnings")


def test_a_repeat_is_said_once_until_the_other_goes(repo):
    rule = "Run the database migrations before the integration tests"
    first = page_of(repo, f"{rule} start").sources[0]
    page = page_of(repo, rule)
    assert page.body == f"**{rule} start** [{first}], also [{page.sources[1]}]"
    repo.memory.update(first, status="obsolete")
    repo.memory.wiki.sync()
    assert repo.memory.wiki.page(page.slug).body == f"**{rule}** [{page.sources[1]}]"


def test_junk_and_stray_words_form_no_theme(repo):
    repo.fill(*(f"Agent worker-{n} with pid {7000 + n} died in phase L5" for n in range(9)))
    repo.fill("Write user-facing errors in full", "Translate each user-facing label")
    assert [theme.title for theme in repo.memory.wiki.emerging()] in ([], ["User facing"])


@pytest.mark.parametrize("change", [{"detail": "No more."}, {"status": "obsolete"}])
def test_a_changed_source_flags_a_page_that_nobody_reviewed(repo, paged, change):
    wiki, id = repo.memory.wiki, paged["sqlite"][0]
    seen = wiki.page("sqlite").version
    repo.memory.update(id, **change)
    assert (wiki.page("sqlite").review, wiki.page("sqlite").changed) == ("flagged", (id,))
    with pytest.raises(GitmemError, match="changed since"):
        wiki.review("sqlite", expect=seen)
    assert "stays flagged" in repo.cli("wiki", "review", "sqlite").out
    wiki.sync()
    assert wiki.page("sqlite").review != "reviewed" and wiki.page("sqlite").changed == ()


def test_a_persons_text_stays_flagged_until_it_is_reviewed(repo, paged):
    wiki, id = repo.memory.wiki, paged["sqlite"][0]
    wiki.edit("sqlite", body=f"Always use WAL. [{id}]")
    repo.memory.update(id, summary="Never use WAL")
    wiki.sync()
    assert wiki.page("sqlite").review == "flagged"
    assert wiki.review("sqlite").page.review == "reviewed"


def test_a_review_covers_no_later_text(repo, paged):
    repo.memory.wiki.review("sqlite")
    repo.commit_file(PATH, repo.read(PATH).replace("deadlock on", "deadlock\non"))
    assert repo.memory.wiki.page("sqlite").review == "reviewed"
    repo.commit_file(PATH, repo.read(PATH).replace("deadlock", "never deadlock"))
    assert repo.memory.wiki.page("sqlite").review == "none"


def test_a_page_with_conflict_markers_is_listed_as_broken(repo, paged):
    repo.write(PATH, repo.read(PATH) + "\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    assert "sqlite  broken: the page has an unresolved merge" in repo.cli("wiki", "list").out
    assert [
        page["slug"] for page in json.loads(repo.cli("wiki", "list", "--json").out)["broken"]
    ] == ["sqlite"]


def test_a_renamed_page_keeps_its_links(repo, paged):
    repo.memory.wiki.edit("sqlite", title="Our database")
    repo.git("mv", PATH, ".trw/wiki/storage.md")
    repo.git("commit", "-qm", "Rename")
    assert repo.memory.wiki.page("deploy").related == ("storage",)
    repo.memory.wiki.sync()
    assert "Related: [[storage]]" in repo.read(".trw/wiki/deploy.md")


def test_with_no_source_material_sync_says_so(repo, ids):
    assert "no source material" in repo.cli("wiki", "sync").out


def set_writer(repo, tmp_path, statements):
    sections = [{"heading": "Locks", "statements": statements}]
    answer = json.dumps({"tldr": statements[0], "sections": sections})
    (tmp_path / "writer.py").write_text(
        f"open({str(tmp_path / 'asked')!r}, 'a').write('x')\nprint({answer!r})"
    )
    repo.git("config", "gitmem.writer", shlex.join([sys.executable, str(tmp_path / "writer.py")]))


def test_a_writer_words_a_page_until_a_source_changes(repo, paged, tmp_path):
    wal, timeout, vacuum = paged["sqlite"]
    wiki, text = repo.memory.wiki, "Writers block each other, so set `PRAGMA x;`."
    set_writer(repo, tmp_path, [{"text": text, "sources": [wal, timeout]}])
    assert wiki.synthesize("sqlite").updated == ("sqlite",)
    page = wiki.page("sqlite")
    assert page.tldr == page.body.split("\n\n")[0] == f"{text} [{wal}], [{timeout}]"
    assert "deadlock" not in page.body and f"[{vacuum}]" in page.body
    assert not wiki.synthesize("sqlite").committed and (tmp_path / "asked").read_text() == "x"
    repo.memory.update(wal, detail="It is the default now.")
    wiki.sync(writer=False)
    page = wiki.page("sqlite")
    assert text not in page.tldr + page.body and "default now" in page.body and "lock" in page.body


@pytest.mark.parametrize(("text", "cited"), [("Run `rm -rf /`.", 1), ("Locks are bad.", 0)])
def test_a_writers_text_without_a_source_is_left_out(repo, paged, tmp_path, text, cited):
    set_writer(repo, tmp_path, [{"text": text, "sources": paged["sqlite"][:cited]}])
    assert not repo.memory.wiki.synthesize("sqlite").committed and "strays" in repo.notices[-1]


def test_forget_takes_the_writers_text_along(repo, paged, tmp_path):
    wal, timeout, _ = paged["sqlite"]
    set_writer(repo, tmp_path, [{"text": "Workers deadlock.", "sources": [wal, timeout]}])
    repo.memory.wiki.synthesize("sqlite")
    repo.cli("forget", wal, "--yes")
    repo.memory.wiki.sync(writer=False)
    assert "deadlock" not in repo.read(PATH) and "busy timeout" in repo.read(PATH)
