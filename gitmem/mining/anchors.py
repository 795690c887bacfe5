"""Find the code that a candidate is about, with `git blame`."""

from functools import lru_cache, partial
from pathlib import PurePosixPath

from gitmem.git.diff import renames_between
from gitmem.git.history import HistoryRange
from gitmem.git.reader import Reader
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.git.worktree import blame, last_commit_of
from gitmem.mining.candidates import Candidate, Comment, is_code, is_test, is_written_by_people
from gitmem.model.entry import Anchor
from gitmem.store import layout

_MAX_BLAMED_FILES, _MAX_ANCHORS, _MAX_FILES = 4, 3, 5
_MAX_ANCHOR_LINES, _MAX_GAP_LINES = 40, 3
_FOCUSED_FILES = 8
# Score factors for a commit whose lines, or files, no longer exist.
_LINES_GONE, _FILES_GONE = 0.75, 0.5


class CodeFinder:
    def __init__(self, repo: Repository, reader: Reader, history: HistoryRange) -> None:
        self._repo, self._reader, self._history = repo, reader, history
        self._blame = lru_cache(maxsize=64)(partial(blame, repo))

    def locate(self, candidate: Candidate) -> Candidate | None:
        """Find a candidate's code, or return None to drop it. The score can only go down."""
        if candidate.comment:
            return self._locate_comment(candidate, candidate.comment)
        changed = self._reader.changed_paths(candidate.commit)
        if changed and all(path.startswith(f"{layout.TRW}/") for path in changed):
            return None
        code = list(filter(is_code, changed))
        is_stated = candidate.kind == "learning"
        if not code and not is_stated:
            return None
        files = self._current_files(candidate, code)
        # A revert often deletes the very files that it is about.
        if not files and candidate.kind == "fix":
            return None
        anchors = self._blamed_anchors(candidate.commit, files)
        score = candidate.score
        if not anchors and code:
            score *= _LINES_GONE if files else _FILES_GONE
        if len(code) > _FOCUSED_FILES and not is_stated:
            # One sentence explains little of a sweeping commit, and its anchors are a guess.
            score *= max(0.5, (_FOCUSED_FILES / len(code)) ** 0.3)
        return candidate._replace(score=score, anchors=anchors, files=files)

    def _locate_comment(self, candidate: Candidate, comment: Comment) -> Candidate | None:
        if runs := blame(self._repo, comment.path, comment.line):
            id = runs[0].commit
        else:
            id = last_commit_of(self._repo, comment.path)
        if not id:
            return None
        [commit] = self._reader.commits([id])
        if not self._history.contains(self._repo, id, commit.committed):
            return None
        anchor = _anchor(comment.path, *comment.code)
        return candidate._replace(commit=commit.id, anchors=(anchor,), files=(comment.path,))

    def _current_files(self, candidate: Candidate, paths: list[str]) -> tuple[str, ...]:
        """Return the current paths of the files that still exist: named ones first, tests last."""
        text = f"{candidate.summary} {candidate.detail}".lower()
        paths = sorted(paths, key=lambda p: (is_test(p), PurePosixPath(p).stem.lower() not in text))
        paths = paths[: 10 * _MAX_FILES]
        if not all((self._repo.root / path).exists() for path in paths):
            renames = renames_between(self._repo, candidate.commit, self._history.tip)
            paths = [renames.get(path, path) for path in paths]
        return tuple(filter(self._is_own_code, dict.fromkeys(paths)))[:_MAX_FILES]

    def _is_own_code(self, path: str) -> bool:
        # Asking for a file outside a sparse checkout could download it.
        data = Snapshot(self._repo).read(path) if (self._repo.root / path).exists() else None
        return data is not None and is_code(path) and is_written_by_people(data)

    def _blamed_anchors(self, commit: str, files: tuple[str, ...]) -> tuple[Anchor, ...]:
        """Anchor the longest ranges still blamed on the commit. Tests count only if alone."""
        spans: list[tuple[str, int, int]] = []
        for path in ([path for path in files if not is_test(path)] or files)[:_MAX_BLAMED_FILES]:
            for run in (run for run in self._blame(path) or () if run.commit == commit):
                if spans and spans[-1][0] == path and run.first - spans[-1][2] <= _MAX_GAP_LINES:
                    spans[-1] = (path, spans[-1][1], run.last)
                else:
                    spans.append((path, run.first, run.last))
        # Prefer short ranges: a long one soon changes, which would make its learning stale.
        spans = [span for span in spans if span[2] - span[1] < _MAX_ANCHOR_LINES] or spans
        spans.sort(key=lambda span: span[1] - span[2])
        return tuple(_anchor(*span) for span in spans[:_MAX_ANCHORS])


def _anchor(path: str, first: int, last: int) -> Anchor:
    return Anchor(path=path, lines=f"{first}-{last}")
