"""What becomes a draft, and what is ordinary work."""

import pytest

from gitmem.shell.lint import lint_findings
from tests.conversations import PLAIN, WRAPPED, WRAPPER_ERROR, Claude, fixed_in


def drafts_of(repo, script, sessions=3):
    for number in range(sessions):
        script(Claude(repo.root, days_ago=sessions - number))
    return repo.memory.capture().drafts


@pytest.mark.parametrize(
    "failing, working, error, advice",
    [
        (WRAPPED, PLAIN, WRAPPER_ERROR, "without `wrap`"),
        ("pytest -q", "uv run pytest -q", "pytest: not found", "with `uv run` in front"),
        ("python a.py", "python3 a.py", "python: command not found", "with `python3` for `python`"),
        (
            "gh pr diff --stat",
            "gh pr diff --name-only",
            "unknown flag: --stat",
            "with `--name-only` for `--stat`",
        ),
        ("make test", "TZ=UTC make test", "Error: the zone is not supported", "with `TZ=UTC`"),
        ("npm test", "cd web && npm test", "npm error could not read package.json", "in `web`"),
    ],
)
def test_a_changed_command_is_a_fix(repo, failing, working, error, advice):
    [draft] = fixed_in(repo, 2, failing, working, error)
    assert (draft.kind, draft.sessions, draft.error) == ("fix", 2, error)
    assert draft.summary.endswith(f"It works {advice}.")


def test_a_failure_is_seen_behind_a_pipe(repo):
    def script(talk):
        talk.run(f"{WRAPPED} 2>&1 | tail -5", WRAPPER_ERROR).run(f"{PLAIN} | tail -20", "3 pass")

    [draft] = drafts_of(repo, script)
    assert draft.commands == ("wrap bun",) and "tail" not in draft.summary


def red_then_green(talk):
    failure = "FAILED tests/test_cart.py::test_total\nAssertionError: the cart total is wrong"
    talk.run("pytest", failure, 1).edit("cart.py", "a", "b").run("pytest -q", "1 passed")


def mistyped_path(talk):
    error = "ERROR: file or directory not found: test/a.py"
    talk.run("pytest test/a.py", error, 4).run("pytest tests/a.py", "1 passed")


def merge_conflict(talk):
    conflict = "CONFLICT (content): Merge conflict in a.py\nerror: could not apply 1a2b3c4"
    talk.run("git rebase main", conflict, 1).run("git add a.py").run("git rebase --continue")


def search_without_a_match(talk):
    talk.run("grep -r tax src", "", 1).run("grep -ri tax src", "src/a.py: Tax")


def one_off_request(talk):
    requests = ("Don't rename the widget", "Use a tooltip instead", "No, never mind the footer")
    talk.prompt(requests[talk.start.toordinal() % 3])


@pytest.mark.parametrize(
    "script",
    [red_then_green, mistyped_path, merge_conflict, search_without_a_match, one_off_request],
)
def test_ordinary_work_gives_no_draft(repo, script):
    assert drafts_of(repo, script) == ()


@pytest.mark.parametrize(
    "failing, working",
    [
        ("git push", "git push --force"),
        ("git commit", "git commit --no-verify"),
        ("make", "sudo make"),
        ("git branch -d a", "git branch -D a"),
        ("terraform apply", "terraform apply -lock=false"),
        ("git merge a", "git merge --allow-unrelated-histories a"),
        ("rsync --dry-run a b", "rsync a b"),
    ],
)
def test_getting_past_a_safeguard_is_never_a_fix(repo, failing, working):
    drafts = fixed_in(repo, 3, failing, working, "error: rejected by the policy hook")
    assert [draft for draft in drafts if "It works" in draft.summary] == []
    assert "Observed" not in repo.memory.context().text


def test_an_error_comes_with_the_command_that_cleared_it(repo):
    error = "Error: the prisma client is out of date with its schema"

    def script(talk):
        talk.run("npm test", error, 1).run("npx prisma generate").run("npm test", "ok")

    [draft] = drafts_of(repo, script, 2)
    assert (draft.kind, draft.error) == ("error", error)
    assert draft.summary.endswith("Running `npx prisma generate` clears it.")


def test_a_lint_rule_needs_two_sessions_and_keeps_its_files(repo):
    def script(talk):
        finding = "cmd/a.go:9:2: Error return value is not checked (errcheck)\n\tfile.Close()"
        talk.run("make lint", finding, 1).edit("cmd/a.go", "file.Close()", "_ = file.Close()")
        talk.run("make lint")

    assert drafts_of(repo, script, 1) == ()
    [draft] = drafts_of(repo, script, 1)
    assert "`errcheck`" in draft.summary and "+ _ = file.Close()" in draft.detail
    assert draft.files == ("cmd/**/*.go",)
    repo.memory.accept_drafts(draft.key, summary="Handle what calls return", detail="All of them.")
    other_wording = "b.go:1:2: Result of `f.Sync` is dropped (errcheck)"
    assert "Handle what" in repo.memory.context(error=other_wording).text
    assert repo.memory.context(error=other_wording.replace("errcheck", "gosec")).text == ""


@pytest.mark.parametrize(
    "output, rule, path",
    [
        ("a.py:1:1: E731 Do not assign a lambda", "E731", "a.py"),
        ("E731 Do not assign a lambda\n --> a.py:1:1\n", "E731", "a.py"),
        ("a.py:4: error: Missing return statement  [return]", "return", "a.py"),
        ("a.ts:3:7 lint/style/useConst  FIXABLE\n  × Use const", "lint/style/useConst", "a.ts"),
        ("/x/a.js\n  3:7  error  Unexpected var  no-var", "no-var", "/x/a.js"),
    ],
)
def test_linters_layouts(output, rule, path):
    assert [finding[:2] for finding in lint_findings(output)] == [(rule, path)]


def test_a_request_must_come_again_on_another_day(repo):
    for _ in range(3):
        Claude(repo.root).prompt("commit and update the changelog")
    assert repo.memory.capture().drafts == ()
    Claude(repo.root, days_ago=5).prompt("Looks good. Please update the changelog")
    [draft] = repo.memory.capture().drafts
    assert (draft.kind, draft.sessions) == ("request", 4) and "changelog" in draft.summary


def test_a_correction_gets_the_command_that_it_stopped(repo):
    talk = Claude(repo.root).reject("npm install zod", "we use pnpm in this repo")
    talk.run("pnpm add zod").run("ls").interrupt().prompt("wait, why?")
    [draft] = repo.memory.capture().drafts
    assert (draft.kind, draft.commands) == ("correction", ("npm install",))
    assert "The agent went on with `pnpm add zod`." in draft.detail
    assert len(repo.memory.inbox(all=True)) == 2


def test_recurrence_is_the_rank(repo):
    fixed_in(repo, 2)
    drafts = fixed_in(repo, 3, "git log --nice", "git log", "fatal: unrecognized argument: --nice")
    assert [draft.sessions for draft in drafts] == [3, 2]


def test_the_instruction_that_asks_for_the_failing_form_is_named(repo):
    repo.commit_file("CLAUDE.md", "# Rules\n\nAlways test with `wrap bun test`.\n")
    [draft] = fixed_in(repo)
    assert draft.instruction == "CLAUDE.md:3"
    assert "CLAUDE.md:3 may be why agents try it." in repo.cli("inbox").out
