"""Sanitize repository text before a model reads it."""

import re

from gitmem.model.secrets import redact


def sanitize_for_model(text: str) -> str:
    """Remove secrets and invisible characters, and escape tags that could close a wrapper."""
    text = "\n".join(text.splitlines())
    if not text.replace("\n", "").isprintable():
        text = "".join(c for c in re.sub(r"[^\S\n\t]", " ", text) if c.isprintable() or c in "\n\t")
    return re.sub(r"<(?=/|system|\|)", r"<\\", redact(text), flags=re.IGNORECASE)
