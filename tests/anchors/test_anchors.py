"""An anchor follows its code, and is stale only when that has changed."""

from itertools import pairwise

import pytest

from gitmem.anchors.fingerprint import Code
from gitmem.anchors.symbols import find_symbol
from tests.repos import posix_only

pytestmark = pytest.mark.usefixtures("keywords_only")

HEAD = "import sqlite3\n\n\n"
BODY = (
    "def open_pool(path, size):\n"
    "    connection = sqlite3.connect(path, timeout=30)\n"
    "    connection.execute('PRAGMA journal_mode=WAL')\n"
    "    return [connection] * (size + 1)\n"
)
TAIL = "\n\ndef close(pool):\n    pool.clear()\n"
REFORMATTED = (
    "def open_pool(\r\n\tpath,\r\n\tsize,\r\n):\r\n"
    "\tconnection = (\r\n\t\tsqlite3.connect(path, timeout = 30)\r\n\t)\r\n\r\n"
    '\tconnection.execute("PRAGMA journal_mode=WAL");\r\n'
    "\treturn [connection]*(size+1)\r\n"
)
FILE = "src/pool.py"


def learn(repo, anchor, summary="The pool needs WAL"):
    return repo.json("learn", summary, "--anchor", anchor)["id"]


@pytest.fixture(params=[":4-7", "::open_pool"])
def id(repo, request):
    repo.commit_file(FILE, HEAD + BODY + TAIL)
    return learn(repo, FILE + request.param)


def change(repo, files):
    for path, text in files.items():
        (repo.root / path).unlink() if text is None else repo.write(path, text)
    repo.git("add", "-A"), repo.git("commit", "-m", "Change the code")
    return repo.head()


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({FILE: "import os\n" + HEAD + BODY + TAIL.replace("clear", "pop")}, (FILE, "5-8")),
        ({FILE: HEAD + TAIL + BODY}, (FILE, "8-11")),
        ({FILE: HEAD + REFORMATTED + TAIL}, (FILE, "4-13")),
        ({FILE: None, "lib/db.py": HEAD + BODY + TAIL}, ("lib/db.py", "4-7")),
        ({FILE: HEAD + TAIL, "src/opening.py": BODY}, ("src/opening.py", "1-4")),
    ],
)
def test_it_follows_its_code(repo, id, files, place):
    assert not repo.memory.show(id).stale
    change(repo, files)
    assert (
        not repo.memory.show(id).stale
        and not repo.clone("shallow", "--depth=1").memory.show(id).stale
    )
    assert [f["kind"] for f in repo.json("verify")["findings"]] == ["moved"]
    assert repo.json("verify", "--fix")["fixed"] == [id] and repo.status() == []
    [anchor] = repo.memory.show(id).entry.anchors
    assert (anchor.path, anchor.lines) == place and repo.json("verify")["findings"] == []
    assert repo.found(files=place[0]) == ["The pool needs WAL"]


@pytest.mark.parametrize(
    "files",
    [
        {FILE: HEAD + BODY.replace("30", "5") + TAIL},
        {FILE: HEAD + BODY.replace("(size + 1)", "size + 1") + TAIL},
        {FILE: HEAD + BODY.replace("    connection.ex", "    # connection.ex") + TAIL},
        {FILE: HEAD + TAIL},
        {FILE: None},
        {FILE: None, "lib/db.py": HEAD + BODY.replace("30", "5") + TAIL},
    ],
)
def test_it_is_stale_and_the_commit_is_named(repo, id, files):
    assert not repo.json("recall", "WAL")["results"][0]["stale"]
    repo.commit_file(FILE, HEAD + BODY + TAIL + "# harmless\n")
    responsible = change(repo, files)
    repo.commit_message("Later")
    assert "(stale)" in repo.cli("recall", "WAL").out and repo.json("show", id)["stale"]
    [finding] = repo.json("verify", "--fix", code=1)["findings"]
    assert (finding["kind"], finding["id"], finding["commit"]) == ("stale", id, responsible)
    assert not repo.memory.recall("WAL", at="HEAD~2")[0].stale


def test_an_edit_that_is_not_committed_and_its_undoing(repo, id):
    repo.write(FILE, HEAD + BODY.replace("30", "31") + TAIL)
    assert repo.memory.show(id).stale and "in the work tree" in repo.cli("verify").out
    repo.git("restore", FILE)
    assert not repo.memory.show(id).stale


