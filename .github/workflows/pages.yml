name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

# A later push need not wait for the slow baselines. They go on from where they were stopped.
concurrency:
  group: pages
  cancel-in-progress: true

jobs:
  quick:
    uses: ./.github/workflows/deploy.yml # zizmor: ignore[self-repository] actionlint lacks $/.
    with:
      name: quick
      extras: ""
      baselines: --quick --minutes 10
    permissions:
      contents: read
      pages: write
      id-token: write # Pages checks where a deployment comes from.

  whole:
    needs: quick
    if: ${{ !cancelled() }}
    uses: ./.github/workflows/deploy.yml # zizmor: ignore[self-repository] actionlint lacks $/.
    with:
      name: whole
      extras: text-ivf
      baselines: --minutes 300
    permissions:
      contents: read
      pages: write
      id-token: write # Pages checks where a deployment comes from.
