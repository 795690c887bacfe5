"""The team's settings."""

from typing import Any, NoReturn

SUBJECT_PLACEHOLDERS = ("action", "summary", "id", "type")


# Not a dataclass: importing those would take a sixth of the time of an agent's hook.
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
    context_budget: int = 600
    context_min_score: float = 0.33
    briefing_budget: int = 2400
    workspace_notes: str = "on_change"
    wiki_folder: str = ".trw/wiki"
    wiki_threshold: int = 90
    wiki_commit_drafts: bool = False
    fsync_on_append: bool = False

    def __init__(self, **settings: Any) -> None:
        defaults = {name: getattr(MemoryConfig, name) for name in MemoryConfig.__annotations__}
        if unknown := settings.keys() - defaults.keys():
            raise TypeError(f"There is no setting {min(unknown)}.")
        vars(self).update(defaults | settings)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("Settings are changed in .trw/config.yaml.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MemoryConfig) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(vars(self).values()))

    def __repr__(self) -> str:
        changed = (name for name, value in vars(self).items() if value != getattr(type(self), name))
        shown = dict.fromkeys(["commit", *changed])
        return f"MemoryConfig({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"