@pytest.mark.parametrize("path", [FILE, "lib/db.py"])
def test_confirming_carries_it_through_the_edit(repo, id, path):
    edited = BODY.replace("    return", "    connection.commit()\n    return")
    change(repo, {FILE: None} | {path: "# New\n" + HEAD + edited + TAIL})
    assert repo.json("verify", id, "--confirm")["committed"] and not repo.memory.show(id).stale
    assert [(a.path, a.lines) for a in repo.memory.show(id).entry.anchors] == [(path, "5-9")]
    change(repo, {path: HEAD + TAIL})
    assert "--anchor" in repo.json("verify", id, "--confirm", code=1)["error"]["hint"]
    assert repo.memory.update(id, anchors=f"{path}::close").entry.anchors[0].lines == "6-7"


def test_a_stale_learning_ranks_lower_and_leaves_the_block(repo, id):
    other = repo.memory.learn("The pool needs WAL and a timeout too", files=["src/**"]).id
    repo.memory.promote(id)

    def orders():
        found = (repo.memory.recall("pool needs WAL"), repo.memory.recall(files=FILE))
        return [[hit.entry.id for hit in hits] for hits in found]

    assert orders() == [[id, other]] * 2
    change(repo, {FILE: TAIL})
    assert orders() == [[other, id]] * 2 and repo.memory.check_promoted().ok
    assert repo.memory.promote().demoted == (id,) and "verify" in repo.memory.why(id).missing[0]
    assert repo.json("promote", id, code=1)["error"]["code"] == "stale"


def test_it_survives_a_squash(repo):
    repo.git("switch", "-c", "work")
    repo.commit_file(FILE, HEAD + BODY)
    id = learn(repo, f"{FILE}:4-7")
    repo.commit_file(FILE, "# More\n" + HEAD + BODY)
    (
        repo.git("switch", "main"),
        repo.git("merge", "--squash", "work"),
        repo.git("commit", "-m", "All"),
    )
    assert not repo.clone("clone", "--single-branch").memory.show(id).stale


@pytest.mark.parametrize("twin", [FILE, "src/copy.py"])
def test_a_look_alike_does_not_pass_for_it(repo, twin):
    change(repo, {FILE: HEAD + BODY + TAIL} | {twin: HEAD + BODY + TAIL + BODY})
    id = learn(repo, f"{FILE}:4-7")
    change(repo, {FILE: repo.read(FILE).replace("30", "5", 1)})
    assert repo.memory.show(id).stale


@pytest.mark.parametrize("content", [BODY, b"\0\1\2binary", ""])
def test_a_whole_file(repo, content):
    repo.commit_file("old/file", content)
    id = learn(repo, "old/file")
    repo.git("mv", "old", "new")
    assert not repo.memory.show(id).stale
    repo.write("new/file", (repo.root / "new/file").read_bytes() + b"more")
    assert repo.memory.show(id).stale


@pytest.mark.parametrize(
    ("path", "symbol", "text", "span"),
    [
        (
            "a.py",
            "A.f",
            "def f(): ...\nclass A:\n    @cache\n    def f(s):\n        return 1\n",
            (3, 5),
        ),
        ("a.py", "LIMIT", "x = LIMIT\nLIMIT: int = (\n    3\n)\n", (2, 4)),
        (
            "a.ts",
            "pay",
            "pay(1);\nexport async function pay(\n  a,\n) {\n  x('}');\n}\nx\n",
            (2, 6),
        ),
        ("a.js", "pay", "const pay = (a) => {\n  return a;\n};\nlet b;\n", (1, 3)),
        ("a.go", "Pool.Open", "type Pool struct {\n}\nfunc (p *Pool) Open() {\n\tx()\n}\n", (3, 5)),
        ("a.rs", "Pool::open", "impl Pool {\n    pub fn open() {\n    }\n}\n", (2, 3)),
        (
            "A.java",
            "run",
            "class A {\n  void b() { run(); }\n  public int run()\n  {\n  }\n}\n",
            (3, 5),
        ),
        ("a.rb", "pay", "def pay\n  1\nend\ndef other\nend\n", (1, 3)),
        ("a.yaml", "jobs", "on: push\njobs:\n  test: 1\nenv: 2\n", (2, 3)),
        ("a.go", "W.Close", "func (r *R) Close() {\n}\nfunc (w *W) Close() {\n}\n", (3, 4)),
        ("a.go", "Nope.Close", "func (r *R) Close() {\n}\n", None),
        (
            "a.rs",
            "B::new",
            "struct B;\nimpl A {\n fn new() {}\n}\nimpl B {\n fn new() {}\n}\n",
            (6, 6),
        ),
        ("a.cpp", "B::size", "int A::size() {\n}\nint B::size() {\n}\n", (3, 4)),
        ("a.c", "parse", "int parse(int a,\n  int b);\nint parse(int a) {\n}\n", (3, 4)),
        ("a.ts", "C.n", "class C {\n  f() {\n    const n = 1;\n  }\n  private n = 2;\n}\n", (5, 5)),
        ("A.java", "A.save", "class A {\n  @Transactional\n  void save() {\n  }\n}\n", (2, 4)),
        ("a.py", "get", "@overload\ndef get(a): ...\ndef get(a):\n    return a\n", (1, 4)),
        ("a.c", "absent", "int present(void) {\n}\n", None),
    ],
)
def test_symbols(path, symbol, text, span):
    assert find_symbol(Code(text.encode()), path, symbol) == span


