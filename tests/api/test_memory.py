import ast
import logging
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

import gitmem
from gitmem import GitmemError, Memory, MemoryConfig, MemoryEntry


def test_learn_and_recall(repo, monkeypatch, capfd):
    monkeypatch.chdir(repo.root)
    memory = Memory.open(".")
    learned = memory.learn("Enable WAL", detail="Workers deadlock", tags=["db"], source_ref="run 7")
    [hit] = memory.recall("deadlock", limit=10, min_score=0, record=False)
    assert isinstance(hit.entry, MemoryEntry) and hit.entry == learned.entry
    assert hit.entry.source_ref == "run 7" and 0 < hit.relevance <= 1 and 0 < hit.impact < 1
    assert capfd.readouterr() == ("", "")


def test_reprs_are_one_line(repo):
    entry = repo.memory.learn("Two\nlines " * 40, "A long\ndetail").entry
    assert repr(entry).startswith(f"MemoryEntry(id='{entry.id}'") and len(repr(entry)) < 160
    assert repr(repo.memory.config).startswith("MemoryConfig(commit='now'")
    assert "\n" not in repr(entry) + repr(MemoryConfig())


def test_every_public_name_loads():
    nodes = ast.walk(ast.parse(Path(gitmem.__file__).read_bytes()))
    typed = [node.asname for node in nodes if isinstance(node, ast.alias) and node.asname]
    assert sorted(typed) == gitmem.__all__
    assert [getattr(gitmem, name).__name__ for name in gitmem.__all__] == gitmem.__all__


def test_importing_the_package_loads_only_what_is_used():
    script = (
        "import sys, gitmem\n"
        "assert not [name for name in sys.modules if name.startswith('gitmem.')]\n"
        "assert {'Memory', '__version__'} <= set(dir(gitmem)) and not hasattr(gitmem, 'Nothing')\n"
        "from gitmem import GitmemError\n"
        "assert 'gitmem.api' not in sys.modules\n"
        "from gitmem import *\n"
        "assert Memory.open and WikiPage"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_hit_has_its_learnings_id(repo):
    id = repo.memory.learn("Enable WAL").id
    assert [hit.id for hit in repo.memory.recall("WAL")] == [repo.memory.show(id).id] == [id]


def test_one_string_for_a_list_is_split_as_learn_splits_it(repo):
    memory = repo.memory
    both = memory.learn("Enable WAL", tags="db, tests", type="bug").id
    other = memory.learn("Name things well", tags=["db", "a,b"], category="x, y").id

    def found(**filters):
        return {hit.id for hit in memory.recent(**filters)}

    assert found(tags="db,tests") == found(tags="tests; db") == {both}
    assert found(tags=["a,b"]) == found(category="x, y") == {other}
    several = {"type": "bug,insight", "status": "active, resolved", "tier": "project,user"}
    assert found(**several, impact_tier="low,medium,high") == {both, other}
    assert memory.export(tags="db,tests").count("\n") == 1
    token = memory.create_token("bot", tiers="project,user", partitions="web, hr")
    assert (token.tiers, token.partitions) == (("project", "user"), ("web", "hr"))
    delivery = memory.deliver(check="git --version", applied=f"{both},{other}")
    assert set(delivery.credited) == {both, other}
    for slug in ("db", "web", "db-web"):
        repo.write(f".trw/wiki/{slug}.md", f"# {slug}\n\nText.\n")
    assert [page.slug for page in memory.wiki.pages(slugs="db,web")] == ["db", "web"]


def test_a_path_with_a_comma_is_not_split(repo):
    id = repo.memory.learn("Generated", files="a,b.py").id
    assert [hit.id for hit in repo.memory.recall(files="a,b.py")] == [id]


def test_notices_go_to_the_logger(repo, caplog):
    repo.write_learning("bad.yaml", "[")
    Memory.open(repo.root).recent()
    [(name, level, message)] = caplog.record_tuples
    assert (name, level) == ("gitmem", logging.WARNING) and "bad.yaml:1" in message


def test_a_refusal_has_a_code_and_a_hint(tmp_path):
    with pytest.raises(GitmemError) as caught:
        Memory.open(tmp_path)
    assert caught.value.code == "not_a_repository" and "git init" in caught.value.hint


def test_dates_paths_and_text_files_as_arguments(repo):
    with (repo.root / repo.write("in.jsonl", '{"summary": "One"}')).open(encoding="utf-8") as file:
        assert repo.memory.import_files(file).imported == 1
    [hit] = repo.memory.recall(since=date(2020, 1, 1))
    assert repo.memory.show(Path(hit.entry.path)).entry == hit.entry


@pytest.mark.parametrize(
    "method",
    [
        "promote",
        "demote",
        "consolidate",
        "verify",
        "commit",
        "validate",
        "import_files",
        "accept",
        "setup",
    ],
)
def test_a_list_in_place_of_several_arguments(repo, method):
    with pytest.raises(GitmemError, match="a list was given as one argument"):
        getattr(repo.memory, method)(["L-7k3m9qx2ab"])


def test_no_token_is_promised_what_is_the_owners(repo):
    token = repo.memory.create_token("writer", write=True).secret
    with pytest.raises(GitmemError, match="owner alone") as caught:
        Memory.open(repo.root, token=token).embed()
    assert caught.value.hint == "No token can. Ask the owner of this clone to do it."


def test_a_review_refuses_an_unknown_level(repo):
    repo.memory.learn("One")
    with pytest.raises(GitmemError, match="there is no level 'bad'"):
        repo.memory.review().passes("bad")
