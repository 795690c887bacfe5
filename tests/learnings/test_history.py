def story(repo, id):
    return [
        (step.action, {change.field: (change.old, change.new) for change in step.changes})
        for step in repo.memory.log(id)
    ]


def test_field_by_field_through_a_move(repo):
    learned = repo.memory.lesson("One", severity="low", trigger="a", impact="b", prevention="c")
    repo.memory.update(learned.id, severity="high", tags=["x"])
    repo.git("mv", learned.path, ".trw/learnings/moved.yaml")
    repo.git("commit", "-qm", "Move")
    repo.memory.update(learned.id, status="resolved", commit=False)
    *later, (action, first) = story(repo, learned.id)
    assert later == [
        ("changed", {"status": ("active", "resolved")}),
        ("moved", {}),
        ("changed", {"lesson.severity": ("low", "high"), "tags": (None, ["x"])}),
    ]
    assert (action, first["summary"]) == ("created", (None, "One"))
    text = repo.cli("log", learned.id).out
    assert text.startswith("not committed") and "lesson.severity: low -> high" in text
    assert repo.json("log", learned.id)["history"][-1]["commit"] == learned.commit


def test_a_look_alike_is_not_its_past(repo):
    detail = "The same long detail.\n" * 20
    repo.memory.learn("One", detail)
    assert [action for action, _ in story(repo, repo.memory.learn("Two", detail).id)] == ["created"]


def test_a_broken_then_deleted_learning_has_a_past(repo):
    learned = repo.memory.learn("One")
    repo.commit_file(learned.path, "summary: [\n")
    repo.git("rm", "-q", learned.path)
    repo.git("commit", "-qm", "Delete")
    assert [action for action, _ in story(repo, learned.id)] == ["deleted", "unreadable", "created"]


def test_the_users_log_settings_do_not_matter(repo):
    learned = repo.memory.learn("One")
    for setting in ("color.ui always", "log.decorate full", "diff.relative true", "log.date human"):
        repo.git("config", *setting.split())
    assert [step.commit for step in repo.memory.log(learned.id)] == [learned.commit]


def test_a_move_and_then_a_deletion(repo):
    learned = repo.memory.learn("One")
    repo.git("mv", learned.path, ".trw/learnings/moved.yaml")
    repo.git("commit", "-m", "Move")
    repo.memory.update(learned.id, summary="Two")
    repo.git("rm", ".trw/learnings/moved.yaml")
    repo.git("commit", "-m", "Delete")
    actions = [step.action for step in repo.memory.log(learned.id)]
    assert actions == ["deleted", "changed", "moved", "created"]


def test_only_a_default_goes_unsaid(repo):
    learned = repo.memory.lesson("One", severity="medium", trigger="a", impact="b", prevention="c")
    text = repo.cli("log", learned.id).out
    assert "lesson.severity: medium" in text and "importance" not in text
