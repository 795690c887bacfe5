"""Which prompts bring a learning, and which bring nothing."""

import pytest

from gitmem.clients.prompts import typed_text
from tests.repos import session

ROUNDING = "Invoices round half to even in the billing module"
SHOP = (
    ROUNDING,
    "Fix a failing test before you commit the change",
    "The staging deploy needs the VPN of https://github.com/shop",
    "Images are resized on upload to 2048 pixels",
    "Update the docs when you refactor a function in the config file",
)
QUESTION = "Why do the invoices round wrongly in the billing module?"
LOG = "".join(f"10:00:{n:02} INFO worker-{n} served /api/items/{n} in {n}ms\n" for n in range(900))
PLAN = "".join(
    f"## Step {n}\n\nMove the {part} widget into its own package, and rename its helpers.\n\n"
    for n, part in enumerate(
        ["toolbar", "sidebar", "footer", "avatar", "calendar", "tooltip", "banner"] * 9
    )
)
SURROUNDED = {
    "paragraph": f"A colleague is on holiday, so I have this. {QUESTION} Keep the change small.",
    "run-on": "Somebody from finance called, so please see how we round invoices, find the cause, "
    "write a regression test, and draft a polite explanation that I can forward to the customer",
    "after logs": LOG + QUESTION,
    "before logs": f"{QUESTION}\n{LOG}",
    "in a plan": f"# Tidy the widgets\n\n{PLAN}{QUESTION}\n\n{PLAN.replace('Move', 'Copy')}",
    "editor tags": f"<ide_opened_file>The staging deploy VPN</ide_opened_file>\n{QUESTION}",
}
COMMONPLACE = (
    *("fix test", "fix the failing test and commit the change", "run the tests", "commit this"),
    *("update the docs", "refactor this function in the config file", "yes, go ahead", "/clear"),
    *("ok thanks, now push it", "what about v2?", "review https://github.com/a/b/pull/7"),
)


def told(repo, prompt):
    return [hit.entry.summary for hit in repo.memory.context(prompt, record=False).results]


def test_a_question_is_found_whatever_stands_around_it(repo, either_search):
    repo.fill(*SHOP)
    assert [name for name, text in SURROUNDED.items() if told(repo, text) != [ROUNDING]] == []
    assert [name for name, text in SURROUNDED.items() if ROUNDING not in repo.found(text)] == []


def test_a_question_is_still_found_when_the_work_is_limited(repo, monkeypatch):
    repo.fill(*SHOP, *(f"Move helper {n} into a package" for n in range(30)))
    monkeypatch.setattr("gitmem.search.sentence_scores._MOST_POSTINGS", 200)
    assert ROUNDING in told(repo, SURROUNDED["in a plan"])


def test_a_long_recall_finds_what_its_question_finds_by_meaning(repo, model):
    repo.fill("Large photos make the catalogue slow on phones", *SHOP[:3])
    question = "Why do big pictures load slowly on mobile?"
    assert repo.found(f"Good morning. {question} Tell me soon.") == repo.found(question) != []


def test_whoever_asks_is_answered_even_in_everyday_words(repo):
    repo.fill(*SHOP)
    assert repo.found("Can I commit a failing test? Nobody knows.")[0] == SHOP[1]


@pytest.mark.parametrize("size", [5, 600])
def test_commonplace_prompts_bring_nothing(repo, size):
    repo.fill(*SHOP, *(f"Shard {n} of region{n} keeps queue{n}" for n in range(size - len(SHOP))))
    assert [prompt for prompt in COMMONPLACE if told(repo, prompt)] == []
    assert told(repo, QUESTION) == [ROUNDING]


