"""The commands status, doctor, validate, index, embed and completion."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import click
from click.shell_completion import get_completion_class

import gitmem
from gitmem.cli import views
from gitmem.cli.options import AT, choice, command, flag
from gitmem.cli.terminal import Terminal
from gitmem.model.secrets import shortened
from gitmem.model.text import count
from gitmem.search.embedding.settings import EMBEDDERS


@command()
def status(terminal: Terminal) -> None:
    """Show counts, uncommitted learnings and the state of search."""
    state = terminal.memory.status()
    data = asdict(state)
    del data["index"]
    terminal.show(index_json(state.index) | data, _status_lines(state))


@command()
def doctor(terminal: Terminal) -> int:
    """Check git, config, hooks, learnings, index and model."""
    checks = terminal.memory.doctor()
    healthy = all(check.status != "error" for check in checks)
    lines = []
    for check in checks:
        lines.append(f"{check.status:<8} {check.name}: {check.message}")
        if check.hint:
            lines.append(f"{'':<8} hint: {check.hint}")
    return terminal.show_verdict(healthy, {"checks": list(map(asdict, checks))}, lines)


@command(
    click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path()),
    flag("--staged", help="Check what is staged, not the work tree."),
    flag("--fix", help="Fill in the id, date, type and status of files written by hand."),
)
def validate(terminal: Terminal, paths: tuple[str, ...], staged: bool, fix: bool) -> int:
    """Check learnings and the config for schema errors and secrets.

    Errors make the exit code 1; warnings do not. --fix commits nothing.
    """
    if staged and fix:
        raise click.UsageError("--fix changes the work tree, so it cannot go with --staged.")
    result = terminal.memory.validate(*paths, staged=staged, fix=fix)
    return terminal.show_verdict(result.ok, asdict(result), views.validation_lines(result))


@command(flag("--rebuild", help="Read every file again."), AT)
def index(terminal: Terminal, rebuild: bool, at: str | None) -> None:
    """Update the search index now, as every read does."""
    state = terminal.memory.index(rebuild=rebuild, at=at)
    lines = [f"Indexed {count(state.learnings, 'learning')}.", search_line(state)]
    terminal.show(index_json(state), lines)


@command(
    flag("--all", help="Compute every vector again."),
    flag("--status", help="Only show the model and how many learnings have a vector."),
    click.option("--embedder", type=choice(EMBEDDERS), help="Use this embedder for this run."),
)
def embed(terminal: Terminal, all: bool, status: bool, embedder: str | None) -> None:
    """Fetch the embedding model and compute missing vectors."""
    if all and status:
        raise click.UsageError("--status changes nothing, so it cannot go with --all.")
    if status:
        state, lines = terminal.memory.embed_status(embedder=embedder), []
    else:
        state = terminal.memory.embed(all=all, embedder=embedder)
        lines = [f"Computed {count(state.computed, 'vector')}."]
    terminal.show(index_json(state), [*lines, search_line(state)])


@command(click.argument("shell", type=choice(("bash", "zsh", "fish"))))
def completion(terminal: Terminal, shell: str) -> None:
    """Print the shell completion script.

    \b
    bash, zsh: eval "$(gitmem completion bash)"
    fish:      gitmem completion fish | source
    """
    root = click.get_current_context().find_root().command
    completer = get_completion_class(shell)
    assert completer
    script = completer(root, {}, "gitmem", "_GITMEM_COMPLETE").source()
    terminal.show({"shell": shell, "script": script}, script.splitlines())


def _status_lines(state: "gitmem.Status") -> Iterator[str]:
    yield count(state.index.learnings, "learning") + _counts_text(state.by_status)
    if state.by_type:
        yield "Types" + _counts_text(state.by_type)
    if state.index.skipped:
        yield f"{count(state.index.skipped, 'file')} skipped; `gitmem validate` says why."
    yield search_line(state.index)
    if state.remote and state.unshared_events:
        events = count(state.unshared_events, "event")
        yield f"{events} not yet shared with {state.remote}; `gitmem sync` does that."
    yield from map(views.source_line, state.sources)
    if state.user_tier:
        yield f"Your own tier is in {state.user_tier}"
    stranded = [f"{id}  {shortened(summary, 100)}" for id, summary in state.stranded.items()]
    for heading, paths in (
        ("Pending, for `gitmem commit`:", state.pending),
        ("Changed, committed only by name or with --all:", state.uncommitted),
        ("Waiting for `gitmem propose`, or for its merge:", state.waiting),
        ("On no branch any longer, and in `gitmem inbox`:", stranded),
    ):
        if paths:
            yield heading
            yield from (f"  {line}" for line in views.first_few(paths, 5))
    if not state.initialised:
        yield "`gitmem init` has not run here; the default settings apply."


def index_json(state: "gitmem.IndexState") -> dict[str, Any]:
    return asdict(state) | {"search": state.search}


def search_line(state: "gitmem.IndexState") -> str:
    if state.model:
        share = f"; {state.embedded:,} of {state.learnings:,} embedded" if state.learnings else ""
        if state.embedded < state.learnings:
            finisher = "`gitmem embed`" if state.embedder == "openai" else "The next search"
            share += f". {finisher} does the rest"
        return f"Search: keywords (BM25) and embeddings from {state.model}{share}."
    reason = "no embedding model is installed. `gitmem embed` fetches one"
    if state.embedder == "noop":
        reason = "embeddings are turned off"
    return f"Search: keywords (BM25) only; {reason}."


def _counts_text(counts: Mapping[str, int]) -> str:
    ordered = sorted(counts.items(), key=lambda item: -item[1])
    return ": " + ", ".join(f"{number:,} {name}" for name, number in ordered) if ordered else ""
