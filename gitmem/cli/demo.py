"""A tour that runs real commands in a scratch repository."""

import io
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import click

from gitmem.cli.demo_data import environment, fill
from gitmem.cli.options import command, flag
from gitmem.cli.serve_command import PORT, serve_folders
from gitmem.cli.terminal import Terminal
from gitmem.git.repository import create_repository
from gitmem.model.errors import GitmemError

# The tour must not depend on the user's identity, signing key, hooks, ignore rules or own tier.
_GIT_SETTINGS = {
    "user.name": "gitmem demo",
    "user.email": "demo@example.invalid",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/hooks",
    "core.excludesFile": ".git/info/exclude",
    "gitmem.userTier": "false",
}


@command(
    "demo",
    click.argument("folder", required=False, type=click.Path(path_type=Path)),
    flag("--serve", help="Fill the store with some weeks of work instead, and open its web pages."),
    PORT,
)
def demo(terminal: Terminal, folder: Path | None, serve: bool, port: int | None) -> None:
    """Take a tour in a scratch repository.

    It is made in FOLDER, which must be new or empty, or else in a temporary folder.
    """
    if serve:
        terminal.warn("Filling a scratch repository…")
    tour = _Tour(Terminal(as_json=True) if serve else terminal, _empty_folder(folder))
    with chdir(tour.repo.root), environment(GITMEM_SESSION="first"):
        _storing_and_searching(tour)
        _rising_and_retiring(tour)
        _reviewing(tour)
        with environment(GITMEM_SESSION="agent"):
            _briefing(tour)
    if serve:
        fill(tour.repo.root)
        serve_folders(terminal, [str(tour.repo.root)], port=port, browse=not terminal.as_json)
        return
    state = terminal.open_memory(str(tour.repo.root)).embed_status()
    data = {"path": str(tour.repo.root), "search": state.search, "model": state.model}
    closing = f"The repository is yours to try: gitmem -C {shlex.quote(data['path'] or '')} recent"
    terminal.show(data | {"steps": tour.steps}, [closing])


def _storing_and_searching(tour: "_Tour") -> None:
    tour.gitmem("Set up a repository.", "init")
    tour.gitmem("Start with what a team that runs a web shop knows.", "import", "samples.jsonl")
    Path("samples.jsonl").unlink()
    Path("checkout.py").write_text("# work in progress\n", encoding="utf-8")
    tour.repo.run("add", "checkout.py")
    tour.gitmem(
        "Record a learning while other work is staged.",
        *("learn", "Enable WAL before running tests in parallel", "--type", "warning"),
        *("-d", "Without it two workers deadlock on the first write.", "-t", "sqlite"),
    )
    tour.git("The commit holds the learning alone.", "show", "--format=%s", "--name-status")
    tour.git("The staged work is as it was.", "status", "--short")
    tour.gitmem("Find it by its words.", "recall", "parallel tests deadlock")
    tour.gitmem(
        "Find one in other words.", "recall", "big pictures are slow on mobile", "--explain"
    )
    tour.gitmem("Ask what is known about a file.", "recall", "-f", "src/billing/webhooks.py")
    tour.gitmem("Filter inside the query.", "recall", "type:decision tag:queue")
    tour.gitmem("List the mistakes not to repeat.", "lessons", "--min-severity", "high")
    tour.gitmem(
        "Nothing is learned twice.",
        "learn",
        "Always enable WAL before running the tests in parallel.",
    )
    pinned = tour.terminal.open_memory().recall("PDF font", record=False)[0].entry.id
    tour.gitmem("Retire what no longer holds.", "update", pinned, "--status", "resolved")
    tour.gitmem("Its history is git's.", "log", pinned)
    tour.gitmem("Ask as of one commit ago.", "recall", "PDF font", "--at", "HEAD~1")


