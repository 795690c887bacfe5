"""Episodes: the moments of one conversation that may be worth a learning. All text is scrubbed."""

from dataclasses import dataclass, field
from typing import Any

from gitmem.shell.forms import Form


@dataclass(kw_only=True)
class Change:
    """How a command was changed so that it worked. `form` covers the calls that need the change.

    `advice` reads as in "it worked without `--stat`". `is_named` says that the error names the
    part that changed, which makes even one case credible.
    """

    form: Form
    advice: str
    failed: str
    worked: str
    is_named: bool


@dataclass(kw_only=True)
class Failure:
    """A command that failed, and what cleared the failure, if anything did.

    `errors` maps each error line, without its particulars, to the line as it was printed. A lint
    finding is a failure of its own, which has a `rule`.
    """

    id: str
    time: str
    command: str
    # Its programs with their subcommands, which a later command repeats to do the same job.
    jobs: list[str]
    errors: dict[str, str]
    rule: str = ""
    path: str = ""
    # The line of code that the linter showed, and the edit that mended it.
    code: str = ""
    diff: str = ""
    # What the agent said next, which often gives the cause.
    remark: str = ""
    is_cleared: bool = False
    change: Change | None = None
    # What was done between the failure and the run that passed.
    ran: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    left_sandbox: bool = False


@dataclass(kw_only=True)
class Remark:
    """What a person said: a `rejection`'s reason, what followed an `interrupt`, or a `request`.

    `stopped` is the command or file that they stopped, and `instead` the agent's next one.
    """

    id: str
    time: str
    kind: str
    text: str
    stopped: str = ""
    instead: str = ""
    is_about_file: bool = False


@dataclass(kw_only=True)
class Episodes:
    """All that is kept of one conversation."""

    failures: list[Failure] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    # When each kind of call last passed, by its folder, head and options. No argument is kept.
    passes: dict[str, str] = field(default_factory=dict)
    # Hashes of error lines that a passing command printed, as tests of error handling do.
    harmless: list[str] = field(default_factory=list)


def episodes_from(saved: dict[str, Any]) -> Episodes:
    """Rebuild episodes from the JSON of their `asdict`."""
    failures = [Failure(**fields) for fields in saved["failures"]]
    for failure, fields in zip(failures, saved["failures"], strict=True):
        if change := fields["change"]:
            failure.change = Change(**change | {"form": Form(*change["form"])})
    return Episodes(
        failures=failures,
        remarks=[Remark(**fields) for fields in saved["remarks"]],
        passes=dict(saved["passes"]),
        harmless=list(saved["harmless"]),
    )