@posix_only
@pytest.mark.parametrize(
    "anchor",
    ["nothing.py", "src", "app.py:9", "app.py:0-1", "app.py::f", ".env", ".git/config", "link"],
)
def test_a_bad_anchor_is_refused(repo, anchor):
    repo.commit_file(FILE, BODY), repo.commit_file(".gitignore", ".env\nlink\n")
    (
        repo.write(".env", "KEY=value\n"),
        (repo.root / "link").symlink_to(repo.root.parent / "home/.gitconfig"),
    )
    assert repo.json("learn", "One", "--anchor", anchor, code=1)["error"]["code"] == "bad_anchor"
    assert repo.status() == []


def test_anchors_written_by_hand(repo):
    repo.commit_file(FILE, HEAD + BODY)
    repo.write_learning("good.yaml", f"summary: Good\nanchors: [{FILE}:4-5]\n")
    repo.write_learning("bad.yaml", "summary: Bad\nanchors:\n  - path: ../outside\n")
    assert [f.message for f in repo.memory.validate().findings if f.severity == "error"] == [
        "leads out of the repository"
    ]
    assert [finding.kind for finding in repo.memory.verify().findings] == ["unconfirmed"]
    fixed = repo.memory.verify(fix=True)
    assert fixed.findings == () and "good.yaml has other changes" in fixed.reason
    repo.write(FILE, HEAD)
    assert repo.memory.recall("good")[0].stale


def test_fixing_commits_all_but_the_learning_that_is_being_edited(repo, id):
    edited = repo.memory.learn("Closing empties it", anchors=f"{FILE}::close")
    change(repo, {FILE: "import os\n" + HEAD + BODY + TAIL})
    repo.write(edited.path, repo.read(edited.path) + "# Mine\n")
    output = repo.cli("verify", "--fix")
    assert f"Left {edited.id} out" in output.err and repo.memory.verify().findings == ()
    assert repo.status() == [f" M {edited.path}"] and "# Mine" in repo.read(edited.path)


def test_a_glob_that_matches_nothing(repo):
    change(repo, {FILE: BODY, "docs/a.md": "Text\n"})
    id = repo.memory.learn("One", files=["src/**", FILE, "docs/", "*.py", "!x"]).id
    responsible = change(repo, {FILE: None, "lib/db/pool.py": BODY, "docs/a.md": None})
    findings = repo.json("verify")["findings"]
    assert [(f["kind"], f["commit"]) for f in findings] == [("dead_glob", responsible)] * 3
    assert len(repo.memory.verify(fix=True).findings) == 1
    assert repo.memory.show(id).entry.files == (
        "lib/db/**",
        "lib/db/pool.py",
        "docs/",
        "*.py",
        "!x",
    )


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("TIMEOUT = 30", "TIMEOUT = 30 * 60", True),
        ("verify(request)", "# verify(request)", True),
        ("FROM python:3.11", "FROM python:3.11-alpine", True),
        ('x = ";".join(a)', 'x = "".join(a)', True),
        ('x = s.split(" ")', 'x = s.split("")', True),
        ('x = ("abc",)', 'x = ("abc")', True),
        ("x = (a or b) == c", "x = a or b == c", True),
        (r"x = 'it\'s here'", 'x = "it\'s here";', False),
        ("type A = B | C", "type A =\n  | B\n  | C", False),
        ("f = x => x", "f = (x) => x", False),
        ("  first,\n)", "  first,\n  second,\n)", False),
        ("  first,\n  second\n)", "  first, second)", False),
    ],
)
def test_what_counts_as_formatting(repo, old, new, stale):
    repo.commit_file("a.txt", f"call(\n{old}\n")
    id = learn(repo, "a.txt:2")
    repo.write("a.txt", f"call(\n{new}\n")
    assert repo.memory.show(id).stale == stale


