"""A cached value holds while its key and its files are the same, and a bad cache is only a miss."""

import os
import time

import pytest

from gitmem.filesystem.file_cache import FileCache, cache_path


def settle():
    time.sleep(0.06)


@pytest.fixture
def cache(tmp_path):
    """Opens a cache whose value came from the file `input`, and from the lack of `absent`."""

    def open_cache(key="one"):
        return FileCache(tmp_path, "values", key, root=tmp_path)

    (tmp_path / "input").write_text("old")
    settle()
    open_cache().save({"answer": 42}, watched=["input", "absent"])
    return open_cache


def test_it_holds_for_its_own_key(cache):
    assert cache().load() == {"answer": 42}
    assert cache("another").load() is None


def test_an_edit_that_keeps_size_and_time_is_noticed(cache, tmp_path):
    before = (tmp_path / "input").stat()
    (tmp_path / "input").write_text("new")
    os.utime(tmp_path / "input", ns=(before.st_atime_ns, before.st_mtime_ns))
    settle()
    assert cache().load() is None


def test_a_file_that_appears_is_noticed(cache, tmp_path):
    (tmp_path / "absent").touch()
    settle()
    assert cache().load() is None


def test_a_value_is_not_kept_if_its_file_changed_while_it_was_computed(cache, tmp_path):
    computing = cache()
    (tmp_path / "input").write_text("new")
    settle()
    computing.save({"answer": "from the old text"}, watched=["input"])
    assert cache().load() is None


def test_damage_is_a_miss(cache, tmp_path):
    file = cache_path(tmp_path, "values")
    file.write_bytes(file.read_bytes().replace(b"42", b"43"))
    assert cache().load() is None


def test_a_cache_that_cannot_be_written_is_a_miss(tmp_path):
    cache_path(tmp_path, "values").mkdir()
    FileCache(tmp_path, "values").save(1)
    assert FileCache(tmp_path, "values").load() is None
