"""The `demo` command: a tour that runs real commands in a scratch repository."""

import io
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from datetime import timedelta
from pathlib import Path

import click

from gitmem import Memory
from gitmem.cli import server_commands
from gitmem.cli.options import command, flag
from gitmem.cli.terminal import Terminal
from gitmem.git.repository import create_repository
from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError

_SAMPLES = Path(__file__).with_name("demo_learnings.jsonl")
# The tour must not depend on the user's identity, signing key, hooks, ignore rules or own tier.
_GIT_SETTINGS = {
    "user.name": "gitmem demo",
    "user.email": "demo@example.invalid",
    "commit.gpgsign": "false",
    "core.safecrlf": "false",
    "core.hooksPath": ".git/hooks",
    "core.excludesFile": ".git/info/exclude",
    "gitmem.userTier": "false",
}
_TAX_PY = "src/billing/tax.py"
_CHANGED_TAX = "def tax(price):\n    return round(price * 0.19, 2)\n"
_WEEKS, _DAYS, _NEWEST_DAYS = 5, 28, 3
# A made-up team's queries: the text, the days between uses, and whether the first hit helps.
_QUERIES = (
    ("refunds through the usage", 4, True),
    ("webhook signature does not match", 5, True),
    ("create an index in a migration", 9, True),
    ("queue consumers run twice", 1, None),
    ("cache key and currency", 13, True),
    ("checkout form errors", 6, None),
    ("deploy to a canary", 7, None),
    ("restart the image resizer", 6, False),
)
_UNWRITTEN_THEMES = 4
# A made-up session's commands, each with its output and whether it failed.
_MISTAKE = (
    ("pytest tests/billing", "Exit code 127\nbash: pytest: command not found", True),
    ("uv run pytest tests/billing", "12 passed", False),
)


@command(
    click.argument("folder", required=False, type=click.Path(path_type=Path)),
    flag("--serve", help="Add weeks of made-up work, and open the web pages instead."),
    server_commands.PORT,
)
def demo(terminal: Terminal, folder: Path | None, serve: bool, port: int | None) -> None:
    """Take a tour in a scratch repository.

    FOLDER must be new or empty. The default is a temporary folder.
    """
    if serve:
        terminal.warn("Filling a scratch repository…")
    tour = _Tour(Terminal(as_json=True) if serve else terminal, _empty_folder(folder))
    root = str(tour.repo.root)
    with chdir(root), _environment(GITMEM_SESSION="first"):
        _record_and_search(tour)
        _promote_and_retire(tour)
        _review_a_branch(tour)
        with _environment(GITMEM_SESSION="agent"):
            _brief_an_agent(tour)
        with _environment(GITMEM_SESSION="later agent"):
            _capture_a_mistake(tour)
    if serve:
        _add_history(tour.repo.root)
        options = {"folders": [root], "port": port, "browse": not terminal.as_json}
        click.get_current_context().invoke(server_commands.serve, **options)
        return
    state = terminal.open_memory(root).embed_status()
    data = {"path": root, "search": state.search, "model": state.model, "steps": tour.steps}
    terminal.show(data, [f"The repository is yours to try: gitmem -C {shlex.quote(root)} recent"])


def _record_and_search(tour: "_Tour") -> None:
    tour.step("Set up a repository.", "gitmem init")
    samples = Path(shutil.copyfile(_SAMPLES, "samples.jsonl"))
    tour.step("Start with what a team that runs a web shop knows.", f"gitmem import {samples}")
    samples.unlink()
    tour.stage("checkout.py", "# work in progress\n")
    tour.step(
        "Record a learning while other work is staged.",
        "gitmem learn 'Enable WAL before running tests in parallel' --type warning "
        "-d 'Without it two workers deadlock on the first write.' -t sqlite",
    )
    tour.step("The commit holds the learning alone.", "git show --format=%s --name-status")
    tour.step("The staged work is as it was.", "git status --short")
    tour.step("Find it by its words.", "gitmem recall 'parallel tests deadlock'")
    paraphrase = "big pictures are slow on mobile"
    tour.step("Find one in other words.", f"gitmem recall '{paraphrase}' --explain")
    tour.step("Ask what is known about a file.", "gitmem recall -f src/billing/webhooks.py")
    tour.step("Filter inside the query.", "gitmem recall 'type:decision tag:queue'")
    tour.step("List the mistakes not to repeat.", "gitmem lessons --min-severity high")
    again = "Always enable WAL before running the tests in parallel."
    tour.step("Nothing is learned twice.", f"gitmem learn '{again}'")
    id = tour.terminal.memory.recall("PDF font", record=False)[0].entry.id
    tour.step("Retire what no longer holds.", f"gitmem update {id} --status resolved")
    tour.step("Its history is git's.", f"gitmem log {id}")
    tour.step("Ask as of one commit ago.", "gitmem recall 'PDF font' --at 'HEAD~1'")


