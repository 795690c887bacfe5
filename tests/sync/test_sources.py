import pytest

from tests.repos import Repo

pytestmark = pytest.mark.usefixtures("keywords_only")


@pytest.fixture
def org(tmp_path):
    org = Repo.create(tmp_path / "org")
    org.fill(*(f"Deploy rule number {number}" for number in range(5)))
    org.memory.learn("The greeting is fixed", anchors="app.py")
    return org


def test_it_ranks_with_the_rest_labelled_and_capped(repo, org):
    repo.fill("Deploy"), repo.commit_file("app.py", "other code\n")
    assert repo.cli("source", "add", "org", org.root).code == 0
    assert (repo.files_in(), repo.status()) == ([".trw/config.yaml"], [])
    hits = repo.memory.recall("deploy")
    assert [(hit.tier, hit.source) for hit in hits] == [("project", None), *[("source", "org")] * 3]
    assert len(repo.found("deploy", tier="source")) == 5 and len(repo.kinds()) == 1
    assert "(from org): The greeting" in repo.cli("recall", "greeting").out
    assert org.git("rev-parse", "HEAD") not in repo.git(
        "cat-file", "--batch-all-objects", "--batch-check"
    )


def test_it_is_read_only(repo, org):
    repo.memory.add_source("org", str(org.root), local=True)
    id, head = repo.memory.recall("greeting")[0].entry.id, org.head()
    for command in (["update", id, "--status", "obsolete"], ["promote", id]):
        assert repo.cli(*command).code == 1
    for command in (["show", id], ["why", id], ["log", id], ["feedback", id, "--yes"]):
        assert repo.cli(*command).code == 0
    assert (org.head(), repo.status()) == (head, []) and "events" not in org.git("for-each-ref")
    assert repo.memory.learn("The greeting is fixed").status == "recorded"


def test_sync_refreshes_it_and_a_failure_keeps_the_last_copy(repo, org):
    repo.memory.add_source("org", str(org.root))
    org.memory.learn("Walruses need water")
    assert repo.found("walrus") == [] and repo.memory.sync().sources[0].commit == org.head()
    org.root.rename(org.root.with_name("away"))
    assert repo.json("sync", code=1)["error"]["code"] == "unreachable"
    assert repo.found("walrus") == ["Walruses need water"]
    repo.memory.remove_source("org")
    assert repo.found("walrus") == repo.memory.sources() == [] and repo.status() == []


def test_a_committed_source_waits_for_the_user_and_so_does_a_new_url(repo, org, tmp_path):
    repo.memory.add_source("org", str(org.root))
    clone = repo.clone("clone")
    assert (
        "source accept org" in clone.cli("sync").err and "not accepted" in clone.cli("status").out
    )
    assert clone.found("deploy") == [] and not (clone.root / ".git/gitmem/sources").exists()
    assert clone.cli("source", "accept", "org").code == 0 and len(clone.found("deploy")) == 3
    repo.configure(sources=[{"name": "org", "url": str(org.clone("other").root)}])
    clone.git("pull"), clone.memory.sync()
    assert clone.found("deploy") == [] and not clone.memory.sources()[0].accepted


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("../up", "file:///nowhere"),
        ("org", "ext::git tag ran"),
        ("org", "--upload-pack=git tag ran"),
        ("org", "file:///nowhere"),
        ("org", "file://me:" + "Zq7Lm2Xw9@localhost/nowhere"),
    ],
)
def test_a_bad_source_is_refused(repo, name, url):
    output = repo.cli("source", "add", "--", name, url)
    assert output.code == 1 and "hint:" in output.err and "Zq7Lm2" not in output.err
    assert (repo.memory.sources(), repo.status(), repo.git("tag")) == ([], [], "")
    assert list(repo.root.glob(".git/gitmem/sources/*")) == []


@pytest.mark.parametrize("options", [(["--local"], []), ([], ["--local"])])
def test_one_that_is_added_both_ways_is_the_teams(repo, org, options):
    said = "".join(repo.cli("source", "add", "org", org.root, *own).out for own in options)
    assert repo.head()[:7] in said
    assert [(source.shared, source.accepted) for source in repo.memory.sources()] == [(True, True)]
    assert repo.memory.remove_source("org").committed and repo.memory.sources() == []
