"""The user's git works while gitmem waits for a signature."""

import os

import pytest

from tests.repos import posix_only

pytestmark = posix_only


def sign_with(repo, script):
    """Signs with a stand-in that runs the script, and notes each call in .git/asked."""
    reply = r"printf '\n[GNUPG:] SIG_CREATED D\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'"
    repo.hook("signer", f"cat >/dev/null; echo >>.git/asked\n{script}\n{reply}")
    repo.git("config", "gpg.program", repo.root / ".git/hooks/signer")
    repo.git("config", "commit.gpgSign", "true")


@pytest.mark.parametrize(("commits", "signatures"), [(1, 2), (3, 3)])
def test_the_user_can_commit_during_every_signature(repo, commits, signatures):
    mine = "git commit -q --allow-empty --no-gpg-sign -m Mine"
    script = f"[ $(wc -l <.git/asked) -gt {commits} ] || {mine}"
    sign_with(repo, f"[ -e .git/index.lock ] && touch locked\n{script}")
    result = repo.memory.learn("One")
    assert repo.git("log", "--format=%s").count("Mine") == commits
    assert (len(repo.read(".git/asked")), result.committed) == (signatures, commits < signatures)
    assert repo.status() == [f"?? {result.path}"] * result.pending


def test_an_editor_that_opens_during_the_signature_defers(repo, monkeypatch):
    monkeypatch.setattr("gitmem.git.commit_blockers._is_in_pid_namespace", lambda: True)
    for name in ("HEAD", "logs/HEAD", "refs/heads/main"):
        os.utime(repo.root / ".git" / name, (1, 1))
    sign_with(repo, "GIT_EDITOR=false git commit --allow-empty >/dev/null 2>&1")
    assert "editor" in repo.memory.learn("One").reason
