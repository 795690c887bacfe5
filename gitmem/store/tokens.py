"""Access tokens. Only their hashes are kept, in the git directory, where no commit can reach."""

import hashlib
import hmac
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from gitmem.filesystem.atomic import write_atomically
from gitmem.filesystem.locks import file_lock
from gitmem.git.repository import Repository
from gitmem.model.dates import DATE_HINT, iso, now, parse_date, parse_span
from gitmem.model.errors import GitmemError
from gitmem.model.findings import invalid
from gitmem.model.text import one_line
from gitmem.store.audit import audit
from gitmem.store.clone_state import git_state_folder
from gitmem.store.permissions import ALL_TIERS, Rights, partition_key
from gitmem.store.store import Store


@dataclass(frozen=True, kw_only=True)
class Token:
    """An access token. Empty `partitions` means all. `secret` is set only when it is created."""

    name: str
    write: bool
    tiers: tuple[str, ...]
    partitions: tuple[str, ...]
    created: datetime
    expires: datetime | None
    secret: str | None = field(default=None, repr=False)

    @property
    def expired(self) -> bool:
        return self.expires is not None and self.expires <= now()


def create_token(
    store: Store,
    name: str,
    *,
    write: bool,
    tiers: Sequence[str],
    partitions: Sequence[str],
    expires: str | None,
) -> Token:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        hint = "Use up to 64 letters, digits, dots and hyphens."
        raise invalid("schema", f"{one_line(name, 40)!r} is not allowed", hint, field="name")
    if unknown := [tier for tier in tiers if tier not in ALL_TIERS]:
        hint = f"Use any of: {', '.join(ALL_TIERS)}."
        raise invalid("schema", f"{one_line(unknown[0], 40)!r} is not allowed", hint, field="tiers")
    secret = f"gmt_{os.urandom(24).hex()}"
    record = {
        "hash": _hash(secret),
        "write": write,
        "tiers": list(dict.fromkeys(tiers or ["project"])),
        "partitions": list(dict.fromkeys(map(partition_key, partitions))),
        "created": iso(now()),
        "expires": None if expires is None else iso(_parse_expiry(expires)),
    }
    with file_lock(store.state.folder / "tokens.lock"):
        records = _read(store.repo)
        if name in records:
            hint = f"Choose another name, or run `gitmem token revoke {name}` first."
            raise GitmemError("token_exists", f"there is a token named {name} already", hint)
        _write(store.repo, records | {name: record})
    audit(store, "create token", note=name)
    return replace(_token(name, record), secret=secret)


def list_tokens(repo: Repository) -> list[Token]:
    return [_token(name, record) for name, record in _read(repo).items()]


def revoke_token(store: Store, name: str) -> Token:
    with file_lock(store.state.folder / "tokens.lock"):
        records = _read(store.repo)
        if name not in records:
            message = f"no token is named {one_line(name, 70)!r}"
            raise GitmemError("not_found", message, "`gitmem token list` shows them.")
        token = _token(name, records.pop(name))
        _write(store.repo, records)
    audit(store, "revoke token", note=name)
    return token


def rights_of(repo: Repository, secret: str) -> Rights:
    """Return a token's rights. Nothing is cached, so revocation and expiry apply at once."""
    hint = "The owner of this clone can make one with `gitmem token create`."
    if not secret.strip():
        raise GitmemError("bad_token", "this needs a token, and none was given", hint)
    for name, record in _read(repo).items():
        if hmac.compare_digest(record["hash"], _hash(secret)):
            token = _token(name, record)
            if token.expired:
                raise GitmemError("bad_token", f"the token {name} has expired", hint)
            return Rights(name, token.write, token.tiers, token.partitions)
    raise GitmemError("bad_token", "the token is unknown here, or was revoked", hint)


def _hash(secret: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.strip().encode("utf-8", "replace")).hexdigest()


def _parse_expiry(text: str) -> datetime:
    hint = f"Give a span such as 30m, 12h or 7d, or a date. {DATE_HINT}"
    try:
        span = parse_span(text)
        moment = parse_date(text) if span is None else now() + span
    except ValueError as cause:
        raise invalid("schema", f"{one_line(text, 40)!r} {cause}", hint, field="expires") from None
    if moment <= now():
        raise invalid("schema", "is not in the future", hint, field="expires")
    return moment


def _token(name: str, record: dict[str, Any]) -> Token:
    return Token(
        name=name,
        write=record["write"] is True,
        tiers=tuple(record["tiers"]),
        partitions=tuple(record["partitions"]),
        created=datetime.fromisoformat(record["created"]),
        expires=record["expires"] and datetime.fromisoformat(record["expires"]),
    )


def _file(repo: Repository) -> Path:
    return git_state_folder(repo) / "tokens.json"


def _read(repo: Repository) -> dict[str, dict[str, Any]]:
    try:
        records: dict[str, dict[str, Any]] = json.loads(_file(repo).read_bytes())["tokens"]
        for name, record in records.items():
            _token(name, record)
            bytes.fromhex(record["hash"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        hint = "Delete it, and make the tokens again."
        raise GitmemError("bad_token", f"{_file(repo)} is damaged", hint) from None
    return records


def _write(repo: Repository, records: dict[str, dict[str, Any]]) -> None:
    data = json.dumps({"schema": 1, "tokens": records}, indent=2).encode()
    write_atomically(_file(repo), data, durable=True)
    _file(repo).chmod(0o600)
