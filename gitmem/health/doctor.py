"""`gitmem doctor`: checks of everything that gitmem depends on, each with a hint."""

from collections.abc import Callable
from dataclasses import dataclass

from gitmem.clients import all_clients
from gitmem.clients.base import AGENTS_MD, Client
from gitmem.deliver.build_gate import GATE_HINT
from gitmem.git.commit_blockers import has_identity, reason_to_defer
from gitmem.git.worktree import ignored
from gitmem.githooks.install import hook_states
from gitmem.health.index_and_embed import index_state
from gitmem.health.status import is_initialised, pending_paths
from gitmem.index.transaction import current_transaction, transaction
from gitmem.learnings.validate import validate
from gitmem.llm.writer import configured_writer
from gitmem.model.errors import GitmemError
from gitmem.model.secrets import redact
from gitmem.model.text import count, one_line
from gitmem.promotion.block import locate_block
from gitmem.promotion.check import check_blocks
from gitmem.promotion.loaded import loaded_texts
from gitmem.search.embedding.models import DEFAULT_MODELS
from gitmem.search.embedding.settings import choose_embedder, is_fallback
from gitmem.setup.connect import set_up_clients
from gitmem.store import layout
from gitmem.store.clone_state import CAPTURE_SETTING
from gitmem.store.init_files import outdated_schemas
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Check:
    """The result of one check. `status` is ok, warning or error."""

    name: str
    status: str
    message: str
    hint: str = ""


# A check's status, message and hint.
Verdict = tuple[str, str, str]


def run_checks(store: Store) -> list[Check]:
    checks: dict[str, Callable[[Store], Verdict]] = {
        "git": _git,
        "config": _config,
        "commits": _commits,
        "hooks": _hooks,
        "clients": _clients,
        "gate": _gate,
        "capture": _capture,
        "learnings": _learnings,
        "promotion": _promotion,
        "instructions": _instructions,
        "index": _index,
        "embeddings": _embeddings,
    }
    results = []
    for name, check in checks.items():
        try:
            status, message, hint = check(store)
        except GitmemError as error:
            status, message, hint = "error", error.message, error.hint
        results.append(Check(name=name, status=status, message=message, hint=hint))
    return results


def _git(store: Store) -> Verdict:
    if not store.state.git_dir_is_writable:
        message = f"the git directory is read-only; the cache is in {store.state.folder}"
        return "warning", message, "Learnings are written, and committed once it can be written."
    lock = store.repo.git_dir / "index.lock"
    if lock.exists():
        return "warning", "index.lock is held", f"If no git command is running, delete {lock}."
    return "ok", store.repo.ask("--version") or "git", ""


def _config(store: Store) -> Verdict:
    policy = store.config.commit
    if not is_initialised(store):
        return "warning", "not set up; the defaults apply", "Run `gitmem init`."
    if outdated_schemas(store):
        return "warning", "the schemas for editors are from another version", "Run `gitmem init`."
    return "ok", f"commit: {policy}", ""


def _commits(store: Store) -> Verdict:
    if ignored(store.repo, [layout.learning_path("L-0000000000", "")]):
        hint = f"`git check-ignore -v {layout.LEARNINGS}/x.yaml` shows the rule to change."
        return "error", f"git ignores {layout.LEARNINGS}/, so nothing can be committed", hint
    if not has_identity(store.repo):
        hint = "Set user.name and user.email with `git config`."
        return "warning", "git has no identity, so commits are deferred", hint
    reason = reason_to_defer(store.repo)
    if reason:
        return "warning", f"commits are deferred: {reason}", "They follow with a later write."
    pending = pending_paths(store)
    if pending:
        return "warning", f"{count(len(pending), 'file')} pending", "Run `gitmem commit`."
    return "ok", "nothing is pending", ""


def _hooks(store: Store) -> Verdict:
    states = hook_states(store.repo)
    missed = ", ".join(state.name for state in states if not state.reached)
    reached = ", ".join(state.name for state in states if state.reached)
    if missed:
        message = f"not reached: {missed}" + (f"; reached: {reached}" if reached else "")
        hint = "They are optional. `gitmem hooks install` adds them, or says how."
        return "warning", message, hint
    return "ok", "all are reached", ""


def _clients(store: Store) -> Verdict:
    clients = set_up_clients(store)
    outdated = [client.name for client, is_outdated in clients.items() if is_outdated]
    if outdated:
        message = f"the settings for {', '.join(outdated)} are not as this release writes them"
        return "warning", message, f"`gitmem setup {' '.join(outdated)}` updates them."
    return "ok", ", ".join(client.name for client in clients) or "none is set up", ""


def _gate(store: Store) -> Verdict:
    command = store.repo.config.get("gitmem.check", "").strip()
    if not command:
        return "warning", "there is no build gate, so `deliver` credits no learning", GATE_HINT
    return "ok", one_line(redact(command), 80), ""


def _capture(store: Store) -> Verdict:
    writer = configured_writer(store.repo.config)
    worded = f"; the writer is {one_line(redact(writer.name), 40)}" if writer else ""
    is_on = store.repo.enabled(CAPTURE_SETTING)
    return "ok", ("on" if is_on else "off; `gitmem setup --capture` turns it on") + worded, ""


def _learnings(store: Store) -> Verdict:
    result = validate(store, [], staged=False, fix=False)
    if not result.findings:
        return "ok", f"{count(result.checked, 'file')} checked", ""
    first = min(result.findings, key=lambda finding: finding.severity)
    message = f"{count(len(result.findings), 'finding')}, such as {first}"
    return first.severity, message, "`gitmem validate` lists them."


def _promotion(store: Store) -> Verdict:
    result = check_blocks(store)
    if result.findings:
        return "warning", str(result.findings[0]), result.findings[0].hint
    return "ok", f"{count(result.checked, 'block')} checked", ""


def _instructions(store: Store) -> Verdict:
    def loads_block(clients: list[Client]) -> bool:
        return any(locate_block(text, path) for path, text in loaded_texts(store, clients).items())

    for client in set_up_clients(store) if loads_block(all_clients()) else ():
        if not loads_block([client]):
            file = next(iter(client.instruction_files), AGENTS_MD)
            message = f"{client.title} loads no promoted learning; its briefing has the best few"
            if store.config.promote_targets:
                return "warning", message, f"Add {file} to promote_targets, and `gitmem promote`."
            return "warning", message, f"Create {file}, and run `gitmem promote`."
    return "ok", "no client misses the promoted learnings", ""


@transaction
def _index(store: Store) -> Verdict:
    current_transaction(store).db.verify()
    return "ok", f"sound, in {store.state.cache}", ""


def _embeddings(store: Store) -> Verdict:
    embedder = choose_embedder(store)
    state = index_state(store)
    if state.embedder == "noop":
        return "ok", "turned off; search uses keywords (BM25) alone", ""
    if embedder is None:
        return "warning", "no model; search uses keywords (BM25) alone", "Run `gitmem embed`."
    embedder.embed_query("a test of the model", {})
    if embedder.is_remote and state.embedded < state.learnings:
        missing = count(state.learnings - state.embedded, "learning")
        return "warning", f"{state.model} has yet to embed {missing}", "Run `gitmem embed`."
    if is_fallback(store, embedder):
        message = (
            f"{embedder.name} stands in for {DEFAULT_MODELS[0]}, so teammates may rank otherwise"
        )
        return (
            "warning",
            message,
            "`gitmem embed` tries again. To keep it, name it in gitmem.model.",
        )
    return "ok", embedder.name, ""
