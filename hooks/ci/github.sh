#!/bin/sh
# The work of action.yml. Its inputs arrive in the environment, so that none is ever read as code.
set -eu

MARK='<!-- gitmem-review -->'

comment() {
    body=$(mktemp)
    { echo "$MARK" && gitmem review "$@" --format markdown --fail-on never; } > "$body" || return
    comments="repos/$GITHUB_REPOSITORY/issues/$PULL_REQUEST/comments"
    # A personal token posts as its owner. The workflow's own token has no user, and posts as a bot.
    login=$(gh api user --jq .login 2> /dev/null) || login=
    author='(.user.type == "Bot" or .user.login == env.LOGIN)'
    own=".[] | select($author and (.body | startswith(\"$MARK\"))) | .id"
    id=$(LOGIN=$login gh api --paginate "$comments" --jq "$own" | head -n 1)
    if [ -n "$id" ]; then
        gh api --silent -X PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$id" -F "body=@$body"
    else
        gh api --silent -X POST "$comments" -F "body=@$body"
    fi
}

# actions/checkout sets no origin/HEAD, which is how gitmem knows the default branch.
git remote set-head origin "${DEFAULT_BRANCH:---auto}" > /dev/null 2>&1 ||
    echo "The default branch is not known here, so gitmem guesses it."

case $COMMAND in
review)
    set -- ${GITHUB_BASE_REF:+"origin/$GITHUB_BASE_REF"}
    if [ "$COMMENT" = true ] && [ -n "$PULL_REQUEST" ]; then
        comment "$@" || echo "No comment was posted. A fork's token cannot; see the step summary."
    fi
    gitmem review "$@" --format github --fail-on "$FAIL_ON"
    ;;
tidy)
    base=$(git branch --show-current)
    sh "$(dirname "$0")/tidy.sh"
    if [ "$(git rev-parse HEAD)" != "$(git rev-parse "$base")" ] &&
        [ -z "$(gh pr list --head gitmem/tidy --json number --jq '.[].number')" ]; then
        gh pr create --base "$base" --head gitmem/tidy --fill \
            --title "chore(memory): promote and consolidate"
    fi
    ;;
*)
    echo "command must be review or tidy." >&2
    exit 2
    ;;
esac
