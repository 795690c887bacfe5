"""TOML from a cloned repository."""

import re
import tomllib
from typing import Any

_MOST_PARTS = 100
_PART = r"""\.[ \t]*(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')[ \t]*"""
_LONG_KEY = re.compile(f"(?:{_PART}){{{_MOST_PARTS}}}")


def load_toml(text: str) -> dict[str, Any]:
    """Raises ValueError. tomllib's time and memory grow with the square of a key's parts."""
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"a name has over {_MOST_PARTS} parts (at line {line})")
    return tomllib.loads(text)
