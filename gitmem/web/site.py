"""A server's state (Site), and one request's caller (Visitor)."""

import secrets
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from gitmem import GitmemError, IndexState, Memory
from gitmem.api.serialize import Json
from gitmem.git.repository import Repository
from gitmem.model.reporter import NoticeHandler
from gitmem.web.page_words import for_a_page


@dataclass(kw_only=True)
class Site:
    """One server's settings and state. `projects` stay open, and the first is the default.

    `hosts` are allowed besides loopback. The sign-in link trades `key` for `cookie`.
    """

    projects: Mapping[str, Repository]
    needs_token: bool = True
    hosts: Sequence[str] = ()
    toolsets: Sequence[str] = ()
    refresh_seconds: float = 30 * 60
    key: str = field(default_factory=secrets.token_urlsafe)
    cookie: str = field(default_factory=secrets.token_urlsafe)
    is_installing: bool = False
    install_error: str | None = None

    def install_model(self, memory: Memory) -> None:
        """Download the model in a thread, unless that is under way."""

        def work() -> None:
            try:
                memory.embed()
            except GitmemError as error:
                self.install_error = f"{error.message}. {error.hint}"
            finally:
                self.is_installing = False

        # This raises for anyone but the owner, before a download starts.
        memory.embed_status()
        if not self.is_installing:
            self.is_installing, self.install_error = True, None
            threading.Thread(target=work, daemon=True).start()

    def model_state(self, index: IndexState) -> str:
        if self.is_installing:
            return "installing"
        if index.model:
            return "installed"
        return "turned off" if index.embedder == "noop" else "not installed"


@dataclass(kw_only=True)
class Visitor:
    """The caller of one request: the owner if `token` is None. `notices` collects warnings."""

    site: Site
    project: str
    token: str | None
    session: str | None
    interface: str
    notices: list[str] = field(default_factory=list)

    @property
    def projects(self) -> list[str]:
        """Return the projects that the caller may see. A token sees only its own."""
        return [self.project] if self.token else list(self.site.projects)

    def memory(self, on_notice: NoticeHandler | None = None) -> Memory:
        return Memory.open(
            self.site.projects[self.project],
            on_notice=on_notice or self.notices.append,
            interface=self.interface,
            token=self.token,
            session=self.session,
        )

    def with_notices(self, data: Json) -> Json:
        notices = list(filter(None, map(self.worded, list(self.notices))))
        return data | ({"notices": notices} if notices else {})

    def worded(self, message: str) -> str:
        """Return a message as this caller should read it."""
        return (
            for_a_page(message, self.memory(lambda _: None)) if self.interface == "web" else message
        )


def named_projects(roots: Sequence[Path]) -> dict[str, Repository]:
    """Open each repository under its folder's name, numbering repeats: shop, shop-2."""
    names: dict[str, Repository] = {}
    for root in dict.fromkeys(roots):
        numbered = (f"{root.name}-{n}" if n > 1 else root.name for n in range(1, len(roots) + 1))
        names[next(name for name in numbered if name not in names)] = Repository(root)
    return names
