"""Moved to `gitmem.git.history`."""

from gitmem.git.history import commits_since, files_changed_by, reflog_mark, reflog_stamp

__all__ = ["commits_since", "files_changed_by", "reflog_mark", "reflog_stamp"]
