"""What counts as a secret. Every sample is made up as the test runs, so no scanner finds one."""

import hashlib
import random
import re
import string

import pytest

from gitmem.model.secrets import find_secrets, redact

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + "234567",
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
}
# «a20» stands for 20 random characters of the alphabet "a".
KEYS = """
    AKIA«u16» ABSK«b120» ghs_«a36» gldt-«a20» glrt-t1_«a30» glptt-«h40» GR1348941«a20» hvs.«a95»
    hvb.«a140» dckr_pat_«a27» dckr_oat_«a32» dapi«h32» ATATT3«a180» shpat_«h32» lin_api_«a40»
    ntn_«d11»«a35» pplx-«a48» r8_«a37» nvapi-«a64» sbp_«h40» sb_secret_«a31» PMAK-«h24»-«h34»
    tskey-auth-«a12»-«a32» dp.st.prd.«a43» glsa_«a32»_«h8» sntryu_«h64» rubygems_«h48» pul-«h40»
    «a14».atlasv1.«a67» «d10»:AA«a33» SK«h32» key-«h32» «a3»8Q~«a34» sha256~«a43» figd_«a40»
    pat«a14».«h64» lsv2_pt_«h32»_«h10» pscale_pw_«a43» cfut_«a40»«h8» vcp_«a56» 1//0«a60»
    https://discord.com/api/webhooks/«d18»/«a68» fm2_«b120» HRKU-AA«a58» ops_eyJ«a260»
""".split()  # noqa: SIM905
ASSIGNED = [
    "SMTP_PASSWORD=«a20»",
    'export OPS_TOKEN="«h40»"',
    "password: «a16»!",
    "**Password:** `«a20»`",
    "The password is «a20».",
    '{"clientSecret": "«a32»"}',
    '"{\\"api_key\\":\\"«l32»\\"}"',
    "'secret' => '«a32»',",
    'apiKey := "«a32»"',
    "STRIPE_KEY_PROD=«a32»",
    "SECRET_KEY_BASE=«h128»",
    "X-Api-Key: «h8»-«h4»-«h4»-«h4»-«h12»",
    "authorization: bearer «b44»",
    "Authorization: Basic «b28»==",
    "send Bearer «a32» along",
    "//registry.invalid/:_authToken=«a36»",
    "deploy --token «a32» --yes",
    "set aws_secret_access_key «b40»",
    "Host=db;Uid=app; Pwd=«a20»;Port=1",
    "SharedAccessKey=«b43»=",
    "https://blob.invalid/a?sv=1&sig=«a43»%3D&se=2",
    "<password>«a20»</password>",
    '<add key="ClearTextPassword" value="«a20»" />',
    "- name: DB_PASSWORD\n  value: «a20»",
    'headers.set("X-Auth-Token", "«a32»")',
    "curl -s -u admin:«a20» https://host.invalid",
    "mysql -u root -p«a20» shop",
    "docker login -u me -p «a20»",
    'said "done\\nnpm_«a36»"',
    "next=%2F%3Fx%3Dhf_«a34»",
    "İİİ token=«a32»",
    '"-----BEGIN PRIVATE' + ' KEY-----\\n«b64»\\n«b64»\\n"',
    "-----BEGIN RSA PRIVATE" + " KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: A,B\n\n«b64»\n«b64»",
]
HARMLESS = [
    "docker://postgres:16@sha256:«h64»",
    "https://oauth2:GITLAB_TOKEN@host.invalid/a.git",
    "https://me:personal-access-token@host.invalid",
    "http://127.0.0.1:8025?to=me@host.invalid",
    "npm_" + "X" * 36,
    "AKIA«u9»EXAMPLE",
    "glrt-paste-the-runner-token-in",
    "sk-ant-" + "api03-your-key-goes-in-this-place",
    "A key file opens with -----BEGIN EC PRIVATE" + " KEY-----\nand is never committed",
    "DB_PASSWORD=${DB_PASSWORD} and API_TOKEN=$(vault read x)",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "password = os.environ['DB_PASSWORD_V2']",
    "const apiKey = process.env.OPENAI_API_KEY;",
    "token = base64.b64encode(raw).decode()",
    "secret: k8s-db-creds-v2-eu1",
    "secretName: tls-«l10»",
    "password: changeme123",
    "password: PasswordEncoderV2Factory",
    "PRIVATE_KEY=/etc/ssl/private/id_ed25519",
    "Authorization: Bearer <access-token> or Bearer YOUR_ACCESS_TOKEN",
    "Bearer authentication is required",
    "cache_key: «h40», CACHE_KEY=«h40», public_key: «a44»",
    "password_hash: «h64», token_id: «h32»",
    "The token «h40» commit fixed it",
    "bypass=«a20» and tokenizer=«a20»",
    "max_token=1000000000000000",
    "actions/cache-key-«h32»",
    "integrity: sha512-«b86»==",
]


def made_up(form, seed=0):
    """Return a text of this form, and the random parts in it."""
    choose, parts = random.Random(f"{form}{seed}").choices, []

    def part(found):
        parts.append("".join(choose(ALPHABETS[found[1]], k=int(found[2]))))
        return parts[-1]

    return re.sub(r"«(\w)(\d+)»", part, form), parts


@pytest.mark.parametrize("form", KEYS + ASSIGNED)
def test_a_secret_is_hidden_and_the_sentence_stays(form):
    text, parts = made_up(f"First {form} and then some")
    hidden = redact(text)
    assert max(parts, key=len)[-12:] not in hidden and max(parts, key=len)[:12] not in hidden
    assert hidden.startswith("First ") and hidden.endswith(" and then some")
    assert redact(hidden) == hidden


@pytest.mark.parametrize("form", HARMLESS)
def test_a_look_alike_passes(form):
    assert list(find_secrets(made_up(form)[0])) == []


def test_nearly_every_random_password_is_found():
    missed = sum(not any(find_secrets(made_up("pwd=«a16»", seed)[0])) for seed in range(500))
    assert missed <= 10


@pytest.mark.parametrize(
    ("before", "hashed", "after"),
    [
        ("GH_TOKEN=", "ghp_«a36»", ""),
        ("aws_", "secret_access_key = «a40»", ""),
        ("Host=db", ";Password=«a20»", ";"),
        ("postgres", "://app:«a20»@", "db"),
        ("", "-----BEGIN PRIVATE" + " KEY-----", "\\n«b64»"),
    ],
)
def test_a_fingerprint_in_an_older_file_still_allows_its_text(before, hashed, after):
    hashed = made_up(hashed)[0]
    allowed = [f"sha256-{hashlib.sha256(hashed.encode()).hexdigest()[:12]}"]
    [secret] = find_secrets(before + hashed + made_up(after)[0])
    assert secret.is_allowed(allowed) and not secret.is_allowed([])
