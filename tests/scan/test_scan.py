"""`gitmem scan` writes what a repository shows, and nothing that a person wrote is lost."""

import codecs
import json

import pytest

from gitmem.notes.read import SCAN_END as END
from gitmem.notes.read import SCAN_START as START
from gitmem.scan.tasks import has_deploy_command
from tests.repos import posix_only

AGENT = ".trw/workspace/AGENT.md"
WORKFLOWS = ".trw/workspace/workflows.md"
CONVENTIONS = ".trw/workspace/conventions.md"
TOKEN = "ghp_" + "a1B2" * 9

PYTHON = {
    "pyproject.toml": """\
[project]
name = "shop"
description = "Sells tea. Takes cards. Has a third sentence."
requires-python = ">=3.11"
dependencies = ["Flask>=3"]
scripts = { shop = "shop.cli:main" }
[dependency-groups]
dev = ["pytest", { include-group = "lint" }]
[tool.ruff]
line-length = 99
lint.select = ["E", "I"]
[tool.mypy]
strict = true
""",
    "uv.lock": "",
    "shop/web/views.py": "",
    "shop/setup.py": "def setup(name='no'): ...\n",
    ".editorconfig": "root = true\n[*.{js,py}]\nindent_style = space\nindent_size = 4\n",
    ".pre-commit-config.yaml": "repos:\n- repo: local\n  hooks: [{id: ruff}, {id: typos}]\n",
}
NODE = {
    "package.json": json.dumps(
        {
            "name": "site",
            "packageManager": "pnpm@9.1.0",
            "scripts": {
                "test": "vitest run",
                "pretest": "tsc",
                "build": "vite build",
                "dev": "vite",
                "prepare": "husky",
                "out": "npm publish",
                "everything": "pnpm build && pnpm out",
                "docs": "typedoc",
                "postdocs": "gh-pages -d docs",
            },
            "devDependencies": {"vitest": "2", "react": "19"},
            "prettier": {"semi": False, "printWidth": 90},
        }
    ),
    "pnpm-workspace.yaml": "packages: ['packages/*']\n",
    "packages/ui/package.json": '{"name": "@site/ui", "description": "Buttons", '
    '"scripts": {"test": "vitest"}}',
    "tests/fixture/package.json": '{"name": "fixture"}',
    "tsconfig.json": '{\n// why\n"compilerOptions": {"strict": true, /* x */ "baseUrl": "//",},\n}',
    "eslint.config.js": "export default []\n",
    ".commitlintrc.yaml": "rules:\n  type-enum: [2, always, [feat, fix]]\n",
    "README.md": "Come to our conference in May.\n\n# Site\n\n[![CI](a.svg)](\nhttp://x.invalid/a/b)\n\n"
    "<!-- a hidden remark here -->\n\n"
    "The **shop's** [web](http://x.invalid) front,\nin React.\n\n## Usage\n",
}
RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n'
    '[workspace.lints.rust]\nunsafe_code = "forbid"\n'
    '[workspace.lints.clippy]\npedantic = { level = "warn", priority = -1 }\n',
    "crates/brew/Cargo.toml": '[package]\nname = "brew"\ndescription = "Boils"\nedition = "2021"\n'
    '[dependencies]\ntokio = "1"\n',
    "crates/brew/src/main.rs": "fn main() {}\n",
    "rustfmt.toml": "max_width = 90\n",
}
GO = {
    "api/go.mod": "module example.invalid/api\n\ngo 1.22\n\nrequire (\n"
    "\tgithub.com/go-chi/chi/v5 v5.0.0\n\tgorm.io/gorm v1.0.0 // indirect\n)\n",
    "api/cmd/server/main.go": "package main\n\nfunc main() {}\n",
    ".golangci.yml": "linters:\n  enable: [errcheck, revive]\n",
}
MAKE = {
    "Makefile": """\
GIT := git
FLAGS = -X main.commit=$(COMMIT)
.PHONY: all test save nightly
all: tool
tool: main.o
\tcc $(FLAGS) -o tool main.o
%.o: %.c
\tcc -c $<
test: tool ## Run the unit tests
\t./tool --self-test
clean:
\trm -f *.o
save:
\t$(GIT) commit -am wip
nightly: test save
later:
\t$(MAKE) nightly
send:
\t./scripts/send.sh
""",
    "scripts/send.sh": "git push origin main\n",
    "main.c": "",
    "lib.c": "",
}
CI = {
    ".github/workflows/ci.yml": """\
on: push
jobs:
  check:
    defaults: {run: {working-directory: web}}
    steps:
      - uses: actions/checkout@v4
      - run: |
          echo starting
          npm ci
          npm test -- \\
            --coverage
      - run: cargo build --release
        working-directory: .
      - run: |
          if true; then
            only-sometimes
          fi
      - run: |
          stamp-version
          git push
      - run: make nightly
      - run: tool --token ${{ secrets.TOKEN }}
  deploy:
    steps: [{run: ./go-live}]
""",
    ".gitlab-ci.yml": """\
.base: &base
  before_script: [bundle install]
spec:
  <<: *base
  script:
    - !reference [.base, before_script]
    - bundle exec rspec
live:
  environment: production
  script: ./go-live
""",
}