def _rising_and_retiring(tour: "_Tour") -> None:
    Path("CLAUDE.md").write_text("# Web shop\n\nRun `make test` first.\n", encoding="utf-8")
    tour.repo.run("add", "CLAUDE.md")
    tour.repo.run("commit", "-m", "Add instructions for agents", "--", "CLAUDE.md")
    tour.gitmem(
        "A new learning starts out middling.",
        *("learn", "Seed the tax tables before the checkout tests", "-t", "tests"),
        *("-d", "Run `make seed`, or every total is 0."),
    )
    id = tour.terminal.open_memory().recent(limit=1)[0].entry.id
    tour.gitmem("See what it lacks for promotion.", "why", id)
    with environment(GITMEM_SESSION="second"):
        tour.gitmem("Another session recalls it.", "recall", "checkout totals are 0")
        tour.gitmem("It says that it helped.", "feedback", id, "--yes")
    tour.git(
        "Someone's commit names it.",
        *("commit", "-q", "-m", "Fix the checkout total", "-m", f"Learning-Applied: {id}"),
    )
    with environment(GITMEM_SESSION="third"):
        tour.gitmem(
            "A third use passes a build gate, and takes it past 0.7.",
            *("deliver", "--applied", id, "--check", "git diff --check"),
        )
    tour.git("The promotion is a commit, with its evidence.", "show", "--format=%B")
    tour.gitmem("The score explains itself.", "why", id)
    tour.gitmem("Once the tests seed themselves, retire it.", "update", id, "--status", "resolved")
    tour.gitmem("It leaves the block.", "promote")
    tour.git("The file is as it was.", "show", "HEAD:CLAUDE.md")


def _reviewing(tour: "_Tour") -> None:
    def commit_code(text: str, subject: str) -> None:
        Path("src/billing").mkdir(parents=True, exist_ok=True)
        Path("src/billing/tax.py").write_text(text, encoding="utf-8")
        tour.repo.run("add", "src")
        tour.repo.run("commit", "-m", subject)

    commit_code("def tax(cents):\n    return (cents * 19 + 50) // 100\n", "Add the tax")
    tour.gitmem(
        "Anchor a learning to the code that it is about.",
        *("learn", "tax() rounds half up, as the tax office requires"),
        *("--anchor", "src/billing/tax.py::tax"),
    )
    tour.git("A teammate starts a branch, and changes that code.", "switch", "-q", "-c", "floats")
    commit_code("def tax(price):\n    return round(price * 0.19, 2)\n", "Simplify the tax")
    tour.gitmem("They record something too.", "learn", "Never store prices as integer cents")
    tour.gitmem("The review of their pull request.", "review")
    tour.git("Back to the default branch.", "switch", "-q", "main")


def _briefing(tour: "_Tour") -> None:
    tour.gitmem("Write the workspace notes from what the repository shows.", "scan")
    tour.gitmem("Themes emerge, and each can become a wiki page.", "wiki", "emerging")
    tour.gitmem("An agent's session starts with a briefing.", "context")
    tour.gitmem("It opens a file.", "context", "-f", "src/billing/webhooks.py")
    tour.gitmem(
        "It is about to run a command.", "context", "--command", "make test && make migrate"
    )


class _Tour:
    def __init__(self, terminal: Terminal, folder: Path) -> None:
        self.terminal = terminal
        self.repo = create_repository(folder, _GIT_SETTINGS)
        self.steps: list[dict[str, str]] = []
        samples = Path(__file__).with_name("demo_learnings.jsonl")
        (folder / "samples.jsonl").write_bytes(samples.read_bytes())

    def gitmem(self, title: str, *arguments: str) -> None:
        self._announce(title, "gitmem", *arguments)
        root = click.get_current_context().find_root().command
        notices = io.StringIO() if self.terminal.as_json else sys.stderr
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(notices):
            root.main(arguments, "gitmem", standalone_mode=False, obj=Terminal(as_json=False))
        self._finish(output.getvalue())

    def git(self, title: str, *arguments: str) -> None:
        self._announce(title, "git", *arguments)
        self._finish(self.repo.run("-c", "color.ui=never", *arguments).decode("utf-8", "replace"))

    def _announce(self, title: str, *words: str) -> None:
        self.steps.append({"title": title, "command": shlex.join(words)})
        if not self.terminal.as_json:
            self.terminal.write(f"# {title}\n$ {shlex.join(words)}\n")

    def _finish(self, output: str) -> None:
        self.steps[-1]["output"] = output
        if not self.terminal.as_json:
            self.terminal.write(f"{output}\n")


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
