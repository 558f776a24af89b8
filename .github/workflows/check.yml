name: Check submission

on: pull_request

permissions:
  contents: read

concurrency:
  group: check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  check:
    name: submission
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      HEAD: ${{ github.event.pull_request.head.sha }}
      LONGTURN_CACHE: .cache/longturn
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Keep only the base commit's files, so that the pull request is read as data
        run: git checkout --force --detach "$BASE"
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - uses: actions/cache/restore@v6
        with:
          key: data-
          restore-keys: data-
          path: |
            .cache/longturn/tasks
            .cache/longturn/downloads
            _baselines
      - run: make check-pr
