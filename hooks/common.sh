# shellcheck shell=sh
# Read by every hook. The hooks decide in the shell whether there is work, as Python is slow to start.

# Returns 3 if gitmem refuses. Where it is missing or broken, git must go on as before.
gitmem() {
    python=
    [ ! -f "${0%/*}/python" ] || read -r python < "${0%/*}/python"
    if [ -x "$python" ]; then
        # -P keeps a folder named gitmem in the repository from being imported.
        OPENBLAS_NUM_THREADS=1 "$python" -P -X utf8 -m gitmem.cli.hook "$@"
    elif env gitmem --version > /dev/null 2>&1; then
        env gitmem hooks run "$@"
    else
        return 127
    fi
}

learnings_differ() {
    [ -d .trw ] && ! git diff --quiet --no-ext-diff "$1" "$2" -- .trw/learnings 2> /dev/null
}

# A rebase runs hooks for each of its steps. post-rewrite does the work once, at its end.
is_rebasing() {
    dir=$(git rev-parse --git-dir)
    [ -d "$dir/rebase-merge" ] || [ -d "$dir/rebase-apply" ]
}