@pytest.mark.parametrize(
    ("learnings", "on_topic", "off_topic"),
    [
        (
            (
                "Die Rechnungen werden auf dem Server gerundet und nicht im Browser",
                "Das ist nicht mit der alten Datenbank zu machen",
            ),
            "Warum werden die Rechnungen falsch gerundet?",
            "Das Logo ist nicht mit der Maus zu sehen",
        ),
        (
            (
                "Les factures sont arrondies sur le serveur",
                "Il ne faut pas que le cache soit dans le dépôt",
            ),
            "Pourquoi les factures sont-elles mal arrondies ?",
            "Il ne faut pas que le logo soit dans le menu",
        ),
        (
            ("Счета округляются на сервере", "Это не так, если у вас уже есть только кэш"),
            "Почему счета округляются неправильно?",
            "Это не так, если у вас уже есть только логотип",
        ),
        (
            ("数据库连接池需要设置超时", "我们不应该把这个缓存提交到仓库"),
            "请帮我看看为什么我们的数据库连接池总是超时",
            "我们不应该把这个按钮改成蓝色",
        ),
        (
            ("請求書の金額はサーバーで丸める", "キャッシュを削除してください"),
            "請求書の金額が合わないので調べてください",
            "ボタンの色を変更してください",
        ),
        (
            ("결제 웹훅은 중복으로 도착할 수 있습니다", "캐시는 저장소에 올리면 안 됩니다"),
            "결제 웹훅이 왜 두 번 처리되나요?",
            "버튼 색을 바꿀 수 있습니다",
        ),
        (
            ("ต้องสำรองฐานข้อมูลก่อนย้ายระบบ", "รูปภาพจะถูกย่อเมื่ออัปโหลด"),
            "ช่วยดูวิธีสำรองฐานข้อมูลให้หน่อย",
            "ช่วยเปลี่ยนสีของปุ่มให้หน่อย",
        ),
    ],
    ids=["German", "French", "Russian", "Chinese", "Japanese", "Korean", "Thai"],
)
def test_other_languages_match_by_their_key_words(repo, learnings, on_topic, off_topic):
    repo.fill(*learnings, *SHOP[2:])
    assert (told(repo, on_topic), told(repo, off_topic)) == ([learnings[0]], [])


@pytest.mark.parametrize(
    ("prompt", "typed"),
    [
        ("<ide_selection>lines 1 to 9\nof a.py</ide_selection>\nWhy?", "Why?"),
        ("Why?\n<system-reminder>a</system-reminder><system-reminder>b</system-reminder>", "Why?"),
        ("<command-name>/plan</command-name>\n<command-args>the queue</command-args>", "the queue"),
        ("/review:deep the queue", "the queue"),
        (
            "# Context from my IDE setup:\n## Open tabs:\n- a\n## My request for Codex:\nWhy?",
            "Why?",
        ),
        ("See @a.md\n--- Content from referenced files ---\nIts text", "See @a.md"),
        ("<task-notification>Done</task-notification>\nRead the output file", ""),
        ("This session is being continued from a previous conversation.", ""),
        ("<bash-input>ls</bash-input><bash-stdout>a.py</bash-stdout>", ""),
        ("<error_log>It broke</error_log>", "<error_log>It broke</error_log>"),
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
        ("/usr/bin/env fails", "/usr/bin/env fails"),
    ],
    ids=range(12),
)
def test_only_what_a_person_typed_counts(prompt, typed):
    assert typed_text(prompt) == typed


def test_a_task_gets_three_lines_at_most(repo):
    causes = ("clock skew", "expired certificates", "proxy buffering", "gzip bodies", "DNS caching")
    repo.fill(*({"summary": f"Webhook signatures break with {c}", "detail": c * 2} for c in causes))
    repo.fill({"summary": "Keep it sorted", "files": ["app.py"]}, *SHOP)
    assert len(told(repo, "Why do webhook signatures break in app.py?")) <= 3
    assert told(repo, "Reformat app.py") == ["Keep it sorted"]


def test_a_paraphrase_is_not_told_beside_its_original(repo):
    first = "Run the schema migrations before restarting the workers"
    repo.fill(first, "Restarting workers has to wait for the schema migrations", *SHOP)
    assert len(told(repo, "Do schema migrations come before restarting workers?")) == 1


def test_learnings_that_differ_in_one_word_are_both_told_for_their_file(repo):
    repo.fill(*({"summary": f"Indent {x} with tabs", "files": ["a.md"]} for x in ("Go", "Make")))
    assert len(repo.memory.context(files="a.md").results) == 2


def test_no_word_of_a_prompt_is_kept(repo):
    repo.fill(*SHOP)
    with session("one"):
        assert repo.memory.context(f"{QUESTION} Zebedee asked.").results
    files = (file for file in (repo.root / ".git/gitmem").rglob("*") if file.is_file())
    assert [file for file in files if b"zebed" in file.read_bytes().lower()] == []
