"""The team's settings."""

from dataclasses import dataclass

SUBJECT_PLACEHOLDERS = ("action", "summary", "id", "type")


@dataclass(frozen=True, kw_only=True)
class MemoryConfig:
    """The settings under `gitmem:` in .trw/config.yaml."""

    commit: str = "now"
    commit_subject: str = "chore(memory): {action} {summary}"
    default_branch: str | None = None
    recall_limit: int = 10
    recall_min_score: float = 0.3
