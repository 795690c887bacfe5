"""Merging by choice, "both hold", and junk."""

import pytest

from gitmem import GitmemError, Memory

RULE = "Run the database migrations before the integration tests"
FRIDAY = "Los despliegues del viernes se hacen {} revisión manual previa"


def stored(repo, *texts):
    return [repo.memory.learn(text, allow_duplicate=True).id for text in texts]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (FRIDAY.format("con"), FRIDAY.format("sin")),
        (
            "Migraties draaien wel voor de integratietests",
            "Migraties draaien niet voor de integratietests",
        ),
        ("发布之前必须运行所有的数据库迁移脚本", "发布之前不必运行所有的数据库迁移脚本"),
        ("Stage the build output with git add", "Stage the build output with git add ."),
        (RULE, f"{RULE} start"),
    ],
)
def test_apply_merges_nothing_but_copies(repo, one, other):
    _, copy, _ = stored(repo, one, f"{one}.", other)
    merged = repo.memory.consolidate(apply=True).merged
    assert len(merged) == 1 and other in repo.found(limit=9)
    assert repo.memory.show(merged[0]).entry.summary in (one, repo.memory.show(copy).entry.summary)


def test_a_long_tip_in_other_words_is_listed_unless_it_is_about_another_thing(repo):
    tip = (
        "{} deadlocks if it awaits the exit before it drains stdout and stderr, as the pipe "
        "buffer fills. Read both streams concurrently."
    )
    reworded = (
        "Drain stdout and stderr concurrently in ShellTool: awaiting the exit first fills the "
        "pipe buffer and deadlocks the child."
    )
    first, _, last = stored(repo, tip.format("ShellTool"), tip.format("GrepTool"), reworded)
    [group] = repo.memory.consolidate().duplicates
    assert {entry.id for entry in group.entries} == {first, last}


def test_the_user_chooses_which_stays_unless_the_pair_has_changed(repo):
    one, other = stored(repo, RULE, f"{RULE} start")
    [group] = repo.json("consolidate")["duplicates"]
    repo.memory.update(one, detail="Only on CI.")
    with pytest.raises(GitmemError, match="has changed"):
        repo.memory.merge(other, one, expect=group["version"])
    [group] = repo.json("consolidate")["duplicates"]
    result = repo.json("merge", other, one, "--expect", group["version"], "--summary", "Migrate")
    assert (result["kept"], result["merged"], repo.found()) == (other, [one], ["Migrate"])
    assert "Only on CI." in repo.memory.show(other).entry.detail
    with pytest.raises(GitmemError, match="is retired"):
        repo.memory.merge(other, one)


@pytest.mark.parametrize("commit", ["now", "propose"])
def test_both_hold_until_a_text_changes(repo, commit):
    repo.configure(commit=commit)
    one, other = stored(repo, RULE, RULE.replace("before", "after"))

    def listed():
        return len(repo.memory.consolidate().contradictions), len(
            repo.memory.health().contradictions
        )

    repo.cli("both-hold", one, other)
    repo.memory.update(one, tags=["db"])
    assert listed() == (0, 0)
    repo.cli("both-hold", one, other, "--undo")
    assert listed() == (1, 1)
    repo.memory.both_hold(other, one)
    repo.memory.update(one, detail="Always.")
    assert listed() == (1, 1)


def test_both_hold_merges_without_a_conflict_and_quiets_the_review(repo):
    [one] = stored(repo, RULE)
    repo.git("switch", "-qc", "work")
    two, three = stored(repo, RULE.replace("before", "after"), f"{RULE} start")
    assert {"contradiction", "duplicate"} <= {f.kind for f in repo.memory.review().findings}
    repo.git("branch", "theirs")
    repo.memory.both_hold(one, two)
    repo.git("switch", "-q", "theirs")
    repo.memory.both_hold(three, two, one)
    repo.git("merge", "--no-edit", "work")
    assert not {"contradiction", "duplicate"} & {f.kind for f in repo.memory.review().findings}


def test_junk_is_named_and_retired_in_one_step(repo):
    records = [f"Agent build-{n} stopped: process {81000 + n} was not found" for n in range(5)]
    report = "Batch done: 14 issues across 3 leads in ~20 min, 310 tests pass"
    rule = "Use 3 retries, 30 seconds and 4 workers for uploads"
    ids = stored(repo, *records, report, rule)
    plan = repo.memory.consolidate(apply=True)
    assert [(lot.kind, len(lot.entries)) for lot in plan.junk] == [("series", 5), ("status", 1)]
    assert not (plan.committed or plan.duplicates or plan.contradictions)
    assert len(repo.json("consolidate", "--junk", "--apply", ids[0])["pruned"]) == 5
    assert sorted(repo.found()) == [report, rule]


def test_what_is_often_told_and_never_used_is_junk_where_use_is_seen(repo):
    told, *used = stored(repo, "Prices are in cents", "Tea is hot", "Logs rotate", "Keys expire")
    for session in range(20):
        memory = Memory.open(repo.root, session=f"session-{session}")
        memory.mark_shown([memory.show(id) for id in (told, used[0])])
    assert repo.memory.consolidate().junk == ()
    for id in used:
        repo.confirm(id, 1)
    [lot] = repo.memory.consolidate().junk
    assert (lot.kind, [entry.id for entry in lot.entries]) == ("unused", [told])
