"""Parsing untrusted TOML."""

import re
import tomllib
from typing import Any

_MAX_PARTS = 100
_PART = r"""\.[ \t]*(?:[\w-]+|"(?:\\.|[^"\\\n])*"|'[^'\n]*')[ \t]*"""
_LONG_KEY = re.compile(f"(?:{_PART}){{{_MAX_PARTS}}}")


def load_toml(text: str) -> dict[str, Any]:
    """Parse TOML, or raise ValueError. Long dotted keys, quadratic in tomllib, are refused."""
    if found := _LONG_KEY.search(text):
        line = text.count("\n", 0, found.start()) + 1
        raise ValueError(f"a name has over {_MAX_PARTS} parts (at line {line})")
    return tomllib.loads(text)
