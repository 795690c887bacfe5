"""The one error family."""


class GitmemError(Exception):
    """A refusal. `code` is stable; `message` and `hint` are for people."""

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return self.message
