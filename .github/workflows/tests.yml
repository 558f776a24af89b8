name: Tests

on:
  push:
    branches: [main]
    paths-ignore: ["submissions/**"]
  pull_request:
    paths-ignore: ["submissions/**"]

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: .ci/run
