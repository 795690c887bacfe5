"""A memory for coding agents and their teams that lives in the git repository.

The names in `__all__` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitmem.agents.context.answering import Context
    from gitmem.agents.scanning.scanning import ScanResult
    from gitmem.agents.setup.connecting import ClientSetup, SetupFile, SetupResult
    from gitmem.agents.workspace.notes import Note
    from gitmem.exchange.importing import ImportResult
    from gitmem.exchange.intake import ImportedFile
    from gitmem.exchange.mining.proposing import Proposal
    from gitmem.health.doctor import Check
    from gitmem.health.indexes import IndexState
    from gitmem.health.overview import Overview
    from gitmem.health.report import HealthReport
    from gitmem.health.status import Status
    from gitmem.lifecycle.anchors.verifying import Verification
    from gitmem.lifecycle.consolidation.consolidating import Consolidation, Faded
    from gitmem.lifecycle.consolidation.grouping import Contradiction, Group
    from gitmem.lifecycle.delivering import Delivery, OutdatedNote
    from gitmem.lifecycle.explaining import Explanation, Factor, Step
    from gitmem.lifecycle.gate import Gate
    from gitmem.lifecycle.hit import Hit
    from gitmem.lifecycle.promotion.promoting import PromotionResult
    from gitmem.lifecycle.results import FieldChange, FilesResult, Revision, WriteResult
    from gitmem.lifecycle.usage.feedback import FeedbackResult
    from gitmem.lifecycle.usage.listing import UsageEvent
    from gitmem.lifecycle.usage.reliance import Reliance
    from gitmem.memory import Memory
    from gitmem.memory.wiki import Wiki
    from gitmem.model.anchor import Anchor
    from gitmem.model.config import MemoryConfig
    from gitmem.model.entry import Lesson, MemoryEntry
    from gitmem.model.errors import GitmemError
    from gitmem.model.findings import Finding
    from gitmem.store.audit import AuditRecord
    from gitmem.store.sources import Source
    from gitmem.store.tokens import Token
    from gitmem.store.validation import Validation
    from gitmem.team.changes import LearningChange
    from gitmem.team.hooks.installing import HookState
    from gitmem.team.mounting import SourceResult
    from gitmem.team.review.blocks import BlockChange
    from gitmem.team.review.reviewing import Review
    from gitmem.team.sharing import SyncResult
    from gitmem.wiki.editing import PageResult
    from gitmem.wiki.emerging import Theme
    from gitmem.wiki.reading import WikiPage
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
    "exchange.mining.proposing": ("Proposal",),
    "exchange.intake": ("ImportedFile",),
    "health.report": ("HealthReport",),
    "health.overview": ("Overview",),
    "wiki.editing": ("PageResult",),
    "wiki.synthesis": ("Synthesis",),
    "wiki.emerging": ("Theme",),
    "wiki.reading": ("WikiPage",),
    "memory.wiki": ("Wiki",),
    "store.tokens": ("Token",),
    "agents.setup.connecting": ("ClientSetup", "SetupFile", "SetupResult"),
    "agents.scanning.scanning": ("ScanResult",),
    "agents.workspace.notes": ("Note",),
    "agents.context.answering": ("Context",),
    "memory": ("Memory",),
    "model.config": ("MemoryConfig",),
    "model.entry": ("Lesson", "MemoryEntry"),
    "model.errors": ("GitmemError",),
    "model.findings": ("Finding",),
    "store.validation": ("Validation",),
    "lifecycle.results": ("FieldChange", "FilesResult", "Revision", "WriteResult"),
    "lifecycle.hit": ("Hit",),
    "exchange.importing": ("ImportResult",),
    "health.doctor": ("Check",),
    "health.indexes": ("IndexState",),
    "health.status": ("Status",),
    "lifecycle.anchors.verifying": ("Verification",),
    "lifecycle.usage.reliance": ("Reliance",),
    "model.anchor": ("Anchor",),
    "store.sources": ("Source",),
    "team.changes": ("LearningChange",),
    "team.hooks.installing": ("HookState",),
    "team.mounting": ("SourceResult",),
    "team.review.blocks": ("BlockChange",),
    "team.review.reviewing": ("Review",),
    "team.sharing": ("SyncResult",),
    "lifecycle.consolidation.consolidating": ("Consolidation", "Faded"),
    "lifecycle.consolidation.grouping": ("Contradiction", "Group"),
    "lifecycle.delivering": (
        "OutdatedNote",
        "Delivery",
    ),
    "lifecycle.explaining": ("Explanation", "Factor", "Step"),
    "lifecycle.gate": ("Gate",),
    "lifecycle.promotion.promoting": ("PromotionResult",),
    "lifecycle.usage.feedback": ("FeedbackResult",),
    "lifecycle.usage.listing": ("UsageEvent",),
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
