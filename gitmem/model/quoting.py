"""A repository's text on its way into a model's context."""

import re

from gitmem.model.secrets import redact


def as_data(text: str) -> str:
    """Without secrets, or characters that a reviewer cannot see. No tag in it closes a wrapper."""
    text = "\n".join(text.splitlines())
    if not text.replace("\n", "").isprintable():
        text = "".join(c if c.isprintable() or c in "\n\t" else " " * c.isspace() for c in text)
    return re.sub(r"<(?=/|system|\|)", r"<\\", redact(text), flags=re.IGNORECASE)
