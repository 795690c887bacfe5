"""Size check, decoding and line numbers, shared by learning files and the config."""

from collections.abc import Iterable
from dataclasses import replace

from gitmem.formats.encoding import Encoding, decode
from gitmem.formats.yaml_reader import Node
from gitmem.model import limits
from gitmem.model.findings import Finding, invalid
from gitmem.model.normalize import canonical_name


def check_size(data: bytes) -> None:
    if len(data) > limits.FILE_BYTES:
        message = f"the file is over the limit of {limits.FILE_BYTES // 1024} KiB"
        raise invalid("limit", message, "Keep what a reader needs, and point to the rest.")


def document_text(data: bytes) -> tuple[str, Encoding]:
    check_size(data)
    return decode(data)


def modeline(schema_path: str) -> str:
    """Return the comment that points editors at a file's schema."""
    return f"# yaml-language-server: $schema={schema_path}"


def with_modeline(text: str, schema_path: str) -> str:
    if "yaml-language-server:" in text:
        return text
    return modeline(schema_path) + ("\r\n" if "\r\n" in text else "\n") + text


def with_lines(findings: Iterable[Finding], path: str, root: Node | None) -> list[Finding]:
    """Add the path and line to findings, and sort them by line."""
    named: dict[int, dict[str, Node]] = {}

    def line_of(field: str | None) -> int:
        node, line = root, 1
        for step in (field or "").split("."):
            if node and id(node) not in named:
                named[id(node)] = {canonical_name(k): v for k, v in (node.fields or {}).items()}
            node = node and named[id(node)].get(step)
            line = node.line if node else line
        return line

    located = (replace(f, path=path, line=f.line or line_of(f.field)) for f in findings)
    return sorted(located, key=lambda finding: finding.line or 0)