def scanned(repo, files):
    for path, content in files.items():
        repo.write(path, content)
    return repo.memory.scan()


def lines(repo, note):
    """What is generated, without the blank lines and the seal."""
    block = repo.read(f".trw/workspace/{note}.md").partition(START)[2].partition(END)[0]
    return [line for line in block.splitlines() if line][:-1]


def test_python(repo):
    result = scanned(repo, PYTHON)
    assert lines(repo, "AGENT") == [
        "**shop**: Sells tea. Takes cards.",
        "Technologies: Python >=3.11, uv, Flask",
        *("## Commands", "- Install: `uv sync`", "- Test: `uv run pytest`"),
    ]
    assert lines(repo, "architecture") == ["Programs: `shop`"]
    assert lines(repo, "conventions") == [
        "- ruff (`pyproject.toml`): line-length 99; select E, I",
        "- mypy (`pyproject.toml`): strict true",
        "- pre-commit (`.pre-commit-config.yaml`)",
    ]
    assert repo.files_in() == list(result.paths) and len(result.paths) == 3
    assert not result.warnings


def test_node_without_what_ships(repo):
    result = scanned(repo, NODE)
    assert not result.warnings and WORKFLOWS not in result.paths
    assert lines(repo, "AGENT")[0] == "**Site**: The shop's web front, in React."
    commands = ["- Install: `pnpm install`", "- Build: `pnpm build`", "- Test: `pnpm test`"]
    assert lines(repo, "AGENT")[3:] == commands
    assert lines(repo, "architecture")[1:] == ["- `packages/ui/` (`@site/ui`): Buttons"]
    assert lines(repo, "conventions") == [
        "- TypeScript (`tsconfig.json`): strict true",
        "- ESLint (`eslint.config.js`)",
        "- Prettier (`package.json`): printWidth 90; semi false",
        "- commitlint (`.commitlintrc.yaml`)",
    ]


def test_rust(repo):
    scanned(repo, RUST)
    assert lines(repo, "AGENT")[2:] == [
        *("- Build: `cargo build --workspace`", "- Test: `cargo test --workspace`"),
        *("- Check: `cargo clippy --workspace`", "- Format: `cargo fmt --all`"),
    ]
    assert lines(repo, "architecture")[1:] == ["- `crates/brew/`: Boils"]


def test_go_in_a_folder(repo):
    scanned(repo, GO)
    assert lines(repo, "AGENT")[2:] == [
        "- Build: `cd api && go build ./...`",
        "- Test: `cd api && go test ./...`",
    ]
    assert lines(repo, "conventions") == [
        "- golangci-lint (`.golangci.yml`): enable errcheck, revive"
    ]


def test_make_and_ci_without_what_ships(repo):
    makefile = MAKE["Makefile"] + "docs: ## Build the manual\n\tmkdocs build\nbench: save\n"
    assert not scanned(repo, MAKE | CI | {"Makefile": makefile, "web/a.js": ""}).warnings
    assert lines(repo, "workflows") == [
        *("## Other tasks", "- `make docs`: Build the manual"),
        "## Some of CI's checks",
        *("- `cd web && npm test -- --coverage`", "- `bundle exec rspec`"),
    ]
    assert lines(repo, "AGENT")[-1] == "- Test: `make test`"


