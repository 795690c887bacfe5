"""The tiers and partitions that a caller may access. Without a token, all of them."""

from typing import NamedTuple

from gitmem.model.errors import GitmemError

ALL_TIERS = ("project", "user", "session", "source")
# For learnings that name no partition, and for workspace notes.
DEFAULT_PARTITION = "default"
_MORE_RIGHTS = "The owner of this clone can make a token with more rights."


class Rights(NamedTuple):
    """A caller's permissions. `token` is the token's name. Empty `partitions` means all."""

    token: str | None = None
    write: bool = True
    tiers: tuple[str, ...] = ALL_TIERS
    partitions: tuple[str, ...] = ()

    def partitions_in(self, tier: str) -> tuple[str, ...] | None:
        """Return the allowed partitions of a tier, or None for all."""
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
        self.require_tier("project")
        if self.partitions:
            raise self.denial("is limited to some partitions, and this needs all of them")

    def denial(self, lack: str, hint: str = _MORE_RIGHTS) -> GitmemError:
        return GitmemError("denied", f"the token {self.token} {lack}", hint)


def partition_key(name: str | None) -> str:
    return (name or "").strip().casefold() or DEFAULT_PARTITION
