"""Check a caller's permissions, and open the store for one operation.

The store's catalog then holds only the learnings that the caller may see.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from gitmem.git.repository import Repository
from gitmem.model.errors import GitmemError, io_errors
from gitmem.model.reporter import NoticeHandler, ProgressHandler, Reporter
from gitmem.store.permissions import Rights
from gitmem.store.store import Store
from gitmem.store.write_lock import recover_unless_locked

# `read_all` and `write_all` need every partition of the project. No token has `owner`.
Need = Literal["read", "write", "read_all", "write_all", "owner"]
# The operations that also see the learnings of the clone's other branches.
_ACROSS_BRANCHES = frozenset(
    (
        *("recall", "lessons", "recent", "show", "mark_shown", "feedback", "context", "hook"),
        *("learn", "lesson", "import_files", "accept", "accept_drafts", "capture", "inbox"),
        *("forget", "report"),
    )
)


class Caller(NamedTuple):
    """Who is calling. `listener` identifies one of several agents that share a session."""

    interface: str
    token: str | None = None
    session: str | None = None
    listener: str = ""
    on_notice: NoticeHandler | None = None
    on_progress: ProgressHandler | None = None


@contextmanager
def open_store(repo: Repository, caller: Caller, need: Need, operation: str) -> Iterator[Store]:
    """Open the store if the caller has the permission `need`. Denials go to the audit log."""
    with io_errors():
        store = Store(repo, Reporter(caller.on_notice, caller.on_progress), caller.interface)
        store.session.given, store.session.listener = caller.session, caller.listener
        # The web pages offer to edit all that they show, but for the list of what waits.
        is_across = operation in _ACROSS_BRANCHES and caller.interface != "web"
        store.sees_other_branches = is_across or operation == "waiting"
        try:
            if caller.token is not None:
                from gitmem.store.tokens import rights_of  # Imported late to keep hooks fast.

                store.rights = rights_of(repo, caller.token)
                _check(store.rights, need)
            recover_unless_locked(store)
            yield store
        except GitmemError as error:
            # A token gets `not_found` for what it may not see, so log that too.
            hidden = error.code == "not_found" and store.rights.token
            if hidden or error.code in ("denied", "bad_token"):
                _audit_denial(store, operation, error)
            elif (error.code, error.field) == ("not_found", "id"):
                _hint_at_other_branch(store, error)
            raise
        finally:
            store.close()


def _check(rights: Rights, need: Need) -> None:
    if need == "owner":
        hint = "No token can. Ask the owner of this clone to do it."
        raise rights.denial("cannot do what is for the owner alone", hint)
    if need in ("write", "write_all") and not rights.write:
        raise rights.denial("may only read")
    if need in ("read_all", "write_all"):
        rights.require_whole_project()


def _hint_at_other_branch(store: Store, error: GitmemError) -> None:
    """Say where a learning is, if this clone has recorded it and this work tree lacks it."""
    from gitmem.index.listing import list_work_tree
    from gitmem.model.ids import id_in_name, id_prefix
    from gitmem.store.copies import read_copies

    store.sees_other_branches = True
    store.memo.pop("listing", None)
    prefix = id_prefix(str(error.value))
    branches = list_work_tree(store).branches
    for path in read_copies(store) if store.may_have_private_refs and prefix != "L-" else ():
        id = id_in_name(path) or ""
        if id.startswith(prefix) and path in branches:
            error.hint = f"It is on {branches[path]}, and not in this work tree. Run this there."
        elif id.startswith(prefix):
            error.hint = f"If it has lost its branch, `gitmem inbox accept {id}` brings it back."


def _audit_denial(store: Store, operation: str, error: GitmemError) -> None:
    from gitmem.model.secrets import redact
    from gitmem.store.audit import audit

    with suppress(GitmemError):
        audit(store, "denied", note=redact(f"{operation}: {error.message}"))
