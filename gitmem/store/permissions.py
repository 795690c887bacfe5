"""What one caller may reach. Without a token that is everything."""

from typing import NamedTuple

from gitmem.model.errors import GitmemError

ALL_TIERS = ("project", "user", "session", "source")
# Of the learnings that name none, and of the workspace notes.
DEFAULT_PARTITION = "default"
_MORE_RIGHTS = "The owner of this clone can make a token with more rights."


class Rights(NamedTuple):
    """`token` is its name. No `partitions` means all of them."""

    token: str | None = None
    write: bool = True
    tiers: tuple[str, ...] = ALL_TIERS
    partitions: tuple[str, ...] = ()

    def partitions_in(self, tier: str) -> tuple[str, ...] | None:
        """None for all."""
        return (self.partitions or None) if tier in self.tiers else ()

    def reaches(self, tier: str, partition: str | None = None) -> bool:
        allowed = self.partitions_in(tier)
        return allowed is None or partition_key(partition) in allowed

    def require(self, tier: str, partition: str | None = None) -> None:
        self.require_tier(tier)
        if not self.reaches(tier, partition):
            raise self.denial(f"reaches only the partitions {', '.join(self.partitions)}")

    def require_tier(self, tier: str) -> None:
        if tier not in self.tiers:
            raise self.denial(f"does not reach the {tier} tier")

    def require_whole_project(self) -> None:
        """For work that weighs every learning against the others."""
        self.require_tier("project")
        if self.partitions:
            raise self.denial("is limited to some partitions, and this needs all of them")

    def denial(self, lack: str, hint: str = _MORE_RIGHTS) -> GitmemError:
        return GitmemError("denied", f"the token {self.token} {lack}", hint)


def partition_key(name: str | None) -> str:
    return (name or "").strip().casefold() or DEFAULT_PARTITION
