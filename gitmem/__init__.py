"""A memory for coding agents and their teams that lives in the git repository.

The names in `__all__` are the public API. Every submodule is private.
"""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# The only list of exports. At run time each is imported on first use, to keep start-up fast.
if TYPE_CHECKING:
    from gitmem.agents.context_result import Context as Context
    from gitmem.api.memory import Memory as Memory
    from gitmem.api.wiki import Wiki as Wiki
    from gitmem.capture.capture import CaptureResult as CaptureResult
    from gitmem.capture.drafts import Draft as Draft
    from gitmem.capture.drafts import Evidence as Evidence
    from gitmem.consolidation.consolidate import Consolidation as Consolidation
    from gitmem.consolidation.consolidate import Faded as Faded
    from gitmem.consolidation.groups import Contradiction as Contradiction
    from gitmem.consolidation.groups import Group as Group
    from gitmem.consolidation.merge import Merge as Merge
    from gitmem.deliver.build_gate import Gate as Gate
    from gitmem.deliver.deliver import Delivery as Delivery
    from gitmem.deliver.deliver import OutdatedNote as OutdatedNote
    from gitmem.githooks.install import HookState as HookState
    from gitmem.health.doctor import Check as Check
    from gitmem.health.index_and_embed import IndexState as IndexState
    from gitmem.health.report import HealthReport as HealthReport
    from gitmem.health.status import Overview as Overview
    from gitmem.health.status import Status as Status
    from gitmem.health.survey import Survey as Survey
    from gitmem.importing.import_files import ImportedFile as ImportedFile
    from gitmem.importing.import_files import ImportResult as ImportResult
    from gitmem.judging.cases import Case as Case
    from gitmem.judging.judge import Judgement as Judgement
    from gitmem.judging.verdicts import Verdict as Verdict
    from gitmem.learnings.junk import Junk as Junk
    from gitmem.learnings.validate import Validation as Validation
    from gitmem.mining.mine import Proposal as Proposal
    from gitmem.model.config import MemoryConfig as MemoryConfig
    from gitmem.model.entry import Anchor as Anchor
    from gitmem.model.entry import Lesson as Lesson
    from gitmem.model.entry import MemoryEntry as MemoryEntry
    from gitmem.model.errors import GitmemError as GitmemError
    from gitmem.model.findings import Finding as Finding
    from gitmem.model.results import CommitOutcome as CommitOutcome
    from gitmem.model.results import Conflict as Conflict
    from gitmem.model.results import FieldChange as FieldChange
    from gitmem.model.results import FilesResult as FilesResult
    from gitmem.model.results import Hit as Hit
    from gitmem.model.results import Revision as Revision
    from gitmem.model.results import WriteResult as WriteResult
    from gitmem.notes.read import Note as Note
    from gitmem.promotion.promote import PromotionResult as PromotionResult
    from gitmem.promotion.why import Explanation as Explanation
    from gitmem.promotion.why import Factor as Factor
    from gitmem.promotion.why import Step as Step
    from gitmem.removal.forget import Forgotten as Forgotten
    from gitmem.removal.uninstall import Uninstalled as Uninstalled
    from gitmem.report.report import FailureRepeats as FailureRepeats
    from gitmem.report.report import LearningUse as LearningUse
    from gitmem.report.report import Report as Report
    from gitmem.review.changes import LearningChange as LearningChange
    from gitmem.review.content import BlockChange as BlockChange
    from gitmem.review.review import Review as Review
    from gitmem.review.verify import Verification as Verification
    from gitmem.scan.scan import ScanResult as ScanResult
    from gitmem.scoring.event_list import Reliance as Reliance
    from gitmem.scoring.event_list import UsageEvent as UsageEvent
    from gitmem.scoring.feedback import FeedbackResult as FeedbackResult
    from gitmem.setup.connect import ClientSetup as ClientSetup
    from gitmem.setup.connect import SetupFile as SetupFile
    from gitmem.setup.connect import SetupResult as SetupResult
    from gitmem.store.audit import AuditRecord as AuditRecord
    from gitmem.store.sources import Source as Source
    from gitmem.store.tokens import Token as Token
    from gitmem.sync.events import SyncResult as SyncResult
    from gitmem.sync.proposal import ProposalBranch as ProposalBranch
    from gitmem.sync.sources import SourceResult as SourceResult
    from gitmem.wiki.edit import PageResult as PageResult
    from gitmem.wiki.emerging import Theme as Theme
    from gitmem.wiki.pages import BrokenPage as BrokenPage
    from gitmem.wiki.pages import WikiPage as WikiPage
    from gitmem.wiki.synthesis import Synthesis as Synthesis
else:

    @cache
    def _exports() -> dict[str, str]:
        """Return the module of each export, read from the `import X as X` lines above."""
        with open(__file__, encoding="utf-8") as file:
            lines = [line.split() for line in file]
        return {w[3]: w[1] for w in lines if w[::2] == ["from", "import", "as"]}

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return sorted(_exports())
        if name not in _exports():
            raise AttributeError(f"module 'gitmem' has no attribute {name!r}")
        return getattr(import_module(_exports()[name]), name)

    def __dir__() -> list[str]:
        return [*_exports(), "__version__"]
