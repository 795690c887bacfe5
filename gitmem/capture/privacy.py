"""Taking secrets and home folders out of a transcript's text, before any of it is kept."""

import os
import re

from gitmem.model.model_text import visible
from gitmem.model.secrets import redact

# Commands are full of secrets of no known form, so here a telling name is enough.
_NAME = r"(?:token|secret|passw(?:or)?d|passphrase|credentials?|_pwd|_pass\b|(?:api|[_-])key)"
_BEFORE_A_SECRET = (
    rf"{_NAME}\w{{0,20}}=(?!=)",
    rf"{_NAME}[\"']: ?",
    rf"--[\w-]{{0,30}}{_NAME} (?:\\\n *)?(?!-)",
    rf"\b(?:set|setx|export|add) [^\s|;]{{0,80}}?{_NAME} ",
    r"\b(?:login|sshpass)\b[^\n|;]{0,200}?(?<= )-p ?|\bredis-cli\b[^\n|;]{0,200}? -a ",
    r"\b(?:echo|printf) (?=[^\n|;]{1,200}\|[^\n|;]{0,200}(?:login|passw|token|secret))(?:-n |%s )?",
    r"(?:authorization|cookie|api-key|-token): (?:bearer |basic |token )?",
    r"\bbearer (?=\S{16})|password(?::| is) ",
    r"\bcurl [^\n|;]{0,200}?(?:-u|--user) [\w.@-]+:|\bmysql\w* [^\n|;]{0,200}?(?<= )-p",
)
_VALUE = r"""(?![$<\[]|["']\$|(?:bearer|basic|token) )("[^"\n]+"|'[^'\n]+'|[^\s"'`;&|]+)"""
_NAMED_SECRETS = re.compile(rf"(?i)({'|'.join(_BEFORE_A_SECRET)}){_VALUE}")
# That pattern is slow, and can only match a text that has one of these.
_SIGNS_OF_A_SECRET = (
    *("token", "secret", "pass", "credential", "_pwd", "key", "authorization", "cookie"),
    *("bearer", "curl", "mysql", "login", "redis-cli"),
)
_HOME = re.compile(
    r"(?:(?<![\w.~])(?:/(?:mnt/)?[a-z](?=/Users)|/var|\.\.(?:/\.\.){0,20})?/(?:Users|home)/"
    r"|\b[A-Za-z]:[\\/]+Users[\\/]+)[^\s\\/:'\"`]+|(?<![\w.~])/root\b(?=/)"
    # Claude Code names a folder of its own after the project's path.
    r"|(?<=/)-(?:Users|home)-\w+"
)
# A secret must be found whole before a text is cut, but a text may have a million characters.
_CHARACTERS_READ = 5000


def scrub(text: str, project_folder: str = "", width: int = _CHARACTERS_READ) -> str:
    """Return a text without secrets, with paths from the project's folder or from `~`."""
    text = redact(visible(text[: width + _CHARACTERS_READ]))
    if any(map(text.lower().__contains__, _SIGNS_OF_A_SECRET)):
        text = _NAMED_SECRETS.sub(r"\1[secret]", text)
    for given, name in ((project_folder, "."), (os.path.expanduser("~"), "~")):
        folder = given.rstrip("/\\")
        if len(folder) > 3 and folder in text:
            text = re.sub(rf"(?<![\w.]){re.escape(folder)}(?![\w-]|\.\w)", name, text)
    if "Users" in text or "home" in text or "/root/" in text:
        text = _HOME.sub("~", text)
    return text if len(text) <= width else text[: width - 1] + "…"