@pytest.mark.parametrize(
    ("root", "manifest", "command"),
    [
        ({"package.json": '{"workspaces": ["libs/*"]}', "yarn.lock": ""}, "package.json", "yarn"),
        (
            {"package.json": '{"workspaces": {"packages": ["libs/*"]}}', "package-lock.json": ""},
            "package.json",
            "npm install",
        ),
        (
            {"package.json": "{}", "pnpm-workspace.yaml": "packages: [libs/**]"},
            "package.json",
            "pn",
        ),
        (
            {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]', "uv.lock": ""},
            "pyproject.toml",
            "uv sync --all-packages",
        ),
        ({"Cargo.toml": '[workspace]\nmembers = ["libs/*"]'}, "Cargo.toml", "cargo build --work"),
        ({"go.work": "use (\n./libs/a\n./libs/b\n)"}, "go.mod", "go build ./libs/a/... ./libs/b/"),
    ],
    ids=("yarn", "npm", "pnpm", "uv", "cargo", "go"),
)
def test_a_workspace_has_the_roots_commands_and_its_main_package_first(
    repo, root, manifest, command
):
    text = {
        "package.json": '{"name": "NAME", "scripts": {"test": "jest"}}',
        "pyproject.toml": '[project]\nname = "NAME"',
        "Cargo.toml": '[package]\nname = "NAME"',
        "go.mod": "module NAME",
    }[manifest]
    members = {f"{f}/{manifest}": text.replace("NAME", f[-1]) for f in ("libs/a", "libs/b", "x/c")}
    code = {f"libs/b/{number}.c": "" for number in range(9)}
    readmes = {
        "libs/a/README.md": "# A\n\nWashes the cups.\n",
        "libs/b/README.md": "# B\n\nBrews the tea. Is hot.\n",
    }
    scanned(repo, root | members | code | readmes)
    packages = ["- `libs/b/`: Brews the tea.", "- `libs/a/`: Washes the cups."]
    assert lines(repo, "architecture")[1:] == packages
    assert f"`{command}" in repo.read(AGENT) and "`cd " not in repo.read(AGENT)


def test_what_the_instruction_files_say_is_left_out(repo):
    said = "Sells tea. Takes cards.\n\nPython with Flask. Start with `uv sync`; the CLI is shop.\n"
    said += "We use ruff, mypy and pre-commit.\n\n```sh\ntox -e py\n```\n"
    result = scanned(repo, PYTHON | {"AGENTS.md": said})
    assert result.paths == () and result.left_out == ("uv sync", "uv run pytest")
    assert "uv sync" in repo.cli("scan").out and not (repo.root / ".trw").exists()


def test_packages_that_share_a_description_are_not_listed(repo):
    manifest = '[package]\nname = "NAME"\ndescription = "An internal crate"'
    crates = {f"crates/{name}/Cargo.toml": manifest.replace("NAME", name) for name in "abc"}
    result = scanned(repo, crates | {"Cargo.toml": '[workspace]\nmembers = ["crates/*"]'})
    assert list(result.texts) == [AGENT]


def test_a_check_does_not_change_files(repo):
    pyproject = '[project]\nname = "shop"\n[tool.ruff]\nfix = true\n'
    scanned(repo, {"pyproject.toml": pyproject})
    assert "`ruff check --no-fix`" in repo.read(AGENT)


def test_a_manifest_that_only_packages_a_rust_program_gives_no_commands(repo):
    pyproject = '[project]\nname = "brew"\n[tool.maturin]\nbindings = "bin"\n'
    scanned(repo, RUST | {"pyproject.toml": pyproject, "uv.lock": ""})
    assert "`cargo build" in repo.read(AGENT) and "`uv " not in repo.read(AGENT)


def test_a_script_that_may_reach_an_account_is_not_suggested(repo):
    scripts = {"test:e2e": "vitest", "test:unit": "vitest", "dev:remote": "x", "cleanup": "rm-all"}
    scanned(repo, {"package.json": json.dumps({"scripts": scripts})})
    assert lines(repo, "workflows")[1:] == ["- `npm run test:unit`: `vitest`"]


def test_what_counts_as_shipping():
    shipping = (
        *("git -c user.name=x commit -m x", "git tag v1", "twine upload dist/*", "npm version 2"),
        *("docker buildx build --push .", "kubectl -n x apply -f k", "sh scripts/deploy.sh"),
        *("mkdocs gh-deploy", "npx semantic-release", "echo 'a' && git push", "cargo publish"),
    )
    harmless = (
        *("cargo test --release", "pre-commit run -a", "commitlint --from HEAD~1", "git diff"),
        *("pytest tests/test_push.py", "./target/release/app", "cmake --build . --config Release"),
    )
    assert [command for command in shipping + harmless if has_deploy_command(command)] == list(
        shipping
    )


def test_it_states_only_what_it_found(repo):
    placeholder = {"test": 'echo "Error: no test specified" && exit 1'}
    files = {
        "pyproject.toml": "[tool.other]\n",
        "tests/test_it.py": "",
        "package.json": json.dumps({"scripts": placeholder}),
        "README.md": "Tool - a tagline\n====\n\nInstall\n-------\n\nRun the installer as root.\n",
        ".gitignore": "Makefile\n",
        "Makefile": "test:\n\ttrue\n",
    }
    assert scanned(repo, files).paths == (AGENT,)
    assert lines(repo, "AGENT") == ["Technologies: Python"]


