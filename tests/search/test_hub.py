"""Fetching from a local stand-in for the model hub, which serves a real table in each layout."""

import hashlib
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from model2vec import StaticModel
from safetensors.numpy import save_file
from tokenizers import Tokenizer

from gitmem.search.embedding import install, models

DEFAULT, FALLBACK = models.DEFAULT_MODELS


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name, _, rest = self.path[1:].partition("/resolve/")
        revision, _, path = rest.partition("/")
        self.server.asked.add((name, revision))
        folder = self.server.folders.get(name)
        is_there = folder and (folder / path).is_file()
        data = (folder / path).read_bytes() if is_there else b""
        self.send_response(200 if is_there else 404 if folder else 403)
        self.send_header("X-Repo-Commit", revision if len(revision) == 40 else "a" * 40)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        if folder and not is_there:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.end_headers()
        return data

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folders, server.asked = {}, set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def static_model(model, tmp_path):
    """A part of the real table, saved by model2vec. No model is left installed."""
    source = next(filter(None, map(models.installed, models.DEFAULT_MODELS))).folder
    table = np.load(source / "table.npy").astype(np.float32)[:, :64].copy()
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    StaticModel(table, tokenizer, normalize=True).save_pretrained(tmp_path / "static")
    shutil.rmtree(model)
    return tmp_path / "static"


def embeddings_check(repo):
    return next(check for check in repo.memory.doctor() if check.name == "embeddings")


def test_the_default_is_tried_again_after_a_refusal(shop, hub, static_model):
    hub.folders[FALLBACK] = static_model
    assert shop.process("init").code == 0 and shop.memory.embed_status().model == FALLBACK
    assert embeddings_check(shop).message.startswith(f"{FALLBACK} stands in for {DEFAULT}")
    hub.folders[DEFAULT] = static_model
    assert shop.process("embed").code == 0 and embeddings_check(shop).message == DEFAULT
    assert hub.asked >= set(models.REVISIONS.items())
    assert not any(revision == "main" for _, revision in hub.asked)
    assert shop.memory.recall("webhook")[0].explanation["meaning"] > 0


def test_the_nested_layout_from_the_hub_and_from_a_folder(shop, hub, static_model, monkeypatch):
    table, nested = StaticModel.from_pretrained(static_model).embedding, static_model / "nested"
    (nested / "0_StaticEmbedding").mkdir(parents=True)
    save_file({"embedding.weight": table}, nested / "0_StaticEmbedding/model.safetensors")
    shutil.copy(static_model / "tokenizer.json", nested / "0_StaticEmbedding")
    (nested / "config_sentence_transformers.json").write_text("{}")
    hub.folders["team/nested"] = nested
    for name in ("team/nested", str(nested)):
        monkeypatch.setenv("GITMEM_MODEL", name)
        assert shop.process("embed").code == 0
        assert shop.memory.recall("webhook")[0].explanation["meaning"] > 0


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_repair_replaces_no_mapped_file(shop, static_model, monkeypatch):
    def write(target, data, write=install.write_atomically, **options):
        assert str(target.parent) not in Path("/proc/self/maps").read_text()
        written.append(target.name)
        write(target, data, **options)

    monkeypatch.setenv("GITMEM_MODEL", str(static_model))
    shop.memory.embed()
    with (models.installed(str(static_model)).folder / "table.npy").open("r+b") as table:
        table.seek(5000), table.write(b"damage")
    shop.memory.recall("webhook")
    written = []
    monkeypatch.setattr(install, "write_atomically", write)
    shop.memory.embed()
    assert written == ["table.npy", models.READY]
