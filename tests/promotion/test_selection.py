"""Who gets into the block, and who leaves it."""

import re

import pytest

from tests.repos import on_day


def block(repo, path="AGENTS.md"):
    return re.search(r"<!-- gitmem:start.*gitmem:end -->", repo.read(path), re.S)[0]


def test_one_commit_with_its_evidence_and_then_none(repo):
    id, _ = repo.confirm(repo.specific(), 2), repo.specific("Not used yet")
    assert repo.json("promote")["promoted"] == [] and repo.status() == []
    evidence = repo.commit_message(f"Fix\n\nLearning-Applied: {id}")
    result = repo.json("promote")
    assert (result["promoted"], result["demoted"], repo.files_in()) == ([id], [], ["AGENTS.md"])
    message = " ".join(repo.git("log", "-1", "--format=%B").split())
    assert f"1 commit ({evidence[:7]}); called helpful in 2 sessions" in message
    assert block(repo).index("gitmem recall") < block(repo).index(f"- {id}: Enable WAL")
    assert not repo.json("promote")["committed"] and repo.head() == result["commit"]


def test_it_stays_down_to_a_half(repo):
    id = repo.confirm(repo.specific())
    repo.memory.promote()
    repo.confirm(id, 1, helpful=False)
    assert 0.5 < repo.impact(id) < 0.7 and not repo.memory.promote().committed
    repo.confirm(id, 1, helpful=False)
    assert repo.memory.promote().demoted == (id,) and not (repo.root / "AGENTS.md").exists()


@pytest.mark.parametrize("how", ["retired", "deleted", "kept out"])
def test_it_leaves(repo, how):
    id = repo.confirm(repo.specific())
    repo.memory.promote()
    if how == "retired":
        repo.memory.update(id, status="resolved")
    elif how == "deleted":
        repo.git("rm", repo.memory.show(id).entry.path), repo.git("commit", "-m", "Delete")
    assert repo.json(*(("demote", id) if how == "kept out" else ("promote",)))["demoted"] == [id]
    assert (repo.memory.promote().current, repo.status()) == ((), [])


def test_only_text_on_the_default_branch_comes_in_by_itself(repo):
    edited = repo.confirm(repo.specific("Rule one"))
    repo.git("switch", "-c", "work")
    new = repo.confirm(repo.specific("Rule two"))
    repo.memory.update(edited, summary="Rule three")
    assert repo.memory.promote().promoted == ()
    repo.git("switch", "main"), repo.git("merge", "work")
    assert set(repo.memory.promote().promoted) == {edited, new}


def test_someone_working_alone_need_not_push(repo):
    clone = repo.clone("clone")
    id = clone.confirm(clone.specific())
    assert clone.memory.promote().promoted == (id,)


def test_an_uncommitted_edit_does_not_get_in_through_the_block(repo):
    id = repo.confirm(repo.specific())
    repo.memory.promote()
    repo.memory.update(id, summary="Reworded", commit=False)
    assert not repo.memory.promote().committed
    repo.memory.commit(id)
    assert repo.memory.promote().committed and "Reworded" in block(repo)


def test_a_pin_is_one_commit_and_gives_no_impact(repo):
    learned = repo.memory.learn("One")
    assert repo.json("promote", learned.id[:6])["promoted"] == [learned.id]
    assert sorted(repo.files_in()) == [learned.path, "AGENTS.md"]
    assert (
        repo.impact(learned.id) == learned.impact and not repo.memory.promote(learned.id).committed
    )
    repo.memory.update(learned.id, promotion="auto")
    assert repo.memory.promote().demoted == (learned.id,)
    repo.memory.update(learned.id, status="obsolete")
    assert repo.json("promote", learned.id, code=1)["error"]["code"] == "retired"


def test_the_budget_holds_for_five_hundred_best_first(repo):
    ids = [f"L-{number:010}" for number in range(500)]
    repo.fill(
        *(
            {"id": id, "summary": f"Règle {id[-3:]} für 日本", "tags": "a", "detail": "x" * 60}
            for id in ids
        )
    )
    for chosen in (ids, ids, ids, ids[300:310]):
        repo.commit_message("Use\n\n" + "".join(f"Learning-Applied: {id}\n" for id in chosen))
    result = repo.memory.promote()
    assert len(result.promoted) + len(result.omitted) == 500
    assert set(ids[300:310]) < set(result.promoted) and 1950 < len(block(repo).encode()) + 60 < 2109
    assert len(block(repo).encode()) <= 2048 and not repo.memory.promote().committed
    assert re.findall(r"- (L-\d+)", block(repo)) == sorted(result.promoted)
    assert "better ones fill" in repo.memory.why(result.omitted[0]).missing[0]


def test_a_pin_that_does_not_fit_is_refused(repo):
    repo.configure(promote_budget=600)
    id = repo.memory.learn("word " * 60).id
    assert repo.json("promote", id, code=1)["error"]["code"] == "over_budget"
    assert repo.status() == [] and repo.memory.show(id).entry.promotion == "auto"


@pytest.mark.parametrize("message_kept", [True, False])
def test_a_clone_without_the_events_keeps_it_promoted(repo, message_kept):
    id, other = repo.confirm(repo.specific()), repo.memory.learn("Something else").id
    repo.memory.promote()
    if not message_kept:
        repo.git("commit", "--amend", "-m", "Squashed")
    clone = repo.clone("clone")
    for day in range(1, 41):
        with on_day(day):
            clone.memory.mark_shown([clone.memory.show(other)])
    with on_day(41):
        assert clone.impact(id) == clone.memory.why(id).impact > 0.6
        assert clone.memory.promote().current == (id,)
        clone.confirm(id, 2, helpful=False)
        assert clone.memory.promote().demoted == (id,)


def test_a_dry_run_shows_the_diff(repo):
    repo.commit_file("CLAUDE.md", "Mine\n")
    id, head = repo.confirm(repo.specific()), repo.head()
    assert f"\n+- {id}: Enable WAL" in repo.cli("promote", "--dry-run").out
    assert (repo.head(), repo.status()) == (head, [])


def test_a_branch_for_a_pull_request(repo):
    repo.commit_file("CLAUDE.md", "Mine\n")
    id = repo.confirm(repo.specific())
    repo.git("switch", "-c", "work")
    repo.commit_file("CLAUDE.md", "Unpushed\n")
    pinned = repo.memory.learn("Only here")
    assert set(repo.json("promote", pinned.id, "--branch", "pr")["promoted"]) == {id, pinned.id}
    assert (repo.git("rev-parse", "pr~1"), repo.status()) == (repo.git("rev-parse", "main"), [])
    repo.git("switch", "main"), repo.git("merge", "pr")
    assert repo.read("CLAUDE.md").startswith("Mine\n") and not repo.memory.promote().committed


def test_thresholds_are_settings(repo):
    repo.configure(promote_at=0.45, demote_below=0.3)
    id = repo.specific()
    assert repo.memory.promote().promoted == (id,)


def test_a_teammates_promotion_does_not_cancel_failures(repo):
    id = repo.confirm(repo.specific())
    clone = repo.clone("clone")
    clone.confirm(id, helpful=False)
    repo.memory.promote(), clone.git("pull")
    assert clone.impact(id) < 0.5


def test_a_low_threshold_admits_learnings_that_have_no_evidence(repo):
    id = repo.specific()
    assert repo.memory.promote(dry_run=True).promoted == ()
    repo.configure(promote_at=0.45, demote_below=0.3)
    assert repo.memory.promote(dry_run=True).promoted == (id,)
