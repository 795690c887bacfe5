"""A server keeps one model and one connection to the index, and still sees every change."""

import gc
import shutil
from contextlib import closing

import psutil
import pytest

from tests.repos import posix_only
from tests.servers import in_process, site_of


@pytest.fixture(params=["mcp", "rest"])
def recall(request, shop, model):
    """Asks a running server, and gives what it finds as text."""
    # Another test's hard link to a model file changes its times, and the server would reload it.
    for file in [file for file in model.rglob("*") if file.is_file()]:
        data = file.read_bytes()
        file.unlink()
        file.write_bytes(data)
    if request.param == "mcp":
        with in_process(shop) as agent:
            yield lambda q: str(agent.call("trw_recall", query=q)["results"])
    else:
        with site_of(shop) as server, closing(server.client()) as client:
            yield lambda q: client.get("/api/learnings", params={"query": q}).text


@posix_only
def test_open_files_do_not_grow(recall):
    for number in range(5):
        recall(f"payment webhook {number}")
    # The collector would hide a leak for a while.
    gc.collect()
    gc.disable()
    try:
        before = psutil.Process().num_fds()
        for number in range(30):
            assert "webhook" in recall(f"payment webhook {number}")
        assert psutil.Process().num_fds() <= before
    finally:
        gc.enable()


@posix_only
def test_it_sees_other_processes_writes_and_a_deleted_cache(shop, recall):
    assert "Zebras" not in recall("zebra stripes")
    assert shop.process("learn", "Zebras need their stripes painted").code == 0
    assert "Zebras" in recall("zebra stripes")
    shutil.rmtree(shop.index_file.parent)
    assert "Zebras" in recall("zebra stripes") and shop.index_file.exists()
