import pytest

from gitmem import Memory
from tests.repos import on_day

RULE = "Run the database migrations before the integration tests"


def plan(repo, *texts):
    repo.fill(*texts, allow_duplicate=True)
    return repo.memory.consolidate()


@pytest.mark.parametrize(
    "other",
    [RULE, f"{RULE} start", "Before integration tests, always run database migrations first"],
)
def test_duplicates(repo, other):
    result = plan(repo, RULE, other, "Something else entirely")
    assert [len(group.entries) for group in result.duplicates] == [2]
    assert not (result.contradictions or result.committed) and repo.status() == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (RULE, f"Never r{RULE[1:]}"),
        (RULE, f"Don't r{RULE[1:]}, as they lock the tables"),
        (RULE, RULE.replace("before", "after")),
        (RULE, "Run the integration tests before the database migrations"),
        (
            "Copy the schema from staging to production",
            "Copy the schema from production to staging",
        ),
        ("Never retry failed payments, log them", "Never log failed payments, retry them"),
        ("Der Cache ist beim Start aktiv", "Der Cache ist beim Start nicht aktiv"),
        ("Store prices as integer cents, never as floats", "Never store prices as integer cents"),
        ("Use tabs for indentation", "Use spaces for indentation"),
        ("Prefer pnpm over npm", "Prefer npm over pnpm"),
        ("Enable the query cache in production", "Disable the query cache in production"),
        ("The client is thread safe", "The client is not thread safe"),
        ("Set the request timeout to 30 seconds", "Set the request timeout to 60 seconds"),
        (
            {"summary": "The request timeout", "detail": "Set it to 30 seconds"},
            {"summary": "The request timeout", "detail": "Set it to 60 seconds"},
        ),
    ],
)
def test_contradictions_are_listed_and_never_merged(repo, model, one, other):
    assert len(plan(repo, one, other).contradictions) == 1
    assert not repo.memory.consolidate(apply=True, related=True).committed


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Never use npm for installs", "Use pnpm for installs"),
        ("Never disable the query cache", "Enable the query cache"),
        (f"{RULE} run nightly on staging", f"{RULE} run nightly on production"),
        ({"summary": RULE, "files": "a/**"}, {"summary": RULE, "files": "b/**"}),
        ("Pass -f to the grep command", "Pass -F to the grep command"),
    ],
)
def test_neither(repo, one, other):
    result = plan(repo, one, other)
    assert not (result.duplicates or result.contradictions)


def test_a_merge_keeps_all_text_and_evidence_and_can_be_reverted(repo):
    kept = repo.memory.learn(RULE, "Or tables are missing.", tags=["db"], files=["db/**"]).id
    merged = repo.memory.learn(
        f"{RULE} start", "```sh\nmake migrate\n```", tags=["DB", "ci"], allow_duplicate=True
    ).id
    repo.confirm(kept, 2), repo.confirm(merged, 1)
    before, impact = repo.head(), repo.impact(kept)
    assert repo.json("consolidate", "--apply", kept, merged)["merged"] == [merged]
    entry, old = repo.memory.show(kept).entry, repo.memory.show(merged).entry
    assert (
        entry.detail == f"Or tables are missing.\n\nAlso: {RULE} start\n\n```sh\nmake migrate\n```"
    )
    assert (entry.tags, old.status, old.superseded_by) == (("db", "ci"), "obsolete", kept)
    assert repo.impact(kept) > 0.7 > impact and f"as {merged}" in repo.cli("why", kept).out
    assert repo.git("rev-parse", "HEAD~1") == before and repo.memory.validate().ok
    assert repo.cli("consolidate", "--apply").out == "Nothing to consolidate.\n"
    repo.git("revert", "HEAD")
    assert repo.git("diff", before) == "" and repo.impact(kept) == impact


