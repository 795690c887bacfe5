"""Find the files to import under the paths that the user named."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO, Any, BinaryIO, NamedTuple

from gitmem.git.history import last_change_of
from gitmem.git.repository import Repository
from gitmem.git.snapshot import Snapshot
from gitmem.git.worktree import ignored
from gitmem.importing.format_table import syntax_of
from gitmem.importing.places import PLACES, Match, place_of
from gitmem.model import limits
from gitmem.model.dates import iso, now
from gitmem.model.errors import GitmemError
from gitmem.model.findings import invalid

Source = str | os.PathLike[str] | BinaryIO

_SKIPPED_FOLDERS = frozenset((".git", "node_modules", ".venv", "venv", "__pycache__"))
_IGNORED = "git ignores it, so name it to import it"
_OTHERS = re.compile(r"(?:^|/)_*(?:vendor|third.party|node_modules|fixtures|testdata|templates)_*/")
_FOREIGN = "it belongs to a template, a fixture or vendored code"
_SKIPPED_FILES = {
    "it is a licence": r"(?:^|/)(?:licen[cs]es?|copying)(?:[/.-]|$)",
    "it is a template": r"(?:^|/)(?:(?:adr|\d+|n+|x+)?[_-])?template\.\w+$",
    "it describes its folder": r"(?:^|/)(?:readme|index)\.\w+$",
    "it is a list of changes": r"(?:^|/)changelog\.\w+$",
}


class SourceFile(NamedTuple):
    """A file or stream to import. `name` is for messages, and `reason` says why it is skipped.

    It has a `match` if it was found by its place.
    """

    name: str
    content: Path | BinaryIO
    is_named: bool = True
    reason: str | None = None
    match: Match | None = None

    @property
    def path(self) -> str:
        if isinstance(self.content, Path):
            return self.content.absolute().as_posix()
        return "" if self.name.startswith("<") else self.name.replace("\\", "/")

    def reference(self, repo: Repository) -> str:
        """Return the path in the repository, or else the bare name: never a home folder."""
        return self.path_in(repo) or self.path.rpartition("/")[2]

    def scope(self, repo: Repository) -> str:
        """Return the folder that the file's rules are for, or "" for all."""
        match = self.match or place_of(self.path_in(repo) or "")
        return match.folder if match and match.place.nested else ""

    def last_changed(self, repo: Repository) -> str | None:
        if not isinstance(self.content, Path):
            return None
        path = self.path_in(repo)
        seconds = path and last_change_of(repo, path)
        return iso(min(datetime.fromtimestamp(seconds or self.content.stat().st_mtime, UTC), now()))

    def read(self) -> bytes:
        if not isinstance(self.content, Path):
            return _read_limited(getattr(self.content, "buffer", self.content))
        try:
            _check_size(self.content.stat().st_size)
            with self.content.open("rb") as file:
                return _read_limited(file)
        except OSError as error:
            message, hint = f"cannot be read: {error.strerror}", "Name a file or a folder."
            if self.is_named:
                raise GitmemError("unreadable", f"{self.name} {message}", hint) from None
            raise invalid("unreadable", message, "Check its permissions.") from None

    def path_in(self, repo: Repository) -> str | None:
        real = Path(os.path.realpath(self.content)) if isinstance(self.content, Path) else None
        root = repo.root.resolve()
        return real.relative_to(root).as_posix() if real and real.is_relative_to(root) else None


def find_files(sources: Sequence[Source]) -> Iterator[SourceFile]:
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            yield SourceFile(str(getattr(source, "name", "<input>")), source)
        elif not os.path.isdir(path := Path(source)):
            yield SourceFile(str(source), path)
        elif (path / ".git").exists():
            # Nobody means to import every Markdown, JSON and YAML file of a project.
            files = usual_files(path)
            reason = "it is a repository with nothing in the usual places, so name its files"
            yield from files or [SourceFile(str(source), path, False, reason)]
        else:
            files = _mark_ignored([_found(one, path) for one in _paths_under(path)], path)
            yield from files or [SourceFile(str(source), path, False, "it holds no files")]


