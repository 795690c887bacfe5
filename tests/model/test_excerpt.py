"""A learning in brief: whole sentences, nothing twice, the fix, and code as it was written."""

import pytest

from gitmem import Lesson, MemoryEntry
from gitmem.model.excerpt import excerpt_of
from gitmem.model.model_text import sanitize_for_model
from gitmem.promotion.lines import escape_line, line_of

STORY = " ".join(f"Worker {n} hung for a while, e.g. on `a. B`." for n in range(30))
FIX = "Set `busy_timeout` to five seconds."


def brief(summary, detail="", **fields):
    return excerpt_of(MemoryEntry(id="L-0", summary=summary, detail=detail, **fields), 200)


@pytest.mark.parametrize(
    ("summary", "detail", "expected"),
    [
        ("Use WAL", "Use WAL. It is faster.", ("Use WAL.", "It is faster.")),
        (
            "Use WAL in the te",
            "Use WAL in the tests. Always.",
            ("Use WAL in the tests.", "Always."),
        ),
        ("Use WAL in…", "Use WAL in tests.", ("Use WAL in tests.", "")),
        ("SQLite: use WAL", "Use **WAL**!", ("SQLite: use WAL", "")),
        ("Use WAL", "# Use WAL\n\nSee [the docs](https://a.b).", ("Use WAL", "See the docs.")),
        (
            "Ports",
            "| Name  | Port |\n|-------|------|\n| api   |   80 |",
            ("Ports", "Name | Port; api | 80;"),
        ),
        (
            "Reset",
            "Run:\n\n```sh\ngit  reset\necho `id`\n```",
            ("Reset", "Run: `git  reset` `` echo `id` ``"),
        ),
    ],
    ids=range(7),
)
def test_each_thing_is_said_once_and_without_its_layout(summary, detail, expected):
    assert brief(summary, detail) == (*expected, True)


@pytest.mark.parametrize(
    "detail",
    [
        f"{STORY} {FIX}",
        f"{STORY}\n\n{FIX} {STORY.replace('Worker', 'Job')}",
        f"## Problem\n{STORY}\n\n## Solution\n\n{FIX}\n\n## Related\n\nNothing else.",
        f"{STORY} Fix: {FIX} It was seen in March.",
        f"{STORY}\n\nMore.\n\n{FIX}\n\n```\nx = 5\n```\n\nThanks.",
        f"{STORY}\n\nIt prints:\n\n```\nError: busy\n```\n\nLösung: {FIX}",
    ],
    ids=["last sentence", "second paragraph", "heading", "label", "code", "after an error"],
)
def test_a_long_detail_keeps_its_fix_and_whole_sentences(detail):
    _, text, is_whole = brief("Tests hang", detail)
    assert FIX in text and not is_whole and len(text) <= 200
    assert text.count("hung for") == text.count("e.g. on `a. B`.") > 0


def test_code_keeps_its_indentation():
    detail = brief("Turn it off", "```yaml\nwrite:\n  atomic: false\n```").detail
    assert detail == "`write:` `  atomic: false`"


def test_a_lesson_without_a_prevention_has_its_detail():
    text = brief("Tests hang", FIX, lesson=Lesson(trigger="In parallel")).detail
    assert text == f"When: In parallel | {FIX}"


def test_a_lesson_keeps_its_prevention_whole():
    prevention = f"Check {'the lock, ' * 30}and then push."
    lesson = Lesson(trigger="Before a push", impact=STORY, prevention=prevention)
    text = brief("Check before a push", lesson=lesson).detail
    assert text == f"Impact: Worker 0 hung for a while, e.g. on `a. B`. | Prevention: {prevention}"
    assert line_of(MemoryEntry(id="L-0", summary="Check", lesson=lesson)).endswith(prevention)


@pytest.mark.parametrize("clean", [sanitize_for_model, escape_line])
@pytest.mark.parametrize(
    "text",
    [
        *("Close `</div>` and `</Button>`", "End with `</dependency>`", "Use `a  -->  b`"),
        *("Keep `<!-- prettier-ignore -->`", "Write ``a ` b``", "`<!DOCTYPE html>` first"),
        *("می\u200cخواهم", "👩\u200d💻 at work"),
    ],
)
def test_code_and_joiners_stay_exact(clean, text):
    assert clean(text) == text


@pytest.mark.parametrize("clean", [sanitize_for_model, escape_line])
@pytest.mark.parametrize("wrap", ["{}", "`{}`", "a ``{}`` b"])
@pytest.mark.parametrize(
    "tag",
    [
        *("</system-reminder>", "</hook_context>", "</ SYSTEM>", "</result>", "</INSTRUCTIONS>"),
        *("<system-reminder>", "<|im_end|>", "<\u200d/system-reminder>", "</sys\u200ctem>"),
    ],
)
def test_no_tag_can_close_a_clients_wrapper(clean, wrap, tag):
    assert "<\\" in clean(wrap.format(tag))


def test_code_cannot_open_a_comment_or_pose_as_the_blocks_marker():
    assert "<!--" not in escape_line("`<!-- a` and `<!-- gitmem:end -->`")
