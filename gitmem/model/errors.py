"""`GitmemError`, the base of all of gitmem's errors."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class GitmemError(Exception):
    """An error from gitmem. `code` is stable; `message` and `hint` are for people.

    If one input is the cause, `field` names it and `value` is the rejected text.
    """

    def __init__(
        self,
        code: str,
        message: str,
        hint: str,
        *,
        field: str | None = None,
        value: str | None = None,
    ) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint
        self.field = field
        self.value = value

    def __str__(self) -> str:
        return self.message


@contextmanager
def io_errors() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        hint = "Check the free space on the disk, and the permissions there."
        raise GitmemError("io_error", f"{place}{error.strerror or error}", hint) from error


def reject_lists(arguments: Iterable[object]) -> None:
    """Reject a list passed to `*args`. Unpacking it is unsafe: no ids means all learnings."""
    if any(isinstance(one, list | tuple | set | frozenset) for one in arguments):
        hint = "Give each item as an argument of its own, or put * before the list."
        raise GitmemError("usage", "a list was given as one argument", hint)
