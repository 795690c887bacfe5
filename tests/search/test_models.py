"""Fetching, choosing and doing without a static model."""

import itertools
from datetime import datetime, timedelta

import numpy as np
import pytest
from model2vec import StaticModel
from tokenizers import Tokenizer

from gitmem.search.embedding import models
from tests.conftest import SECOND_MODEL

ONLINE = {"HF_HUB_OFFLINE": "0"}


def default_model():
    return next(filter(None, map(models.installed, models.DEFAULT_MODELS)))


def test_init_fetches_the_model_and_recall_never_does(shop, home, installed_models):
    for command in ("recall webhook", "learn One", "status", "index", "embed --status", "doctor"):
        assert shop.process(*command.split(), env=ONLINE).code == 0
    assert not (home / ".cache/huggingface").exists()
    output = shop.process("init", env=ONLINE)
    assert "Downloading" in output.err and "10 of 10 embedded" in output.out
    assert shop.json("status")["model"] in models.DEFAULT_MODELS


def test_offline_everything_works_on_keywords(shop):
    started = shop.process("init")
    assert started.code == 0 and "Using keywords alone" in started.err
    assert len(shop.found("webhook")) == 1
    assert shop.json("embed", code=1)["error"]["code"] == "model_unavailable"


def test_backfill_all_and_on_write(shop, model):
    assert shop.json("embed", "--status")["embedded"] == 0
    assert [shop.json("embed", *more)["computed"] for more in ([], [], ["--all"])] == [9, 0, 9]
    shop.memory.learn("One more")
    assert shop.json("embed", "--status")["embedded"] == 10
    assert shop.json("index", "--rebuild")["computed"] == 0


def test_each_model_has_its_own_vectors(shop, model, monkeypatch):
    first = shop.memory.recall("duplicate payment")
    shop.git("config", "gitmem.model", SECOND_MODEL)
    assert shop.memory.embed().computed == 9 and shop.memory.recall("duplicate payment") != first
    monkeypatch.setenv("GITMEM_MODEL", default_model().name)
    assert shop.memory.embed().computed == 0 and shop.memory.recall("duplicate payment") == first


def test_asking_twice_gives_equal_hits_while_the_clock_ticks(shop, monkeypatch):
    ticks = itertools.count(1)

    class Ticking(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(seconds=next(ticks))

    monkeypatch.setattr("gitmem.model.dates.datetime", Ticking)
    first, second = shop.memory.recall("webhook"), shop.memory.recall("webhook")
    assert first[0].last_used != second[0].last_used and first == second


def test_turned_off(shop, model):
    assert shop.json("embed", "--embedder", "noop")["model"] is None
    shop.git("config", "gitmem.embedder", "noop")
    assert "turned off" in shop.cli("status").out
    assert shop.memory.recall("webhook")[0].explanation["meaning"] is None


def test_a_model2vec_folder(shop, model, tmp_path, monkeypatch):
    source = default_model().folder
    table = np.load(source / "table.npy").astype(np.float32)
    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    StaticModel(table, tokenizer).save_pretrained(tmp_path / "mine")
    [expected] = shop.memory.recall("duplicate payment", limit=1)
    monkeypatch.setenv("GITMEM_MODEL", str(tmp_path / "mine"))
    [hit] = shop.memory.recall("duplicate payment", limit=1)
    assert shop.memory.embed_status().model == str(tmp_path / "mine")
    assert hit.explanation == pytest.approx(expected.explanation, abs=0.01)


def test_a_damaged_or_missing_model_falls_back(shop, model, tmp_path, monkeypatch):
    table = default_model().folder / "table.npy"
    table.unlink()
    table.write_bytes(b"garbage")
    assert len(shop.found("webhook")) == 1 and "is damaged" in shop.notices[0]
    monkeypatch.setenv("GITMEM_MODEL", str(tmp_path / "nowhere"))
    assert shop.memory.learn("One more").committed and "cannot be installed" in shop.notices[-1]