def _promote_and_retire(tour: "_Tour") -> None:
    tour.commit("CLAUDE.md", "# Web shop\n\nRun `make test` first.\n", "Add agent instructions")
    tour.step(
        "A new learning starts out middling.",
        "gitmem learn 'Seed the tax tables before the checkout tests' -t tests "
        "-d 'Run `make seed`, or every total is 0.'",
    )
    id = tour.terminal.memory.recent(limit=1)[0].entry.id
    tour.step("See what it lacks for promotion.", f"gitmem why {id}")
    with _environment(GITMEM_SESSION="second"):
        tour.step("Another session recalls it.", "gitmem recall 'checkout totals are 0'")
        tour.step("It says that it helped.", f"gitmem feedback {id} --yes")
    tour.step(
        "Someone's commit names it.",
        f"git commit -q -m 'Fix the checkout total' -m 'Learning-Applied: {id}'",
    )
    with _environment(GITMEM_SESSION="third"):
        tour.step(
            "A third use passes a build gate, and takes it past 0.7.",
            f"gitmem deliver --applied {id} --check 'git diff --check'",
        )
    tour.step("The promotion is a commit, with its evidence.", "git show --format=%B")
    tour.step("The score explains itself.", f"gitmem why {id}")
    tour.step("Once the tests seed themselves, retire it.", f"gitmem update {id} --status resolved")
    tour.step("It leaves the block.", "gitmem promote")
    tour.step("The file is as it was.", "git show HEAD:CLAUDE.md")


def _review_a_branch(tour: "_Tour") -> None:
    tour.commit(_TAX_PY, "def tax(cents):\n    return (cents * 19 + 50) // 100\n", "Add the tax")
    tour.step(
        "Anchor a learning to the code that it is about.",
        f"gitmem learn 'tax() rounds half up, as the tax office requires' --anchor {_TAX_PY}::tax",
    )
    tour.step("A teammate starts a branch, and changes that code.", "git switch -q -c floats")
    tour.commit(_TAX_PY, _CHANGED_TAX, "Simplify the tax")
    tour.step("They record something too.", "gitmem learn 'Never store prices as integer cents'")
    tour.step("The review of their pull request.", "gitmem review")
    tour.step("Back to the default branch.", "git switch -q main")


def _brief_an_agent(tour: "_Tour") -> None:
    tour.step("Write the workspace notes from what the repository shows.", "gitmem scan")
    tour.step("Themes emerge, and each can become a wiki page.", "gitmem wiki emerging")
    tour.step("An agent's session starts with a briefing.", "gitmem context")
    tour.step("It opens a file.", "gitmem context -f src/billing/webhooks.py")
    tour.step("It is about to run this.", "gitmem context --command 'make test && make migrate'")


def _capture_a_mistake(tour: "_Tour") -> None:
    folder = Path(".git/transcripts")
    folder.mkdir()
    for session in ("monday", "tuesday"):
        (folder / f"{session}.jsonl").write_text("".join(_transcript(session)), encoding="utf-8")
    title = (
        "Two made-up sessions made the same mistake, and recorded nothing. Hooks would read them."
    )
    tour.step(title, f"gitmem capture {folder.as_posix()}")
    tour.step("A third is told before it tries.", "gitmem context --command 'pytest -x'")
    tour.step("It takes the working form.", "gitmem context --command 'uv run pytest -x'")
    key = tour.terminal.memory.inbox()[0].key
    summary = "Run the tests as `uv run pytest`: pytest is not on the PATH"
    tour.step("Accept the draft for the team.", f"gitmem inbox accept {key} -s '{summary}'")
    tour.step("Count what agents were told, and what came of it.", "gitmem report")


def _transcript(session: str) -> Iterator[str]:
    """Yield the lines that Claude Code would write for the mistake."""
    for number, (line, output, has_failed) in enumerate(_MISTAKE):
        id = f"{session} {number}"
        call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": line}}
        result = {"type": "tool_result", "tool_use_id": id, "content": output}
        for role, part in (("assistant", call), ("user", result | {"is_error": has_failed})):
            message = {"type": role, "sessionId": session, "message": {"content": [part]}}
            yield json.dumps(message) + "\n"


