"""An amend that meets one of gitmem's commits ends up in the user's own."""

import pytest

from tests.githooks.test_hooks import run
from tests.repos import posix_only

pytestmark = [posix_only, pytest.mark.usefixtures("keywords_only")]


@pytest.fixture
def repo(repo):
    repo.configure(commit_subject="{summary}"), repo.memory.install_hooks()
    repo.commit_file("mine.py", "one\n")
    return repo


def amend(repo, *options):
    """Returns what gitmem said."""
    code, said = run(repo, "git", "commit", "-a", "--amend", *options)
    assert code == 0 and repo.status() == [], said
    return [line for line in said.splitlines() if line.startswith("gitmem:")]


def subjects(repo, number):
    return repo.git("log", f"-{number}", "--format=%s").splitlines()


@pytest.mark.parametrize(
    ("options", "editor", "message"),
    [
        (["--no-edit"], "true", "Change mine.py"),
        (["-m", "Say it better", "--no-verify"], "true", "Say it better"),
        ([], "sed -i.old '1s/.*/Edited/'", "Edited"),
    ],
)
def test_the_change_goes_below_all_of_gitmems_commits(repo, monkeypatch, options, editor, message):
    below = repo.git("rev-parse", "HEAD~1")
    paths = [repo.memory.learn(text).entry.path for text in ("Enable WAL", "Pin the linter")]
    repo.write("mine.py", "two\n"), monkeypatch.setenv("GIT_EDITOR", editor)
    [line] = amend(repo, *options)
    assert repo.git("rev-parse", "--short=7", "HEAD~2") in line
    assert [repo.files_in(f"HEAD~{n}") for n in (2, 1, 0)] == [["mine.py"], paths[:1], paths[1:]]
    assert repo.git("log", "-1", "--format=%B", "HEAD~2") == message
    assert subjects(repo, 2) == ["Pin the linter", "Enable WAL"]
    assert repo.git("rev-parse", "HEAD~3") == below


def test_twice_and_after_a_rebase_with_modes_deletions_and_a_learning(repo):
    path = repo.memory.learn("Enable WAL").entry.path
    repo.git("rebase", "--force-rebase", "--exec", "git commit -q --amend --no-edit -s", "HEAD~2")
    (repo.root / "mine.py").chmod(0o755), repo.git("rm", "-q", "app.py")
    assert amend(repo, "--no-edit")
    repo.git("add", repo.write("néw one.py", "x")), repo.write(path, repo.read(path) + "# Why\n")
    assert amend(repo, "--no-edit")
    assert repo.files_in() == [path] and len(repo.files_in("HEAD~1")) == 3
    assert repo.git("ls-tree", "HEAD~1", "mine.py").startswith("100755")


def test_deliberate_amends_stay_as_they_are(repo):
    path = repo.memory.learn("Enable WAL").entry.path
    mine = repo.git("rev-parse", "HEAD~1")
    repo.write(path, repo.read(path) + "# Why\n")
    assert amend(repo, "--no-edit") == []
    assert "reworded" in amend(repo, "-m", "Note a setting")[0]
    assert (repo.subject(), repo.git("rev-parse", "HEAD~1")) == ("Note a setting", mine)
    # A commit of the user's is theirs, even if it has only gitmem's files.
    repo.configure(recall_limit=5), repo.write("mine.py", "two\n")
    assert amend(repo, "--no-edit") == [] and len(repo.files_in()) == 2


def test_an_amend_at_a_stop_of_a_rebase_is_meant(repo, monkeypatch):
    repo.memory.learn("Enable WAL")
    monkeypatch.setenv("GIT_SEQUENCE_EDITOR", "sed -i.old s/^pick/edit/")
    repo.git("rebase", "-i", "HEAD~1"), repo.write("mine.py", "two\n")
    assert amend(repo, "--no-edit") == []
    repo.git("rebase", "--continue")
    assert "mine.py" in repo.files_in()


@pytest.mark.parametrize("why", ["pushed", "another branch's", "same file"])
def test_a_commit_that_cannot_take_it_is_not_rewritten(repo, remote, why):
    if why == "pushed":
        repo.git("remote", "add", "origin", remote.root), repo.git("fetch", "origin")
    elif why == "another branch's":
        repo.git("switch", "-c", "topic")
    repo.memory.promote(repo.memory.learn("Enable WAL").id)
    before, path = repo.head(), "AGENTS.md" if why == "same file" else "mine.py"
    repo.write(path, "My words\n\n" + repo.read(path))
    assert "of its own" in amend(repo, "--no-edit")[0]
    assert (repo.git("rev-parse", "HEAD~1"), repo.files_in()) == (before, [path])
    assert repo.subject() == "fixup! Change mine.py"


def test_an_ordinary_amend_starts_no_python(repo):
    repo.memory.learn("Enable WAL"), repo.commit_file("mine.py", "two\n")
    repo.hook("spy", "touch .git/started")
    repo.write(".git/gitmem/hooks/python", f"{repo.root}/.git/hooks/spy\n")
    repo.write("mine.py", "three\n"), amend(repo, "--no-edit")
    assert not (repo.root / ".git/started").exists()
