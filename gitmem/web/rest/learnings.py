"""Routes for learnings. The first six have the names and shapes of tx's."""

import base64
import io
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field, create_model

from gitmem import Hit, Lesson, Memory, WriteResult
from gitmem.api import serialize, tx_compat
from gitmem.api.serialize import Json
from gitmem.model.fields import LIST_FIELDS, PATCH, POST, with_flag
from gitmem.model.findings import invalid
from gitmem.web.query_filters import find_filter_error, has_only_filters
from gitmem.web.rest.common import (
    NOT_BLANK,
    Authenticated,
    Body,
    Paged,
    Paging,
    api_router,
    paging_of,
)

router = api_router("learnings")
Texts = Annotated[list[str] | None, Query()]
Fraction = Annotated[float, Field(ge=0, le=1)]


class LessonFields(Body):
    severity: Literal["low", "medium", "high", "critical"] | None = None
    trigger: str | None = None
    impact: str | None = None
    prevention: str | None = None


def _body_for(method: int) -> Any:
    types: Json = dict.fromkeys(LIST_FIELDS, list[str]) | {"lesson": LessonFields}
    fields: Json = {n: (types.get(n, str) | None, None) for n in (*with_flag(method), "scope")}
    return create_model("Fields", __base__=Body, **fields)


class NewLearning(_body_for(POST)):  # type: ignore[misc]
    content: str = Field(pattern=NOT_BLANK, description="Its first line becomes the summary.")
    verbatim: bool = Field(default=False, description="Take `content` as the summary, unchanged.")
    allow_duplicate: bool = False


class Changes(_body_for(PATCH)):  # type: ignore[misc]
    """Fields to change. Omitted ones stay; null clears one."""

    version: str | None = Field(None, description="If it has changed since, the reply is 409.")


class Feedback(Body):
    task_id: str | None = None
    helpful: bool | None = None
    score: Fraction | None = Field(default=None, description="From 0.5 it counts as helpful.")


class NewFileLearning(Body):
    file_pattern: str = Field(pattern=NOT_BLANK)
    note: str = Field(pattern=NOT_BLANK)
    task_id: str | None = None


class ContextRequest(Body):
    """What the agent is working on. If empty, the reply is the session briefing."""

    task: str | None = None
    files: list[str] | None = None
    command: str | None = None
    error: str | None = None
    budget: int | None = Field(default=None, ge=100)
    compacted: bool = False


class Upload(Body):
    name: str = Field(max_length=255, description="Its extension gives the format.")
    base64: str


class Uploads(Body):
    files: list[Upload] = Field(min_length=1)


class Learning(BaseModel):
    """A learning in tx's shape, plus the fields of `gitmem show --json`."""

    model_config = ConfigDict(extra="allow")
    id: str
    content: str
    sourceType: str
    sourceRef: str | None
    createdAt: str | None
    keywords: list[str]
    category: str | None
    usageCount: int
    lastUsedAt: str | None
    outcomeScore: float
    version: str


class Learnings(BaseModel):
    learnings: list[Learning]
    nextOffset: int | None
    notices: list[str] = []


@router.post("/learnings", status_code=201, response_model=Learning)
def add_learning(visitor: Authenticated, body: NewLearning, response: Response) -> Json:
    """Record a learning. A duplicate gives 200 and the existing one."""
    fields = body.model_dump(exclude_none=True)
    if "lesson" in fields:
        fields = {"type": "lesson", **fields, "lesson": Lesson(**fields["lesson"])}
    if fields.get("scope") == "user" and visitor.interface == "web" and not visitor.token:
        # The page offers the user tier, and has no other way to start one.
        Memory.open_user()
    result = tx_compat.record(visitor.memory(), **fields)
    response.status_code = 200 if result.status == "duplicate" else 201
    return _written(visitor, result)


