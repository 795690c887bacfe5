"""The openai embedder, against a local server that answers with the real model's vectors."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from gitmem.llm.writer import Question, Writer
from gitmem.search.embedding import models
from gitmem.search.embedding.static import StaticEmbedder


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append((self.path, self.headers["Authorization"], body))
        rows = [
            {"index": index, "embedding": server.model.embed_query(text, {}).vector.tolist()}
            for index, text in enumerate(body.get("input", ()))
        ]
        status, answer = next(server.faults, server.fault) or (200, {"data": rows[::-1]})
        if len(rows) > 32:
            status, answer = 413, {"error": "batch size > maximum allowed batch size 32"}
        self.send_response(status)
        if server.retry_after:
            self.send_header("Retry-After", server.retry_after)
        self.send_header("Location", f"{server.url}/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"], {}))
        self.send_error(404)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(model, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model = StaticEmbedder(
            *next(filter(None, map(models.installed, models.DEFAULT_MODELS)))
        )
        server.requests, server.fault, server.faults, server.retry_after = [], None, iter(()), ""
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def connected(shop, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "opensesame")
    settings = {"url": server.url, "model": "small", "keyVariable": "MY_KEY"}
    for name, value in settings.items():
        shop.git("config", "--global", f"gitmem.openai.{name}", value)
    shop.git("config", "gitmem.embedder", "openai")
    return shop


def sent(server):
    return [text for _, _, body in server.requests for text in body["input"]]


def test_embed_then_recall_and_learn(connected, server):
    assert connected.json("embed")["embedded"] == 9
    assert {(path, key, body["model"]) for path, key, body in server.requests} == {
        ("/v1/embeddings", "Bearer opensesame", "small")
    }
    server.requests.clear()
    query = "big pictures load slowly on mobile"
    assert connected.found(query, min_score=0)[0].startswith("Large photos")
    assert sent(server) == [query]
    connected.memory.learn("One more")
    assert connected.memory.embed_status().embedded == 10


def test_the_store_is_sent_only_on_request(connected, server):
    connected.memory.init()
    assert len(connected.found("webhook")) == 1
    assert sent(server) == ["webhook"] and "`gitmem embed` sends them" in connected.notices[-1]


def test_a_secret_in_a_query_is_not_sent(connected, server):
    connected.found("db://app:" + "Zq7Lm2Xw9@host fails")
    assert sent(server) == ["db[secret]host fails"]


@pytest.mark.parametrize(
    "fault", [(401, {}), (302, {}), (200, []), (200, {"data": [{"embedding": "x"}]}), "down"]
)
def test_a_failing_endpoint_costs_only_the_meaning(connected, server, fault):
    if fault == "down":
        server.shutdown()
        server.server_close()
    server.fault = fault
    assert len(connected.found("webhook")) == 1 and "Using keywords alone" in connected.notices[0]
    assert connected.memory.learn("One more").committed
    assert connected.json("embed", code=1)["error"]["code"] == "endpoint_failed"
    assert {path for path, _, _ in server.requests} <= {"/v1/embeddings"}
    assert "opensesame" not in "".join(connected.notices)


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr("gitmem.llm.http.time", SimpleNamespace(sleep=slept.append, time=time.time))
    return slept


@pytest.mark.parametrize(
    ("header", "expected"),
    [("", [0.5, 1]), ("7", [7, 7]), ("Wed, 21 Oct 2015 07:28:00 GMT", [0, 0]), ("soon", [0.5, 1])],
)
def test_a_busy_endpoint_is_asked_again(connected, server, pauses, header, expected):
    server.faults, server.retry_after = iter([(429, {}), (503, {})]), header
    assert connected.memory.embed().embedded == 9 and pauses == expected


def test_a_refusal_is_quoted_and_what_came_before_it_is_kept(connected, server, pauses):
    for number in range(100):
        connected.write_learning(f"{number}.yaml", f"summary: Fact {number}\n")
    server.faults, server.retry_after = iter([None] * 4), "3600"
    server.fault = (429, {"error": {"message": "opensesame is over its quota"}})
    assert connected.json("embed", code=1)["error"]["message"].endswith(
        "429 Too Many Requests ([secret] is over its quota), and to try again in 3600 seconds"
    )
    assert connected.memory.embed_status().embedded == 64 and pauses == []
    server.fault = None
    assert connected.memory.embed().computed == 45


def test_the_writer_asks_again_too(server, pauses):
    server.faults = iter([(429, {}), (200, {"choices": [{"message": {"content": "{}"}}]})])
    writer = Writer({"gitmem.writer": "openai", "gitmem.writer.url": server.url})
    assert writer.ask(Question("Say", [], {})) == {} and pauses == [0.5]


def test_a_committed_file_cannot_name_an_endpoint(shop, server):
    shop.configure(embedder="openai", openai={"url": server.url}, model="other")
    assert shop.json("embed")["model"] in models.DEFAULT_MODELS
    assert shop.json("embed", "--embedder", "openai", code=1)["error"]["code"] == "no_endpoint"
    assert server.requests == []
