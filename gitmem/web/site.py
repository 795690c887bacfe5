"""What one server serves, and who is asking."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gitmem import Memory
from gitmem.git.repository import Repository
from gitmem.model.reporter import NoticeHandler


@dataclass(kw_only=True)
class Site:
    """`projects` are the repositories by name, the default first. `hosts` are besides loopback.

    `key` is in the sign-in link, and `cookie` is what that gives. Both end with the server.
    """

    projects: Mapping[str, Repository]
    needs_token: bool = True
    hosts: Sequence[str] = ()
    toolsets: Sequence[str] = ()
    refresh_seconds: float = 30 * 60
    key: str = field(default_factory=secrets.token_urlsafe)
    cookie: str = field(default_factory=secrets.token_urlsafe)
    is_installing: bool = False
    install_fault: str | None = None


@dataclass(kw_only=True)
class Visitor:
    """Without a `token`, the owner. `notices` collects the warnings of this request."""

    site: Site
    project: str
    token: str | None
    session: str | None
    interface: str
    notices: list[str] = field(default_factory=list)

    @property
    def projects(self) -> list[str]:
        """A token is of one clone, and is told of no other."""
        return [self.project] if self.token else list(self.site.projects)

    def memory(self, on_notice: NoticeHandler | None = None) -> Memory:
        return Memory.open(
            self.site.projects[self.project],
            on_notice=on_notice or self.notices.append,
            interface=self.interface,
            token=self.token,
            session=self.session,
        )


def named_projects(roots: Sequence[Path]) -> dict[str, Repository]:
    names: dict[str, Repository] = {}
    for root in dict.fromkeys(roots):
        numbered = (f"{root.name}-{n}" if n > 1 else root.name for n in range(1, len(roots) + 1))
        names[next(name for name in numbered if name not in names)] = Repository(root)
    return names
