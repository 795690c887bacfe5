"""`report` counts what was told and used, and the failures before and after their learning."""

from tests.conversations import PLAIN, Claude
from tests.hook_calls import Hooks
from tests.repos import on_day


def test_a_new_clone_has_nothing_to_report(repo):
    assert "No session is on record" in repo.cli("report").out
    data = repo.json("report")
    assert [data[key] for key in ("sessions", "tokens", "told", "used")] == [0, 0, 0, 0]


def test_what_was_told_and_used(repo):
    used = repo.memory.learn("Seed the tax tables first", "Run `make seed`.").id
    idle = repo.memory.learn("The resizer drops EXIF data").id
    characters = 0
    for number in range(5):
        hooks = Hooks(repo)
        characters += len(hooks.prompt("Seed the tax tables") + hooks.prompt("resizer and EXIF"))
        hooks.run("make seed" if number < 2 else "make test")
    report = repo.memory.report()
    assert (report.sessions, report.told, report.used) == (5, 10, 2)
    assert characters / 3 <= report.tokens <= characters / 3 + 10
    assert [(use.id, use.told) for use in report.unused] == [(idle, 5)]
    text = repo.cli("report").out
    assert f"{used}  used in 2 of 5" in text and f"never used:\n  {idle}" in text
    with on_day(10):
        assert repo.json("report", "--since", "3d")["told"] == 0


def test_a_failure_before_and_after_its_learning(repo):
    for _ in range(3):
        Claude(repo.root, days_ago=2).fix()
    [entry] = repo.memory.accept_drafts(repo.memory.capture().drafts[0].key).entries
    for _ in range(3):
        Claude(repo.root, days_ago=-1).run(PLAIN)
    Claude(repo.root, days_ago=-1).fix()
    with on_day(2):
        repo.memory.capture()
        [failure] = repo.memory.report().failures
        assert failure.learning == entry.id
        assert f"3 of 3 before {entry.created.date()}, 1 of 4 since" in repo.cli("report").out
