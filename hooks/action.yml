name: gitmem
description: Reviews a pull request's learnings, or proposes promotion and consolidation on a branch.

inputs:
  command:
    description: review, or tidy to promote and consolidate on a branch.
    default: review
  fail-on:
    description: The least finding that fails a review. One of error, warning, note and never.
    default: error
  comment:
    description: Whether to keep one comment with the review on the pull request. Forks get none.
    default: "false"
  token:
    description: The token for the comment, or for opening the pull request.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install gitmem
      shell: bash
      # From this action's own checkout. -I keeps the repository's files from being imported.
      run: |
        "$(command -v python3 || command -v python)" -I -m venv "$RUNNER_TEMP/gitmem"
        folder=$([ "$RUNNER_OS" = Windows ] && echo Scripts || echo bin)
        "$RUNNER_TEMP/gitmem/$folder/python" -I -m pip install -q "$GITHUB_ACTION_PATH/.."
    - name: Run gitmem
      shell: bash
      env:
        COMMAND: ${{ inputs.command }}
        FAIL_ON: ${{ inputs.fail-on }}
        COMMENT: ${{ inputs.comment }}
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      # `pwd` gives a path without the colon of a Windows drive, which would split PATH.
      run: |
        venv=$(cd "$RUNNER_TEMP/gitmem" && pwd)
        PATH="$venv/bin:$venv/Scripts:$PATH" sh "$GITHUB_ACTION_PATH/ci/github.sh"
