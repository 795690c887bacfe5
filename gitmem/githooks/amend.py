"""Putting right an amend that was meant for the user's last commit, but met one of gitmem's.

No hook can tell beforehand that `git commit -m` is an amend, so this runs afterwards. The branch
ends at the very tree that the user committed, and so the index and the work tree need no change.
"""

from collections.abc import Mapping, Sequence

from gitmem.git.commit_blockers import is_rebasing
from gitmem.git.history import LOG, are_ancestors, files_changed_by
from gitmem.git.objects import TreeFile, files_at, read_object
from gitmem.git.repository import GitFailure, Repository
from gitmem.git.rewrite import (
    Commit,
    files_changed,
    is_signed,
    read_commit,
    tree_with_files,
    write_commit,
)
from gitmem.model.findings import InvalidInput
from gitmem.model.text import one_line
from gitmem.promotion.block import Content, with_content
from gitmem.store import layout
from gitmem.store.store import Store

# hooks/post-rewrite asks git the same.
_OWN_COMMITS = ("--walk-reflogs", "-500", "--grep-reflog=^gitmem: ", "--format=%at %s")


def repair_amend(store: Store) -> None:
    repo = store.repo
    last = repo.ask(*LOG, "--walk-reflogs", "-1", "--format=%H %gs", "HEAD", "--") or ""
    head, _, action = last.partition(" ")
    if is_rebasing(repo) or not action.startswith("commit (amend)"):
        return
    ours, users = _commits_on_top(repo, "HEAD@{1}")
    if not ours:
        return
    old, new = ours[-1], read_commit(repo, head)
    changed = files_changed(repo, old.id, new.id)
    files = {path: changed[path] for path in changed if not _is_gitmems(store, path, old, new)}
    if not files:
        if users and not changed and _new_message(old, new):
            store.reporter.notice(f"That reworded gitmem's commit. Yours is {_name(users)}.")
        return
    sign = repo.enabled("commit.gpgsign") or is_signed(repo, new.id)
    try:
        if users and _can_amend(store, users, ours, files):
            tip, amended = _amend_below(repo, users, ours, new, files, sign)
            outcome = f"is now in your own commit, {_name(read_commit(repo, amended))}"
        else:
            usual = f"fixup! {users.subject}\n" if users else f"Change {min(files)}\n"
            message = _new_message(old, new) or usual
            own = new._replace(parents=[old.id], author=(), message=message)
            tip = write_commit(repo, own, sign=sign)
            outcome = f"is now a commit of its own, {_name(read_commit(repo, tip))}"
        repo.run("update-ref", "-m", "amend: put right by gitmem", "HEAD", tip, new.id)
    except GitFailure as failure:
        undo = f"`git reset --soft {old.id[:12]}` undoes the amend"
        outcome = f"could not be moved out ({failure.reason}); {undo}"
    store.reporter.notice(f"You amended a commit of gitmem's. Your change {outcome}.")


def _commits_on_top(repo: Repository, tip: str) -> tuple[list[Commit], Commit | None]:
    """Return the run of gitmem's commits that ends at `tip`, oldest first, and the one below it.

    The reflog says which gitmem made, whatever `commit_subject` is. They are known by date and
    subject, which a rebase keeps.
    """
    branch = repo.branch()
    logs = ["HEAD", f"refs/heads/{branch}"] if branch else ["HEAD"]
    made = repo.run(*LOG, *_OWN_COMMITS, *logs, "--").decode("utf-8", "replace").split("\n")
    ours: list[Commit] = []
    commit = read_commit(repo, tip)
    while f"{commit.author[2].split()[0].removeprefix('@')} {commit.subject}" in made:
        ours.insert(0, commit)
        if not commit.parents:
            return ours, None
        commit = read_commit(repo, commit.parents[0])
    return ours, commit


def _is_gitmems(store: Store, path: str, old: Commit, new: Commit) -> bool:
    """Return whether a change is to gitmem's own files, or only to its block in a file."""
    if path.startswith((f"{layout.TRW}/", f"{store.config.wiki_folder}/")):
        return True
    if not path.endswith((".md", ".mdc")):
        return False
    before, after = (files_at(store.repo, commit.id, path).get(path) for commit in (old, new))
    if not (before and after and before.is_regular and before.mode == after.mode):
        return False
    texts = (read_object(store.repo, file.oid) for file in (before, after))
    try:
        return len({with_content(text, path, Content(None)) for text in texts}) == 1
    except InvalidInput:
        return False


def _can_amend(
    store: Store, users: Commit, ours: Sequence[Commit], files: Mapping[str, TreeFile]
) -> bool:
    """Return whether the user's commit is theirs to rewrite, and can take the files as they are."""
    repo, default = store.repo, store.refs().default
    if repo.is_shallow and not users.parents:
        return False
    if default:
        settled = [default.remote_tip] if repo.branch() == default.name else default.tips
        if any(tip and are_ancestors(repo, [users.id], [tip]) for tip in settled):
            return False
    return not any(path in files for commit in ours for path in files_changed_by(repo, commit.id))


def _amend_below(
    repo: Repository,
    users: Commit,
    ours: Sequence[Commit],
    new: Commit,
    files: Mapping[str, TreeFile],
    sign: bool,
) -> tuple[str, str]:
    """Amend the user's commit, and put gitmem's on it again. Return the tip and that commit."""
    old = ours[-1]
    message = _new_message(old, new)
    wanted = users._replace(
        tree=tree_with_files(repo, users.tree, files),
        author=users.author if new.author == old.author else new.author,
        message=message or users.message,
    )
    tip = amended = write_commit(repo, wanted, sign=sign)
    for commit in ours[:-1]:
        tree = tree_with_files(repo, commit.tree, files)
        tip = write_commit(repo, commit._replace(tree=tree, parents=[tip]), sign=sign)
    # Whatever was added to gitmem's message stays in it.
    top = old._replace(tree=new.tree, parents=[tip], message=(old if message else new).message)
    repo.ask("notes", "copy", "--for-rewrite=amend", stdin=f"{users.id} {amended}\n".encode())
    return write_commit(repo, top, sign=sign), amended


def _new_message(old: Commit, new: Commit) -> str | None:
    """Return the message that the user wrote, less what the editor still held of gitmem's."""
    if old.subject in new.subject:
        return None
    theirs = set(filter(str.strip, old.message.splitlines()))
    lines = [line for line in new.message.split("\n") if line not in theirs]
    return "\n".join(lines).strip() + "\n"


def _name(commit: Commit) -> str:
    return f'{commit.id[:7]} "{one_line(commit.subject, 50)}"'