@pytest.mark.parametrize("rest", [None, HEAD + TAIL])
def test_an_edit_after_a_move_that_was_never_fixed(repo, id, rest):
    moved = change(repo, {FILE: rest, "src/new.py": HEAD + BODY + ("" if rest else TAIL)})
    assert rest or repo.found(files="src/new.py") == ["The pool needs WAL"]
    assert [f.kind for f in repo.memory.review("HEAD~1").findings] == ["moved"]
    edit = change(repo, {"src/new.py": repo.read("src/new.py").replace("30", "5")})
    assert [f.kind for f in repo.memory.review(moved).findings] == ["stale"]
    assert [f.commit for f in repo.memory.verify().findings] == [edit]


def test_a_moved_folder_is_followed_after_many_globs_that_never_had_a_file(repo):
    repo.commit_file("old/a.py", "print('a')\n")
    repo.memory.learn("About many places", files=[*(f"never{n}/**" for n in range(9)), "old/**"])
    repo.git("mv", "old", "new")
    repo.git("commit", "-qm", "Move")
    findings = repo.memory.verify().findings
    assert [finding.commit for finding in findings] == [None] * 9 + [repo.head()]
    assert "new/**" in findings[-1].hint


@pytest.mark.parametrize(
    ("files", "can_confirm"),
    [
        ({FILE: HEAD + BODY.replace("30", "5") + TAIL}, True),
        ({FILE: None, "lib/db.py": HEAD + BODY.replace("30", "5") + TAIL}, True),
        ({FILE: None, "lib/db.py": HEAD + BODY.replace("open_pool", "connect") + TAIL}, False),
        ({FILE: HEAD + TAIL}, False),
        ({FILE: None}, False),
    ],
)
def test_review_and_verify_suggest_confirming_only_where_it_works(repo, files, can_confirm):
    repo.commit_file(FILE, HEAD + BODY + TAIL)
    id = learn(repo, f"{FILE}::open_pool")
    change(repo, files)
    for [finding] in (repo.memory.review("HEAD~1").findings, repo.memory.verify().findings):
        assert ("--confirm" in finding.hint) == ("is gone" not in finding.message) == can_confirm
    assert (repo.cli("verify", id, "--confirm").code == 0) == can_confirm


def test_an_anchor_that_moves_does_not_hide_one_that_changes(repo):
    change(repo, {FILE: BODY, "src/close.py": TAIL})
    repo.memory.learn("The pool needs WAL", anchors=[FILE, "src/close.py"])
    change(repo, {FILE: None, "lib/db.py": BODY, "src/close.py": TAIL.replace("clear", "pop")})
    assert [(f.kind, f.path) for f in repo.memory.review("HEAD~1").findings] == [
        ("stale", "src/close.py")
    ]


@pytest.mark.parametrize("folder", ["lib", "app/[id]", "neu ü"])
@pytest.mark.parametrize("old", ["src", "app/[[...slug]]"])
def test_a_followed_glob_covers_the_same_files(repo, old, folder):
    change(repo, {f"{old}/a.py": BODY, f"{old}/made/b.py": TAIL})
    repo.memory.learn("One", files=[f"{old}/**", f"!{old}/made/**"])
    moved = {f"{folder}/a.py": BODY, f"{folder}/made/b.py": TAIL}
    change(repo, {f"{old}/a.py": None, f"{old}/made/b.py": None} | moved)
    assert repo.memory.verify(fix=True).findings == repo.memory.verify().findings == ()
    assert [repo.found(files=path) for path in moved] == [["One"], []]


def test_a_glob_that_was_followed_into_brackets_is_followed_again(repo):
    places = ("web/a.py", "app/[id]/a.py", "app/[slug]/a.py", "lib/a.py")
    change(repo, {places[0]: BODY})
    repo.memory.learn("One", files=["web/**"])
    for old, new in pairwise(places):
        change(repo, {old: None, new: BODY})
        assert repo.memory.verify(fix=True).findings == ()
        assert repo.found(files=new) == ["One"]