def usual_files(root: Path) -> list[SourceFile]:
    """List the files in a repository's usual places, with the root's own first."""
    # Git lists neither ignored files nor those of submodules, so the root's places are walked too.
    tops = [top for place in PLACES for glob in place.paths.split() for top in _matches(root, glob)]
    found = (path for top in tops for path in ([top] if top.is_symlink() else _paths_under(top)))
    paths = [path.relative_to(root).as_posix() for path in found]
    files = {}
    for path in sorted(paths) + Snapshot(Repository(root.resolve())).paths:
        match = place_of(path)
        if match and (match.place.nested or not match.folder):
            reason = match.place.reason or (_FOREIGN if _OTHERS.search(match.folder) else None)
            file = _found(root / (match.top if reason else path), root)
            files[file.name.lower()] = file._replace(reason=reason or file.reason, match=match)
    return _mark_ignored(list(files.values()), root)


def _matches(root: Path, glob: str) -> list[Path]:
    """Expand a glob without looking behind a link, which could lead out of the repository."""
    paths = [root]
    for part in glob.split("/"):
        folders = (path for path in paths if path is root or not path.is_symlink())
        paths = [path for folder in folders for path in folder.glob(part)]
    return paths


def _mark_ignored(files: list[SourceFile], folder: Path) -> list[SourceFile]:
    """Give a reason to skip each file that git ignores, unless git ignores the named folder too."""
    try:
        repo = Repository(folder.resolve())
    except GitmemError:
        return files
    paths = [None if file.reason else file.path_in(repo) for file in files]
    prefix = repo.prefix.rstrip("/")
    if prefix and ignored(repo, [f"./{prefix}"]):
        return files
    private = set(_ignored_in(repo, [path for path in paths if path]))
    return [
        file._replace(reason=_IGNORED) if path in private else file
        for file, path in zip(files, paths, strict=True)
    ]


def _ignored_in(repo: Repository, paths: list[str]) -> Iterator[str]:
    """Yield the ignored paths. A submodule answers for its own, as git refuses to."""
    by_owner = defaultdict(list)
    for path in paths:
        parents = PurePosixPath(path).parents
        owner = next((p for p in parents if (repo.root / p / ".git").exists()), parents[-1])
        by_owner[owner].append(path)
    for owner, own in by_owner.items():
        inner = repo
        if owner.name:
            if ignored(repo, [f"./{owner}"]):
                yield from own
                continue
            with suppress(GitmemError):
                inner = Repository(repo.root / owner)
        # With `./`, git reads no name as a pattern's magic.
        names = {f"./{(repo.root / path).relative_to(inner.root).as_posix()}": path for path in own}
        yield from (names[name] for name in ignored(inner, list(names)))


def _paths_under(top: Path) -> Iterator[Path]:
    if not top.is_dir():
        yield top
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
        yield from (Path(folder, name) for name in sorted(names))


def _found(path: Path, top: Path) -> SourceFile:
    return SourceFile(str(path), path, False, _reason_to_skip(path, top))


def _reason_to_skip(path: Path, top: Path) -> str | None:
    # `Path.resolve` raises on a loop of links.
    if path.is_symlink() or Path(os.path.realpath(path)) != top.resolve() / path.relative_to(top):
        return "it is a link"
    if not path.is_file():
        return "it is not a file"
    within = path.relative_to(top).as_posix().lower()
    is_rule = any(re.search("rules$|^instructions$", folder) for folder in path.parts[-3:-1])
    if is_rule and syntax_of(within) == "markdown" and not within.endswith("readme.md"):
        return None
    for reason, pattern in _SKIPPED_FILES.items():
        if re.search(pattern, within):
            return reason
    return None if syntax_of(within) else "its name shows no format that can be read"


def _read_limited(file: IO[Any]) -> bytes:
    """Read to the end or the size limit, in pieces: one read allocates all that it asks for."""
    data = io.BytesIO()
    while piece := file.read(1 << 20):
        data.write(piece.encode("utf-8", "surrogatepass") if isinstance(piece, str) else piece)
        _check_size(data.tell())
    return data.getvalue()


def _check_size(size: int) -> None:
    if size > limits.IMPORT_BYTES:
        message = f"the file is over the limit of {limits.IMPORT_BYTES >> 20} MiB"
        raise invalid("limit", message, "Split it into several files.")
