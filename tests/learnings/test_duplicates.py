import pytest

RULE = "Run the database migrations before you start the integration tests"
LONG = "Run the database migrations against the staging cluster when the release branch is cut"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (RULE, RULE),
        (RULE, RULE.upper() + "."),
        (RULE, "Always run database migrations before starting integration tests"),
        (RULE, "Before you start the integration tests, run the database migrations"),
        (RULE, RULE.replace("database", "datbase")),
        ("Never commit the lock file", "Don't commit the lock file!"),
        ("数据库需要备份", "数据库需要备份。"),
        ("???", "???"),
    ],
)
def test_saying_it_again_gives_the_existing_id(repo, either_search, old, new):
    first = repo.memory.learn(old)
    again = repo.json("learn", new)
    assert (again["status"], again["id"], again["committed"]) == ("duplicate", first.id, False)
    assert (repo.head(), repo.status()) == (first.commit, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LONG, "Skip running" + LONG[3:]),
        (LONG, "Dont r" + LONG[1:]),
        (LONG, LONG + " is forbidden"),
        (LONG.replace("cut", "five days old"), LONG.replace("cut", "five hundred days old")),
        ("Format the month with %m", "Format the month with %M"),
        ("Call getUser() to load the account", "Call getUsers() to load the account"),
        ('Quote variables as "$var"', "Quote variables as '$var'"),
        ("Use tabs in the Makefile", "Never use tabs in the Makefile"),
        (RULE, "Do not r" + RULE[1:]),
        (RULE, RULE.replace("before", "after")),
        (RULE, RULE.replace("integration", "unit")),
        ("Set the request timeout to 30 seconds", "Set the request timeout to 60 seconds"),
        ("Pin the library to 1.1", "Pin the library to 1.10"),
        ("Prefer pnpm over npm", "Prefer npm over pnpm"),
        ("Enable the cache in production", "Disable the cache in production"),
        ("The client is thread safe", "The client is thread unsafe"),
        ("Pass -f to grep", "Pass -F to grep"),
        ("Compare with ==", "Compare with ==="),
        ("Используйте кэш", "Не используйте кэш"),
        ("要使用缓存", "不要使用缓存"),
        ("🎉", "🔥"),
    ],
)
def test_a_different_claim_is_kept(repo, old, new):
    repo.memory.learn(old)
    assert repo.memory.learn(new).status == "recorded"
    assert sorted(repo.found()) == sorted([old, new])


def test_the_same_summary_with_another_detail_is_kept(repo):
    first = repo.memory.learn("Flaky test", "The clock is not mocked")
    second = repo.memory.learn("Flaky test", "Two workers share a port")
    assert second.status == "recorded" and second.path != first.path
    assert [hit.entry.id for hit in second.similar] == [first.id]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rm -rf $dir", 'rm -rf "$dir"'),
        ("a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2"),
        (f"{LONG}. {RULE}.", f"{LONG}. Needs VPN. {RULE}."),
    ],
)
def test_a_small_change_in_the_detail_is_kept(repo, old, new):
    repo.memory.learn("The way to do it", old)
    assert repo.memory.learn("The way to do it", new).status == "recorded"


def test_a_duplicate_names_what_it_did_not_keep(repo):
    repo.memory.learn(RULE, tags=["db"])
    assert "lacks the files that" in repo.cli("learn", RULE, "-t", "db", "-f", "db/**").err
    assert repo.cli("learn", RULE, "-t", "db").err == ""


def test_a_retired_learning_is_pointed_to_and_stays_retired(repo):
    old = repo.memory.learn(RULE)
    repo.memory.update(old.id, status="obsolete")
    assert f"Already known as {old.id} (obsolete)" in repo.cli("learn", RULE).out
    assert repo.found() == []
    assert repo.json("learn", RULE, "--allow-duplicate")["status"] == "recorded"


def test_only_close_neighbours_are_listed(shop, either_search):
    similar = shop.json("learn", "Store prices as integer cents in the cart too")["similar"]
    assert [hit["summary"] for hit in similar] == ["Store prices as integer cents, never as floats"]
    assert shop.memory.learn("The office plants need water").similar == ()
