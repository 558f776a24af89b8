name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
      pages: read # To learn the site's address.
    env:
      EXTRAS: text-ivf
      LONGTURN_CACHE: .cache/longturn
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - id: pages
        uses: actions/configure-pages@v6
      # Prepared data and the baselines' runs are kept. Scores are not: each is recomputed.
      - uses: actions/cache@v6
        with:
          key: data-${{ github.run_id }}
          restore-keys: data-
          path: |
            .cache/longturn/tasks
            .cache/longturn/downloads
            _baselines
      - run: make pages
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: _site

  deploy:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write # Pages checks where a deployment comes from.
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
