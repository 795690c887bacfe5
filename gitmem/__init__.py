"""A memory for coding agents and their teams that lives in the git repository.

The names in `__all__` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.agents.context import Context
    from gitmem.api.memory import Memory
    from gitmem.api.wiki import Wiki
    from gitmem.consolidation.consolidate import Consolidation, Faded
    from gitmem.consolidation.groups import Contradiction, Group
    from gitmem.deliver.build_gate import Gate
    from gitmem.deliver.deliver import Delivery, OutdatedNote
    from gitmem.githooks.install import HookState
    from gitmem.health.doctor import Check
    from gitmem.health.index_state import IndexState
    from gitmem.health.overview import Overview
    from gitmem.health.report import HealthReport
    from gitmem.health.status import Status
    from gitmem.importing.drafts import ImportedFile
    from gitmem.importing.import_files import ImportResult
    from gitmem.learnings.results import FieldChange, FilesResult, Hit, Revision, WriteResult
    from gitmem.learnings.validate import Validation
    from gitmem.mining.mine import Proposal
    from gitmem.model.anchor import Anchor
    from gitmem.model.config import MemoryConfig
    from gitmem.model.entry import Lesson, MemoryEntry
    from gitmem.model.errors import GitmemError
    from gitmem.model.findings import Finding
    from gitmem.notes.read import Note
    from gitmem.promotion.promote import PromotionResult
    from gitmem.promotion.why import Explanation, Factor, Step
    from gitmem.review.blocks import BlockChange
    from gitmem.review.changes import LearningChange
    from gitmem.review.review import Review
    from gitmem.review.verify import Verification
    from gitmem.scan.scan import ScanResult
    from gitmem.scoring.event_list import UsageEvent
    from gitmem.scoring.feedback import FeedbackResult
    from gitmem.scoring.reliance import Reliance
    from gitmem.setup.connect import ClientSetup, SetupFile, SetupResult
    from gitmem.store.audit import AuditRecord
    from gitmem.store.sources import Source
    from gitmem.store.tokens import Token
    from gitmem.sync.events import SyncResult
    from gitmem.sync.sources import SourceResult
    from gitmem.wiki.edit import PageResult
    from gitmem.wiki.emerging import Theme
    from gitmem.wiki.pages import WikiPage
    from gitmem.wiki.synthesis import Synthesis

__version__ = "0.1.0"

__all__ = [
    "Anchor",
    "AuditRecord",
    "BlockChange",
    "Check",
    "ClientSetup",
    "Consolidation",
    "Context",
    "Contradiction",
    "Delivery",
    "Explanation",
    "Factor",
    "Faded",
    "FeedbackResult",
    "FieldChange",
    "FilesResult",
    "Finding",
    "Gate",
    "GitmemError",
    "Group",
    "HealthReport",
    "Hit",
    "HookState",
    "ImportResult",
    "ImportedFile",
    "IndexState",
    "LearningChange",
    "Lesson",
    "Memory",
    "MemoryConfig",
    "MemoryEntry",
    "Note",
    "OutdatedNote",
    "Overview",
    "PageResult",
    "PromotionResult",
    "Proposal",
    "Reliance",
    "Review",
    "Revision",
    "ScanResult",
    "SetupFile",
    "SetupResult",
    "Source",
    "SourceResult",
    "Status",
    "Step",
    "SyncResult",
    "Synthesis",
    "Theme",
    "Token",
    "UsageEvent",
    "Validation",
    "Verification",
    "Wiki",
    "WikiPage",
    "WriteResult",
]

# Loaded on first use, so that a command pays only for the modules that it needs.
_HOMES = {
    "mining.mine": ("Proposal",),
    "importing.drafts": ("ImportedFile",),
    "health.report": ("HealthReport",),
    "health.overview": ("Overview",),
    "wiki.edit": ("PageResult",),
    "wiki.synthesis": ("Synthesis",),
    "wiki.emerging": ("Theme",),
    "wiki.pages": ("WikiPage",),
    "api.wiki": ("Wiki",),
    "store.tokens": ("Token",),
    "setup.connect": ("ClientSetup", "SetupFile", "SetupResult"),
    "scan.scan": ("ScanResult",),
    "notes.read": ("Note",),
    "agents.context": ("Context",),
    "api.memory": ("Memory",),
    "model.config": ("MemoryConfig",),
    "model.entry": ("Lesson", "MemoryEntry"),
    "model.errors": ("GitmemError",),
    "model.findings": ("Finding",),
    "learnings.validate": ("Validation",),
    "learnings.results": ("FieldChange", "FilesResult", "Hit", "Revision", "WriteResult"),
    "importing.import_files": ("ImportResult",),
    "health.doctor": ("Check",),
    "health.index_state": ("IndexState",),
    "health.status": ("Status",),
    "review.verify": ("Verification",),
    "scoring.reliance": ("Reliance",),
    "model.anchor": ("Anchor",),
    "store.sources": ("Source",),
    "review.changes": ("LearningChange",),
    "githooks.install": ("HookState",),
    "sync.sources": ("SourceResult",),
    "review.blocks": ("BlockChange",),
    "review.review": ("Review",),
    "sync.events": ("SyncResult",),
    "consolidation.consolidate": ("Consolidation", "Faded"),
    "consolidation.groups": ("Contradiction", "Group"),
    "deliver.deliver": (
        "OutdatedNote",
        "Delivery",
    ),
    "promotion.why": ("Explanation", "Factor", "Step"),
    "deliver.build_gate": ("Gate",),
    "promotion.promote": ("PromotionResult",),
    "scoring.feedback": ("FeedbackResult",),
    "scoring.event_list": ("UsageEvent",),
    "store.audit": ("AuditRecord",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"gitmem.{module}"), name)
        raise AttributeError(f"module 'gitmem' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
