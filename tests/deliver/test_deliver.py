import sys

import pytest

from tests.repos import session

PASSING = "git --version"
FAILING = f'"{sys.executable}" -c "print(6 * 7); raise SystemExit(3)"'


@pytest.fixture(autouse=True)
def named_session(home, monkeypatch):
    monkeypatch.setenv("GITMEM_SESSION", "work")


def test_it_commits_credits_promotes_and_closes(repo):
    repo.configure(commit="deliver")
    with session("earlier"):
        old = repo.confirm(repo.specific(), 2)
        repo.memory.commit()
    held = repo.memory.learn("Held")
    repo.memory.update(old, add_tags=["more"])
    repo.memory.learn("Scratch note", scope="session")
    repo.git("add", repo.write("mine.py", "x"))
    result = repo.json("deliver", "--check", PASSING, "--applied", old[:7])
    assert (result["gate"]["status"], result["new"], result["updated"]) == ("passed", 1, 1)
    assert result["credited"] == result["promoted"] == [old] and result["seconds"] > 0
    assert held.path in repo.files_in("HEAD~1") and repo.files_in() == ["AGENTS.md"]
    assert (repo.status(), repo.memory.status().journalled_events) == (["A  mine.py"], 0)
    assert (result["closed"], result["discarded"], repo.found("scratch")) == (True, 1, [])
    assert "0 new, 0 updated, 0 promoted" in repo.cli("deliver").out


def test_a_failed_gate_loses_nothing_and_credits_nothing(repo):
    repo.configure(commit="deliver")
    id = repo.confirm(repo.specific())
    repo.memory.learn("Scratch note", scope="session")
    before = repo.impact(id)
    output = repo.cli("deliver", "--check", FAILING, "--applied", id)
    assert output.code == 1 and "exit code 3" in output.out and "42" in output.err
    assert (repo.impact(id), repo.status(), repo.found("scratch")) == (before, [], ["Scratch note"])
    assert not (repo.root / "AGENTS.md").exists()


def test_the_gate_comes_from_gits_config_and_never_from_the_repository(repo):
    id = repo.specific()
    repo.configure(check="git tag ran")
    assert "only with a passing build gate" in repo.cli("deliver", "--applied", id).err
    assert (repo.git("tag"), repo.kinds()) == ("", [])
    repo.git("config", "gitmem.check", "git tag ran")
    assert repo.memory.deliver(applied=id).credited == (id,) and repo.git("tag") == "ran"


def test_a_wrong_id_is_refused_before_the_gate_runs(repo):
    assert repo.cli("deliver", "--check", "git tag ran", "--applied", "L-nothing").code == 1
    assert repo.git("tag") == ""


@pytest.mark.parametrize("setting", ["default_branch", "always"])
def test_elsewhere_it_lists_the_candidates(repo, setting):
    repo.configure(promote_on_deliver=setting)
    id = repo.confirm(repo.specific())
    repo.git("switch", "-c", "work")
    result = repo.memory.deliver()
    assert (result.promoted, result.candidates) == (
        ((id,), ()) if setting == "always" else ((), (id,))
    )
    assert repo.status() == []


def test_a_damaged_block_does_not_stop_the_rest(repo):
    repo.commit_file("AGENTS.md", "<!-- gitmem:start -->\n")
    repo.specific(), repo.memory.recall("WAL")
    result = repo.memory.deliver()
    assert result.closed and result.events_commit and "Nothing was promoted" in repo.notices[-1]