@router.get("/learnings", response_model=Learnings, response_model_exclude_unset=True)
def find_learnings(
    visitor: Authenticated,
    paging: Annotated[Paging, paging_of(10)],
    query: str = "",
    min_score: Annotated[float, Query(alias="minScore", ge=0, le=1)] = 0.3,
    category: str | None = None,
    tag: Texts = None,
    type: Texts = None,
    file: Texts = None,
    tier: Texts = None,
    status: Texts = None,
    since: str | None = None,
    until: str | None = None,
    min_impact: Annotated[float, Query(alias="minImpact", ge=0, le=1)] = 0,
    record: Annotated[bool, Query(description="Whether this counts as a use.")] = True,
) -> Json:
    """Search learnings, or with no query list the newest. Each has a `relevanceScore`."""
    lists = {"tags": tag, "type": type, "files": file, "tier": tier, "status": status}
    filters: Json = {name: values or () for name, values in lists.items()}
    filters |= {"category": category, "since": since, "until": until, "min_impact": min_impact}
    memory, is_first = visitor.memory(), paging.offset == 0
    hits = memory.recall(
        query, limit=paging.end, min_score=min_score, record=record and is_first, **filters
    )
    # A pasted error may hold status:500, so among other words that is not an error.
    fault = find_filter_error(query)
    if fault:
        if not hits and has_only_filters(query):
            raise invalid(fault.kind, str(fault), fault.hint, field="query")
        visitor.notices.append(f"{fault}, so it was searched for as text. {fault.hint}")
    data = paging.of("learnings", hits, is_whole=False)
    if record and not is_first:
        memory.mark_shown(data["learnings"])
    found = (_learning(hit) | {"relevanceScore": hit.relevance} for hit in data["learnings"])
    return visitor.with_notices(data | {"learnings": list(found)})


@router.get("/learnings/{id}", response_model=Learning)
def get_learning(visitor: Authenticated, id: str) -> Json:
    """Get a learning by id or unique id prefix."""
    return _learning(visitor.memory().show(id))


@router.post("/learnings/{id}/helpful")
def give_feedback(visitor: Authenticated, id: str, body: Feedback | None = None) -> Json:
    """Record whether a learning helped. The reply's `score` is its impact."""
    body = body or Feedback()
    helped = (body.score is None or body.score >= 0.5) if body.helpful is None else body.helpful
    return tx_compat.helpful(visitor.memory(), id, helped, body.task_id)


@router.get("/file-learnings")
def list_file_learnings(visitor: Authenticated, paging: Paged, path: str | None = None) -> Json:
    """List the learnings about a path, or about any file."""
    found = tx_compat.list_for_files(visitor.memory(), path, paging.end)
    return paging.of("learnings", found, is_whole=False)


@router.post("/file-learnings", status_code=201)
def add_file_learning(visitor: Authenticated, body: NewFileLearning) -> Json:
    return tx_compat.add_for_files(visitor.memory(), body.file_pattern, body.note, body.task_id)


@router.patch("/learnings/{id}", response_model=Learning)
def update_learning(visitor: Authenticated, id: str, body: Changes) -> Json:
    changes = body.model_dump(exclude_unset=True, exclude={"version"})
    if "lesson" in changes:
        lesson = changes.pop("lesson")
        changes |= dict.fromkeys(LessonFields.model_fields) if lesson is None else lesson
    return _written(visitor, visitor.memory().update(id, expect=body.version, **changes))


@router.delete("/learnings/{id}")
def forget_learning(visitor: Authenticated, id: str) -> Json:
    """Remove a learning from all but git's history. Only the owner may, not a token."""
    return visitor.with_notices(serialize.result_json(visitor.memory().forget(id)))


@router.get("/learnings/{id}/why")
def explain_learning(visitor: Authenticated, id: str) -> Json:
    """Explain its impact, history and wiki score, and what promotion needs."""
    return serialize.explanation_json(visitor.memory().why(id))


@router.get("/learnings/{id}/history")
def learning_history(visitor: Authenticated, id: str, paging: Paged) -> Json:
    return paging.of("history", list(map(serialize.timed_json, visitor.memory().log(id))))


@router.post("/context")
def get_context(visitor: Authenticated, body: ContextRequest | None = None) -> Json:
    """Get context for an agent. With a `Gitmem-Session` header, nothing is sent twice."""
    given = (body or ContextRequest()).model_dump()
    return serialize.context_json(visitor.memory().context(repeat=visitor.session is None, **given))


@router.post("/import")
def import_files(visitor: Authenticated, body: Uploads) -> Json:
    result = visitor.memory().import_files(*map(_as_file, body.files))
    return visitor.with_notices(serialize.import_json(result))


def _written(visitor: Authenticated, result: WriteResult) -> Json:
    learning = _learning(visitor.memory().show(result.id))
    return visitor.with_notices(learning | {"write": serialize.write_json(result)})


def _learning(hit: Hit) -> Json:
    fields = serialize.hit_json(hit, full=True)
    return fields | tx_compat.learning(hit) | {"version": hit.entry.version}


def _as_file(upload: Upload) -> io.BytesIO:
    try:
        file = io.BytesIO(base64.b64decode(upload.base64, validate=True))
    except ValueError:
        raise invalid("usage", "is not base64", "Encode the file.", field="files.base64") from None
    file.name = upload.name
    return file