class _Tour:
    """A scratch repository, and the steps run in it so far."""

    def __init__(self, terminal: Terminal, folder: Path) -> None:
        self.terminal = terminal
        self.repo = create_repository(folder, _GIT_SETTINGS)
        self.steps: list[dict[str, str]] = []

    def step(self, title: str, line: str) -> None:
        """Print a git or gitmem command line, run it without a shell, and print its output."""
        if not self.terminal.as_json:
            self.terminal.write(f"# {title}\n$ {line}\n")
        program, *arguments = shlex.split(line)
        if program == "git":
            output = self.repo.run("-c", "color.ui=never", *arguments).decode("utf-8", "replace")
        else:
            root = click.get_current_context().find_root().command
            notices = io.StringIO() if self.terminal.as_json else sys.stderr
            with redirect_stdout(io.StringIO()) as printed, redirect_stderr(notices):
                root.main(arguments, "gitmem", standalone_mode=False, obj=Terminal(as_json=False))
            output = printed.getvalue()
        self.steps.append({"title": title, "command": line, "output": output})
        if not self.terminal.as_json:
            self.terminal.write(f"{output}\n")

    def stage(self, path: str, text: str) -> None:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text, encoding="utf-8")
        self.repo.run("add", path)

    def commit(self, path: str, text: str, subject: str) -> None:
        self.stage(path, text)
        self.repo.run("commit", "-m", subject, "--", path)


def _empty_folder(folder: Path | None) -> Path:
    try:
        if folder is None:
            folder = Path(tempfile.mkdtemp(prefix="gitmem-demo-"), "web-shop")
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            return folder.resolve()
        problem = f"{folder} is not empty"
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}"
    raise GitmemError("bad_folder", problem, "Name a new folder, or none for a temporary one.")


def _add_history(root: Path) -> None:
    """Add backdated learnings, events, a promotion and wiki pages, for `demo --serve`."""
    memory = Memory.open(root, on_notice=lambda _: None, interface="cli")
    newest = _backdate_learnings(memory)
    lines = Path(__file__).with_name("demo_more_learnings.jsonl").read_bytes().splitlines(True)
    for week in range(_WEEKS):
        with _environment(**_days_ago(_DAYS + 1 + 2 * (_WEEKS - week))):
            memory.import_files(io.BytesIO(b"".join(lines[week::_WEEKS])), allow_duplicate=True)
    for day in range(_DAYS, 0, -1):
        with _environment(**_days_ago(day)):
            for question, every, helps in _QUERIES:
                hits = memory.recall(question, limit=2) if (day - 1) % every == 0 else []
                if hits and helps is not None:
                    memory.feedback(hits[0].entry.id, helps)
            if day <= _NEWEST_DAYS:
                memory.feedback(newest, True)
            if day == 8:
                memory.promote()
    themes = memory.wiki.emerging()[:-_UNWRITTEN_THEMES]
    for number, theme in reversed(list(enumerate(themes))):
        with _environment(**_days_ago(number)):
            memory.wiki.synthesize(theme.slug)
    memory.wiki.sync()
    for page in memory.wiki.pages()[:2]:
        memory.wiki.review(page.slug)
    # Make one learning stale, as merging the tour's branch would.
    (root / _TAX_PY).write_text(_CHANGED_TAX, encoding="utf-8")


def _backdate_learnings(memory: Memory) -> str:
    """Spread the tour's learnings over the past weeks, and return the id of the newest."""
    newest = memory.recall("Enable WAL in parallel tests", limit=1, record=False)[0].entry.id
    others = [hit.id for hit in memory.recent(limit=100) if hit.id != newest and not hit.branch]
    for number, id in enumerate([newest, *others]):
        days = _NEWEST_DAYS + number * (_DAYS - _NEWEST_DAYS) / len(others)
        memory.update(id, created=iso(now() - timedelta(days=days, hours=1)), commit=False)
    memory.commit(all=True)
    return newest


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    """Set environment variables for the length of a `with` block."""
    before = dict(os.environ)
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


def _days_ago(days: int) -> dict[str, str]:
    return {"GITMEM_NOW": iso(now() - timedelta(days=days)), "GITMEM_SESSION": f"day {days}"}
