"""The same questions get the same answers through every front end."""

import json

import pytest

from gitmem import GitmemError
from gitmem.api import serialize
from tests.conftest import PG_ERROR
from tests.servers import in_process, site_of


class Refused(Exception):
    pass


class Api:
    def __init__(self, repo):
        self.memory = repo.memory

    def _ask(self, method, *arguments, **options):
        try:
            return getattr(self.memory, method)(*arguments, **options)
        except GitmemError as error:
            raise Refused(error.code) from None

    def learn(self, **fields):
        return serialize.write_json(self._ask("learn", **fields))

    def recall(self, **options):
        return list(map(serialize.hit_json, self._ask("recall", **options)))

    def show(self, id):
        return serialize.hit_json(self._ask("show", id), full=True)

    def update(self, id, **changes):
        self._ask("update", id, **changes)

    def feedback(self, id):
        return self._ask("feedback", id, True).impact

    def context(self, **cues):
        return serialize.context_json(self._ask("context", **cues))

    def promote(self):
        return list(self._ask("promote").promoted)


class Cli:
    def __init__(self, repo):
        self.repo = repo

    def _ask(self, *words, **options):
        words = [*words, *(options.pop(name) for name in ("query", "task") if name in options)]
        for name, values in options.items():
            option = {"tags": "tag", "files": "file"}.get(name, name).replace("_", "-")
            for value in values if isinstance(values, list) else [values]:
                words += [f"--{option}", value]
        output = self.repo.cli(*words, "--json")
        data = json.loads(output.out)
        if output.code:
            raise Refused(data["error"]["code"])
        return data

    def learn(self, summary, **fields):
        return self._ask("learn", summary, **fields)

    def recall(self, **options):
        return self._ask("recall", **options)["results"]

    def show(self, id):
        return self._ask("show", id)

    def update(self, id, **changes):
        self._ask("update", id, **changes)

    def feedback(self, id):
        return self._ask("feedback", id, "--yes")["impact"]

    def context(self, **cues):
        return self._ask("context", **cues)

    def promote(self):
        return self._ask("promote")["promoted"]


class Mcp:
    def __init__(self, agent):
        self.agent = agent

    def _ask(self, tool, **arguments):
        result = self.agent.result(tool, **arguments)
        if result.is_error:
            raise Refused(result.structured_content["error"]["code"])
        return result.structured_content

    def learn(self, **fields):
        return self._ask("trw_learn", **fields)

    def recall(self, limit=None, **options):
        return self._ask("trw_recall", max_results=limit, **options)["results"]

    def show(self, id):
        return self._ask("trw_recall", ids=[id])["results"][0]

    def update(self, id, **changes):
        self._ask("trw_learn_update", learning_id=id, **changes)

    def feedback(self, id):
        return self._ask("trw_feedback", learning_id=id, helpful=True)["impact"]

    def context(self, **cues):
        return self._ask("trw_context", **cues)

    def promote(self):
        return self._ask("trw_instructions_sync")["promoted"]


class Rest:
    def __init__(self, client):
        self.client = client

    def _ask(self, method, path, **options):
        data = self.client.request(method, f"/api/{path}", **options).json()
        if "error" in data:
            raise Refused(data["error"]["code"])
        return data

    def learn(self, summary, **fields):
        return self._ask("POST", "learnings", json={"content": summary, **fields})["write"]

    def recall(self, **options):
        names = {"tags": "tag", "files": "file", "min_impact": "minImpact"}
        query = {names.get(name, name): value for name, value in options.items()}
        return self._ask("GET", "learnings", params=query)["learnings"]

    def show(self, id):
        return self._ask("GET", f"learnings/{id}")

    def update(self, id, **changes):
        self._ask("PATCH", f"learnings/{id}", json=changes)

    def feedback(self, id):
        return self._ask("POST", f"learnings/{id}/helpful", json={"helpful": True})["score"]

    def context(self, **cues):
        return self._ask("POST", "context", json=cues)

    def promote(self):
        return self._ask("POST", "promotion")["promoted"]


@pytest.fixture(params=["api", "cli", "mcp", "rest"])
def front(request, repo):
    if request.param == "rest":
        with site_of(repo) as server:
            yield Rest(server.client(repo.memory.create_token("t", write=True).secret))
    elif request.param == "mcp":
        with in_process(repo) as agent:
            yield Mcp(agent)
    else:
        yield {"api": Api, "cli": Cli}[request.param](repo)


def essence(results):
    names = ("id", "summary", "tags", "relevance", "impact", "tier", "reviewed", "stale")
    return [[one[name] for name in names] for one in results]


def test_recall(front, shop, model):
    questions = [
        {"query": "big pictures are slow on mobile"},
        {"query": "payments", "limit": 1},
        {"tags": ["design"], "type": "decision"},
        {"files": ["src/billing/webhooks.py"]},
        {"query": "tag:design queue", "min_impact": 0.3},
    ]
    for question in questions:
        answer = essence(front.recall(**question))
        assert answer and answer == essence(Api(shop).recall(**question))
    assert front.recall(query="zebra crossing") == []


def test_context(front, repo, known):
    cues = {
        "task": "parallel tests",
        "file": ["src/db/a.py"],
        "command": "git push",
        "error": PG_ERROR,
    }
    for cue, value in cues.items():
        answer = front.context(**{"files" if cue == "file" else cue: value})
        assert [one["id"] for one in answer["warnings"] + answer["results"]] == [known[cue]]
        assert repo.kinds(known[cue]) == ["surfaced"]


def test_a_learnings_life(front, repo):
    fields = {
        "summary": "Enable WAL: 1.10 #no",
        "detail": "a\n\tb ",
        "tags": ["db"],
        "files": ["*"],
    }
    made = front.learn(type="warning", **fields)
    id = made["id"]
    assert (made["status"], made["committed"], made["tier"]) == ("recorded", True, "project")
    assert repo.files_in() == [made["path"]] and fields.items() <= front.show(id[:9]).items()
    again = front.learn(**fields)
    assert (again["status"], again["id"], again["committed"]) == ("duplicate", id, False)
    front.recall(query="WAL")
    impacts = [front.feedback(id), repo.impact(id)]
    assert impacts[0] == impacts[1] > made["impact"] and repo.kinds(id) == ["recalled", "helpful"]
    assert front.promote() == [] and "Impact" in repo.memory.why(id).missing[0]
    repo.confirm(id)
    assert front.promote() == [id]
    front.update(id, status="obsolete")
    assert front.recall(query="WAL") == [] and front.show(id)["status"] == "obsolete"


def test_refusals(front, repo):
    for code, ask in (
        ("not_found", lambda: front.show("L-0000000000")),
        ("not_found", lambda: front.feedback("L-0000000000")),
        ("secret", lambda: front.learn(summary="AKIA" + "Q" * 16)),
        ("limit", lambda: front.learn(summary="Fine", tags=[f"t{n}" for n in range(51)])),
    ):
        with pytest.raises(Refused, match=code):
            ask()
    assert repo.status() == []