def test_nothing_found(repo):
    repo.git("rm", "-q", "app.py")
    assert "Found nothing" in repo.cli("scan").out
    assert not (repo.root / ".trw").exists()


def test_a_dry_run_shows_the_text_and_a_second_scan_changes_nothing(repo):
    repo.commit_file("go.mod", "module tea\n")
    assert "    - Test: `go test ./...`\n" in repo.cli("scan", "--dry-run").out
    assert not repo.status()
    first = repo.json("scan")
    assert first["commit"] == repo.head() and first["paths"] == repo.files_in()
    repo.write("another.py", "")
    assert repo.cli("scan").out == "The notes in .trw/workspace/ are up to date.\n"
    assert repo.head() == first["commit"]


def test_no_commit(repo):
    assert "Not committed: --no-commit" in repo.cli("scan", "--no-commit").out
    assert repo.status() == [f"?? {AGENT}"]


@pytest.mark.parametrize(
    ("mark", "codec"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_what_people_wrote_stays_byte_for_byte(repo, mark, codec):
    before, after = mark + "# Café\r\n\r\nOurs.\r\n".encode(codec), "Below.".encode(codec)
    repo.commit_file(AGENT, before)
    repo.memory.scan()
    repo.commit_file(AGENT, (repo.root / AGENT).read_bytes() + after)
    assert scanned(repo, {"go.mod": "module tea\n"}).committed
    data = (repo.root / AGENT).read_bytes()
    assert data.startswith(before) and data.endswith(after)
    text = data.decode(codec)
    assert "go test" in text and text.count("\n") == text.count("\r\n")


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("Python", "Python and love", "outside the markers"),
        (" -->\n" + END, " mine -->\n" + END, "outside the markers"),
        (END, "", "Put it back"),
        (START, f"{START}\n{START}", "Keep one pair"),
    ],
)
def test_an_edited_or_damaged_block_is_left_alone(repo, old, new, advice):
    repo.memory.scan()
    repo.write(AGENT, edited := repo.read(AGENT).replace(old, new))
    result = scanned(repo, {"go.mod": "module tea\n", "ruff.toml": "line-length = 80\n"})
    assert repo.read(AGENT) == edited and result.paths == (CONVENTIONS,)
    assert AGENT in result.warnings[0] and advice in result.warnings[0]
    repo.write(AGENT, f"Mine\n{START}\n{END}\n")
    assert repo.memory.scan().paths == (AGENT,)


def test_uncommitted_writing_is_not_committed(repo):
    scanned(repo, {AGENT: "A draft\n", "ruff.toml": "line-length = 80\n"})
    assert repo.files_in() == [CONVENTIONS]
    assert repo.read(AGENT).startswith("A draft\n") and "left out of the commit" in repo.notices[0]


def test_what_is_no_longer_true_goes_and_is_not_told(repo):
    scanned(repo, {"ruff.toml": "line-length = 80\n"})
    (repo.root / "ruff.toml").unlink()
    repo.memory.scan()
    assert repo.read(CONVENTIONS) == f"# Conventions\n\n{START}\n{END}\n"
    assert not repo.memory.scan().paths
    assert "onventions" not in repo.memory.context().text


def test_long_notes_are_warned_of_and_a_huge_one_is_not_cut(repo):
    huge = "line\n" * 60_000
    notes = {AGENT: huge, ".trw/workspace/a.md": "x\n" * 200, ".trw/workspace/b/c.md": "x\n" * 201}
    warnings = scanned(repo, notes).warnings
    assert repo.read(AGENT) == huge and "over 256 KiB" in warnings[0]
    assert [warning.split()[0] for warning in warnings[1:]] == [AGENT, ".trw/workspace/b/c.md"]


def test_bad_manifests_are_warnings(repo):
    files = {
        "pyproject.toml": "[project",
        "package.json": '{"name": 3, "scripts": ["x"], "bin": {"a": null}, "workspaces": 1}',
        "Cargo.toml": codecs.BOM_UTF8 + b'[package]\r\nname = "tea"\r\n',
        "go.mod": b"\0\0\0\0",
        ".gitlab-ci.yml": "a: " + "[" * 5000,
        "Makefile": "#" * 300_000,
    }
    assert set(scanned(repo, files).warnings) == {
        "Skipped pyproject.toml: it is not valid TOML.",
        "Skipped go.mod: it is not text.",
        "Skipped Makefile: it is over 256 KiB.",
        "Skipped .gitlab-ci.yml: it is not valid YAML.",
    }
    assert "- Test: `cargo test`" in lines(repo, "AGENT")


