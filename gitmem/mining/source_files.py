"""Tell the project's own code from vendored, generated and prose files."""

import re

_THIRD_PARTY = re.compile(
    r"(?:^|/)(?:\.trw|_?vendor(?:ed)?|third[-_]?party|3rdparty|node_modules|bower_components|dist"
    r"|site-packages|\.?venv|\.yarn|Pods|_*generated_*|__snapshots__)/"
    r"|[.-]min\.\w+$|\.bundle\.js$|_pb2\w*\.pyi?$|\.pb\.\w+$|[._](?:gen|generated)\.\w+$"
    r"|\.(?:lock|map|snap|svg|patch|diff)$|-lock\.\w+$|(?:^|/)go\.sum$"
)
_PROSE = re.compile(
    r"(?i:\.(?:md|mdx|mdc|markdown|rst|adoc|org|tex|pot?)$)"
    r"|(?:^|/)(?!CMakeLists|requirements|constraints)[^/]*\.txt$"
    r"|(?:^|/)(?:LICEN[CS]E|COPYING|NOTICE|README|CHANGE(?:S|LOG)|ChangeLog|NEWS|AUTHORS)[^/.]*$"
)
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|testdata|fixtures)/|\btest_|[._]test\.|\.spec\."
)
_GENERATED = re.compile(
    rb"^\W*(?:(?:this |the )?(?:file|code) (?:is |was |has been )?)?"
    rb"(?:auto-?|automatically )?generated\b|@generated",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER_BYTES = 1000
_MINIFIED_LINE_BYTES = 300


def is_code(path: str) -> bool:
    return not (_THIRD_PARTY.search(path) or _PROSE.search(path))


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_written_by_people(data: bytes) -> bool:
    minified = len(data) > _MINIFIED_LINE_BYTES * (data.count(b"\n") + 1)
    return not (minified or b"\0" in data or _GENERATED.search(data[:_HEADER_BYTES]))