def test_a_severe_lesson_takes_in_the_other(repo):
    lesson = {"severity": "critical"}
    mild = {"severity": "low", "trigger": "A fresh database"}
    [group] = plan(repo, *({"summary": RULE, "lesson": one} for one in (mild, lesson))).duplicates
    repo.memory.merge(*(entry.id for entry in group.entries))
    [hit] = repo.memory.recent()
    assert (hit.entry.lesson.severity, hit.entry.detail) == ("critical", "When: A fresh database")


def test_groups_are_bounded_and_not_transitive(repo):
    words = ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel", "india"]
    chain = [" ".join(words[:length]) for length in range(3, 10)]
    result = plan(repo, *chain, *[RULE] * 14)
    sizes = [[len(entry.summary.split()) for entry in group.entries] for group in result.duplicates]
    assert max(map(len, sizes)) == 10 and len(sizes) >= 4
    assert all(min(lengths) / max(lengths) >= 0.6 for lengths in sizes)


def test_related_groups_merge_only_on_request(shop, model):
    shop.fill("Big pictures slow down the catalogue pages on mobile phones")
    [group] = shop.memory.consolidate(apply=True).related
    assert {"catalogue" in entry.summary for entry in group.entries} == {True}
    assert len(shop.found(limit=99)) == 10
    assert len(shop.memory.consolidate(group.entries[0].id, apply=True, related=True).merged) == 1


def test_what_has_faded_is_retired_unless_it_is_protected(repo):
    repo.configure(half_life_days=1)
    lessons = [
        {"summary": f"A {s} mistake", "lesson": {"severity": s}}
        for s in ("low", "high", "critical")
    ]
    repo.fill("Unused", {"summary": "Pinned", "promotion": "pinned", "type": "task"}, *lessons)
    used = repo.memory.learn("In use").id
    for day in range(1, 21):
        with on_day(day):
            repo.memory.mark_shown([repo.memory.show(used)])
    with on_day(21):
        assert len(repo.found(impact_tier="low")) == 5
        assert max(hit.impact for hit in repo.memory.recent(impact_tier="low")) < 0.1
        result = repo.memory.consolidate(apply=True)
    assert len(result.pruned) == 2 and len(repo.found(status="all")) == 6
    assert sorted(repo.found(status="obsolete")) == ["A low mistake", "Unused"]


def test_the_users_edits_are_left_alone_and_a_branch_leaves_the_tree(repo):
    [group] = plan(repo, RULE, RULE).duplicates
    path = group.entries[1].path
    repo.write(path, repo.read(path) + "# mine\n")
    assert not repo.memory.consolidate(apply=True).committed and "alone" in repo.notices[-1]
    assert repo.json("consolidate", "--branch", "tidy")["committed"]
    assert repo.status() == [f" M {path}"] and len(repo.found(at="tidy")) == 1


def test_a_merge_neither_narrows_nor_removes_a_promoted_rule(repo):
    kept = repo.confirm(repo.specific(RULE))
    repo.memory.promote()
    repo.specific(RULE, files=["legacy/**"], promotion="never", allow_duplicate=True)
    assert repo.memory.consolidate(apply=True).merged
    assert repo.memory.check_promoted().ok and repo.memory.promote().current == (kept,)


@pytest.mark.parametrize("moment", ["Editing", "Edited"])
def test_a_learning_that_changes_while_the_plan_is_carried_out_is_left_alone(repo, moment):
    [group] = plan(repo, RULE, f"{RULE}.").duplicates
    other, notices = group.entries[1], []

    def interrupt(label, done, total):
        if label == "Editing" and (done >= total) == (moment == "Edited"):
            repo.memory.update(other.id, summary="Deploy on Mondays")

    memory = Memory.open(repo.root, on_progress=interrupt, on_notice=notices.append)
    assert memory.consolidate(apply=True).merged == ()
    assert "changed meanwhile" in notices[-1] and repo.found("deploy") == ["Deploy on Mondays"]