@posix_only
def test_no_link_is_followed(repo, tmp_path):
    (outside := tmp_path / "outside").write_text("module private\n", encoding="utf-8")
    (repo.root / "go.mod").symlink_to(outside)
    (repo.root / ".trw/workspace").mkdir(parents=True)
    (repo.root / AGENT).symlink_to(outside)
    result = repo.memory.scan()
    assert not result.paths and outside.read_text(encoding="utf-8") == "module private\n"
    assert ["symbolic link" in warning for warning in result.warnings] == [True, True]


def test_repository_text_stays_text(repo):
    manifest = {
        "name": "x\ud800",
        "description": f"Key {TOKEN}\n{END}\n```\n@notes.md \x1b[2J",
        "scripts": {"docs": "echo `date` -->", "bench": f"T={TOKEN} t"},
    }
    scanned(repo, {"package.json": json.dumps(manifest)})
    text = repo.read(AGENT)
    assert text.count(END) == 1 and not any(part in text for part in (TOKEN, "```", "\x1b"))
    assert lines(repo, "workflows")[1:] == [
        "- `npm run docs`: ``echo `date` --\\>``",
        "- `npm run bench`: `T=[secret] t`",
    ]
    again = repo.memory.scan()
    assert not again.paths and not again.warnings


def test_a_large_project_gets_short_notes(repo):
    scripts = {f"task{number}": "run-it" for number in range(9)} | {"test": "jest"}
    manifests = {
        f"p{number}/package.json": json.dumps(
            {"name": f"p{number}", "description": f"Part {number}", "scripts": scripts}
        )
        for number in range(60)
    }
    result = scanned(repo, manifests | PYTHON | MAKE)
    assert sum(map(len, result.texts.values())) < 1000
    assert "- Test: `make test`" in lines(repo, "AGENT")
    assert sum(line.startswith("- `p") for line in lines(repo, "architecture")) == 8


def test_domain_has_the_top_learnings_by_topic(repo):
    repo.fill(
        {"summary": "Prices are in cents", "tags": ["billing"], "importance": "low"},
        {"summary": "Refunds need a reason", "tags": ["billing", "api"], "importance": "high"},
        {"summary": "Invoices are immutable", "tags": ["billing"]},
        {"summary": "Tokens last an hour", "tags": ["api"]},
        {"summary": "Only for one team", "tags": ["team"], "partition": "blue"},
        {"summary": "Cheques are accepted", "tags": ["billing"], "status": "obsolete"},
        {"summary": "Kept out of instructions", "tags": ["api"], "promotion": "never"},
    )
    repo.memory.scan()
    assert [line.split(": ")[-1] for line in lines(repo, "domain")] == [
        *("## billing", "Refunds need a reason", "Invoices are immutable", "Prices are in cents"),
        *("## api", "Tokens last an hour"),
    ]
    id = lines(repo, "domain")[3][2:14]
    repo.found("cents")
    assert not repo.memory.scan().paths
    repo.confirm(id)
    repo.memory.scan()
    assert lines(repo, "domain")[1] == f"- {id}: Prices are in cents"


@pytest.mark.parametrize(
    ("move", "command"),
    [
        ('cd "my api"\npytest', "cd 'my api' && pytest"),
        ("cd api; pytest", "cd api && pytest"),
        ("cd api || exit 1\npytest", "cd api && pytest"),
        ("pushd api\npytest\npopd", None),
    ],
)
def test_a_step_of_ci_is_given_with_its_folder_or_not_at_all(repo, move, command):
    workflow = {"on": "push", "jobs": {"a": {"steps": [{"run": move}, {"run": "ruff check ."}]}}}
    files = {".github/workflows/ci.yml": json.dumps(workflow), "api/a": "", "my api/a": ""}
    scanned(repo, files)
    listed = [line.strip("- `") for line in lines(repo, "workflows") if line.startswith("- ")]
    assert listed == [*filter(None, [command]), "ruff check ."]


@pytest.mark.parametrize(
    ("opening", "rest"),
    [
        ("Продаёт чай, см. каталог. Берёт карты.", " Это третье."),
        ("这是一个茶叶商店。它支持信用卡。", "第三句。"),
        ("Sells tea, e.g. Assam.", f" Takes {'many ' * 50}cards."),
    ],
    ids=range(3),
)
def test_the_overview_ends_with_a_sentence(repo, opening, rest):
    scanned(repo, {"README.md": f"# Shop\n\n{opening}{rest}\n"})
    assert lines(repo, "AGENT")[0] == f"**Shop**: {opening}"
