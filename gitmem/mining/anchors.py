"""Find the code that a candidate is about, with `git blame`."""

import re
from functools import lru_cache, partial

from gitmem.git.diff import renames_between
from gitmem.git.history import HistoryRange
from gitmem.git.reader import Reader
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.git.worktree import blame
from gitmem.mining import prose
from gitmem.mining.candidates import Candidate, is_code, is_test, is_written_by_people
from gitmem.model.entry import Anchor
from gitmem.store import layout

_MAX_FILES, _MAX_ANCHORS, _MAX_ANCHOR_LINES, _MAX_GAP_LINES = 4, 3, 40, 3
_COMMENT = re.compile(r"(?:^|\s)(?:#|//+|/?\*+|--) (.*)")
# A comment with this share of a statement's words says it already.
_SAID_SHARE = 0.4


class CodeFinder:
    def __init__(self, repo: Repository, reader: Reader, history: HistoryRange) -> None:
        self._repo, self._reader, self._history = repo, reader, history
        self._blame = lru_cache(maxsize=64)(partial(blame, repo))

    def locate(self, candidate: Candidate) -> Candidate | None:
        """Find a candidate's code. Return None for a fix that is gone, or that a comment tells."""
        changed = self._reader.changed_paths(candidate.commit)
        code = list(filter(is_code, changed))
        if changed and all(path.startswith(f"{layout.TRW}/") for path in changed):
            return None
        if not code and candidate.kind != "learning":
            return None
        code = [path for path in code if not is_test(path)] or code
        # One sentence explains little of a sweeping commit, and any anchor would be a guess.
        if len(code) > _MAX_FILES:
            return None if candidate.kind == "fix" else candidate
        texts = self._current_texts(candidate.commit, code)
        spans = {
            anchor: lines
            for path in texts
            for anchor, lines in self._spans(candidate, path, texts[path])
        }
        if candidate.kind == "fix":
            is_gone = not spans and all(self._blame(path) is not None for path in texts)
            if is_gone or any(
                _comment_says(lines, candidate.statement) for lines in spans.values()
            ):
                return None
        names = prose.code_names(candidate.summary)
        named = [one for one, lines in spans.items() if any(name in lines for name in names)]
        anchors = tuple(spans if len(spans) == 1 else named)[:_MAX_ANCHORS]
        return candidate._replace(anchors=anchors, files=tuple(texts) if len(code) == 1 else ())

    def _current_texts(self, commit: str, paths: list[str]) -> dict[str, str]:
        """Return the text of the files that still exist, by their current paths."""
        if not all((self._repo.root / path).exists() for path in paths):
            renames = renames_between(self._repo, commit, self._history.tip)
            paths = [renames.get(path, path) for path in paths]
        # Asking for a file outside a sparse checkout could download it.
        present = (path for path in paths if is_code(path) and (self._repo.root / path).exists())
        files = {path: Snapshot(self._repo).read(path) for path in present}
        return {
            path: data.decode("utf-8", "replace")
            for path, data in files.items()
            if data and is_written_by_people(data)
        }

    def _spans(self, candidate: Candidate, path: str, text: str) -> list[tuple[Anchor, str]]:
        """List the short ranges still blamed on the commit, each with the text in and above it."""
        spans: list[tuple[int, int]] = []
        for run in (run for run in self._blame(path) or () if run.commit == candidate.commit):
            first = (
                spans.pop()[0]
                if spans and run.first - spans[-1][1] <= _MAX_GAP_LINES
                else run.first
            )
            spans.append((first, run.last))
        lines = text.split("\n")
        return [
            (Anchor(path=path, lines=f"{first}-{last}"), "\n".join(lines[max(first - 5, 0) : last]))
            for first, last in spans
            if last - first < _MAX_ANCHOR_LINES
        ]


def _comment_says(code: str, statement: str) -> bool:
    words = prose.words_of(statement)
    return len(words & prose.words_of(" ".join(_COMMENT.findall(code)))) >= _SAID_SHARE * len(words)
