"""Which commands a lesson is about."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem import Lesson, MemoryEntry
from gitmem.agents.command_triggers import CommandLine, trigger_of
from gitmem.shell.output import error_lines

PUSHES = [
    *("git push", "a && git push origin main", "cd x; git push -u", "(git push)", "x\ngit push"),
    *("sudo -u me git push", "FOO=1 /usr/bin/git -C sub push 2>&1 | tail", "echo $(git push)"),
    *("bash -lc 'make && git push'", "if true; then git push; fi", "timeout 60 git \\\n push"),
]
OTHERS = [
    *("ls", "ls assets", "git status", "git log --grep push", "echo git push", "# git push"),
    *('git commit -m "before git push"', "cat <<EOF\ngit push\nEOF", "grep -r 'git push' ."),
    *("git checkout push", "rm push", "npm install assets", "cat push.md", ""),
]


def fires(command, summary, trigger="", **fields):
    entry = MemoryEntry(id="L-0", summary=summary, lesson=Lesson(trigger=trigger), **fields)
    return CommandLine(command).fires(trigger_of(entry))


@pytest.mark.parametrize(
    "how",
    [
        {"summary": "verify assets before pushing"},
        {"summary": "Missing images", "trigger": "Before git push"},
        {"summary": "Missing images", "keywords": ("git", "assets", "push")},
        {"summary": "Missing images", "commands": ("git push*",)},
        {"summary": "Missing images", "commands": ("git push",)},
    ],
    ids=str,
)
def test_a_push_is_known_in_any_dress(how):
    assert [command for command in PUSHES if not fires(command, **how)] == []
    assert [command for command in OTHERS if fires(command, **how)] == []


@pytest.mark.parametrize(
    ("summary", "meant", "other"),
    [
        ("Run the tests before pushing", "git push", "npm test"),
        ("Deploying without running tests broke the site", "./scripts/deploy.sh", "pytest"),
        ("Back up before running migrations", "python manage.py migrate", "python manage.py shell"),
        ("Scan the image before docker push", "docker push x", "git push"),
        ("Read the plan before terraform apply", "terraform apply", "terraform fmt"),
        ("Never force push to main", "git push -f", "git push"),
        ("Stash before git reset --hard", "git reset --hard HEAD~", "git reset HEAD~"),
        ("Start Redis when running tests", "uv run pytest -x", "npm run lint"),
        ("Start Redis when running tests", "cargo test", "mypy tests"),
        ("verify assets before pushing", "git push", "docker push image"),
        (
            "Back up before migrations",
            "docker compose exec web ./manage.py migrate",
            "vim migrations",
        ),
        ("Back up before migrations", "prisma migrate deploy", "prisma migrate status"),
        ("Freeze the clock in tests before a deploy", "fly deploy", "cargo test"),
        ("Mind the trailing slash with rsync", "rsync -a a b", "cp a b"),
        ("Take a backup before rm", "rm -rf logs", "ls logs"),
        ("Deleting logs with rm loses them", "xargs rm", "kubectl delete pod a; docker rm b"),
        ("Look twice before kubectl delete", "kubectl delete logs", "kubectl -n a logs delete"),
        ("Mind the volumes with docker", "docker rm logs", "docker compose logs web"),
        ("sed differs on macOS", "sed -i s/a/b/ list", "sed -n 1p list"),
        ("find follows no links", "find . -name '*.o' -delete", "find . -name '*.o'"),
    ],
)
def test_words_tell_commands_apart(summary, meant, other):
    assert (fires(meant, summary), fires(other, summary)) == (True, False)


@pytest.mark.parametrize(
    ("pattern", "meant", "other"),
    [
        ("git push --force*", "git push origin main --force-with-lease", "git push origin main"),
        ("curl * | sh", "cd x && curl -s u | sh", "curl -s u"),
        ("*DROP TABLE*", 'psql -c "DROP TABLE a"', 'echo "no DROP TABLE here"'),
        ("rm -rf *", "sudo rm -rf build", "rm build"),
        ("rm -rf data*", "rm -f -r ./data", "rm -f data"),
        ("terraform destroy", "terraform -chdir=infra destroy", "terraform plan -destroy"),
        ("./deploy.sh", "./deploy.sh prod", "cat ./deploy.sh"),
    ],
)
def test_patterns_alone_decide(pattern, meant, other):
    outcomes = (fires(command, other, commands=(pattern,)) for command in (meant, other))
    assert list(outcomes) == [True, False]


def test_only_high_and_critical_lessons_warn(repo):
    fields = dict.fromkeys(("trigger", "impact", "prevention"), "x") | {"commands": ["make *"]}
    for severity in ("medium", "high", "critical"):
        repo.memory.lesson(f"A {severity} one", severity=severity, **fields)
    repo.memory.learn("Make needs GNU sed", commands=["make *"])
    context = repo.memory.context(command="make all")
    assert [hit.entry.summary for hit in context.warnings] == ["A critical one", "A high one"]
    assert [hit.entry.summary for hit in context.results] == ["Make needs GNU sed"]


@given(st.text(st.sampled_from(list("a git sudo-c=\\'\"`$(){}[]<>|&;#*\n\0é")), max_size=60))
def test_any_text_is_a_command_a_pattern_and_an_error(text):
    assert not fires(text, "zzz") and fires(f"zzz\n{text}", "x", commands=(text, "zzz"))
    assert all(line.strip() for line in error_lines(text))
