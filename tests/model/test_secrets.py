"""Secrets reach neither git nor a message. The samples are joined here, so that none is real."""

import pytest

from gitmem import GitmemError
from gitmem.model.secrets import find_secrets, redact

BODY = "Zq7Lm2Xw9Rt4Bv6Nc8Kd3Hf5Js1Pg0Ya"
TOKEN = "ghp_" + BODY + "Qe2U"
SECRETS = [
    TOKEN,
    "AKIA" + BODY.upper()[:16],
    "aws_secret_access_key = " + BODY + "Ab3/Cd4+",
    "github_pat_" + BODY * 2,
    "glpat-" + BODY[:20],
    "sk-ant-api03-" + BODY,
    "sk-proj-" + BODY,
    "sk_live_" + BODY,
    "xoxb-" + "1234567890-" + BODY,
    "AIza" + BODY + "abc",
    "hf_" + BODY + "ab",
    "npm_" + BODY + "abcd",
    "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + BODY,
    "postgres://app:" + "s3cr3t-Zq7Lm2" + "@db.internal/shop",
    "jdbc:postgresql://db/shop?user=app&password=" + "Zq7Lm2Xw9",
    "postgres://admin:" + "Zq7Lm2/Xw9" + "@db.internal/shop",
    "mysql://app:" + "$Zq7Lm2xw9" + "@db/shop",
    "redis://:" + "Zq7Lm2Xw9" + "@cache:6379",
]


def everything_stored(repo):
    objects = repo.git("cat-file", "--batch-all-objects", "--batch-check")
    files = {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}
    return objects, [path for path, data in files.items() if BODY.lower().encode() in data.lower()]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_secret_is_refused(repo, secret):
    before = everything_stored(repo)
    output = repo.cli("learn", "How to log in", "-d", f"Use {secret} for it")
    assert output.code == 1 and "detail: holds what looks like" in output.err
    assert "zq7lm2" not in (output.out + output.err).lower()
    assert (everything_stored(repo), repo.status()) == (before, [])


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("summary", {"summary": TOKEN}),
        ("tags", {"add_tags": [TOKEN]}),
        ("source_ref", {"source_ref": TOKEN}),
        ("lesson.prevention", {"prevention": TOKEN}),
        ("type", {"type": TOKEN}),
        ("created", {"created": TOKEN}),
    ],
)
def test_the_message_names_the_field_and_not_the_secret(repo, field, change):
    id = repo.memory.learn("One").id
    with pytest.raises(GitmemError, match=f"^{field}: ") as caught:
        repo.memory.update(id, **change)
    assert "zq7lm2" not in repr(caught.value).lower()


def test_a_query_is_kept_nowhere(repo, either_search):
    repo.memory.learn("Tokens live in the vault")
    before = everything_stored(repo)
    output = repo.cli("recall", f"vault tokens {TOKEN}", "--json", "--explain")
    assert output.code == 0 and BODY not in output.out + output.err
    assert everything_stored(repo) == before


@pytest.mark.parametrize(
    "text",
    [
        "postgres://user:password@localhost/db",
        "https://${USER}:${TOKEN}@example.invalid",
        "postgres://app:$db_password@localhost/db?password=${PASSWORD}",
        "docker://registry:5000/image@sha256",
        "amqp://guest:guest@localhost",
        "ssh://git@example.invalid:22/a.git and http://localhost:8080/@me",
        "the task-ant-colony-optimisation-explained branch",
        "sk-learn, ghp_xxx and AKIA are prefixes",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_what_only_looks_like_one_passes(text):
    assert list(find_secrets(text)) == []


def test_a_false_alarm_is_allowed_for_that_text_alone(repo):
    result = repo.json("learn", f"The docs use {TOKEN} as a sample", "--allow-secret")
    assert repo.clone("clone").memory.validate().findings == ()
    assert BODY.lower()[:10] not in (result["path"] + repo.git("log", "--format=%B")).lower()
    assert repo.memory.update(result["id"], tags=["docs"]).committed
    with pytest.raises(GitmemError, match="GitLab"):
        repo.memory.update(result["id"], detail="glpat-" + BODY)


@pytest.mark.parametrize("lines", ["detail: |\n  fine\n  {}\n", "\nmine:\n  - {}\n", "\n\n# {}\n"])
def test_validate_finds_one_anywhere_in_a_file(repo, lines):
    repo.write_learning("a.yaml", "summary: a\n" + lines.format(TOKEN))
    output = repo.cli("validate")
    assert output.code == 1 and "a.yaml:4: " in output.out and BODY not in output.out


def test_a_secret_within_another_takes_no_text_along():
    token = "ghp_" + "Zq7Lm2Xw9" * 4
    assert (
        redact(f"Use https://app:{token}@host/repo for it") == "Use https[secret]host/repo for it"
    )
