# Copy to .github/workflows/, and put the place of gitmem's repository in `uses`.
name: gitmem review

# Not pull_request_target: a fork's code must never meet a token that can write.
on: pull_request

permissions:
  contents: read
  pull-requests: write # only for the comment

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/gitmem/hooks@COMMIT
        with:
          comment: "true"
