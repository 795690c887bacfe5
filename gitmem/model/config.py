"""The team's settings."""

from dataclasses import dataclass, fields

SUBJECT_PLACEHOLDERS = ("action", "summary", "id", "type")


@dataclass(frozen=True, kw_only=True, repr=False)
class MemoryConfig:
    """The settings under `gitmem:` in .trw/config.yaml."""

    commit: str = "now"
    commit_subject: str = "chore(memory): {action} {summary}"
    default_branch: str | None = None
    recall_limit: int = 10
    recall_min_score: float = 0.3
    recall_user_tier_cap: int = 5
    recall_source_cap: int = 3
    recall_reviewed_only: bool = False
    weight_utility: float = 0.45
    weight_recency: float = 0.25
    weight_frequency: float = 0.2
    weight_specificity: float = 0.1
    half_life_days: float = 30
    promote_at: float = 0.7
    demote_below: float = 0.5
    prune_below: float = 0.1
    promote_targets: tuple[str, ...] = ()
    promote_budget: int = 2048
    promote_on_deliver: str = "default_branch"
    events_branch: str = "gitmem-events"
    share_events: str = "manual"
    sources: tuple[tuple[str, str], ...] = ()
    fsync_on_append: bool = False

    def __repr__(self) -> str:
        changed = (f for f in fields(self)[1:] if getattr(self, f.name) != f.default)
        shown = ["commit", *(field.name for field in changed)]
        return f"MemoryConfig({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"
