# Copy to .github/workflows/, and put the place of gitmem's repository in `uses`.
name: gitmem tidy

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

jobs:
  tidy:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # brings the team's events too
      - uses: OWNER/gitmem/hooks@COMMIT
        with:
          command: tidy
