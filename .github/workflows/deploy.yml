name: Build and deploy

on:
  workflow_call:
    inputs:
      name: { type: string, required: true }
      extras: { type: string, required: true }
      baselines: { type: string, required: true }

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions:
      contents: read
      pages: read # To learn the site's address.
    env:
      EXTRAS: ${{ inputs.extras }}
      BASELINES: ${{ inputs.baselines }}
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
      - uses: actions/cache/restore@v6
        with:
          key: data-
          restore-keys: data-
          path: |
            .cache/longturn/tasks
            .cache/longturn/downloads
            _baselines
      - run: make pages
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
      - uses: actions/cache/save@v6
        if: always()
        with:
          key: data-${{ github.run_id }}-${{ github.run_attempt }}-${{ inputs.name }}
          path: |
            .cache/longturn/tasks
            .cache/longturn/downloads
            _baselines
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          name: ${{ inputs.name }}-${{ github.run_attempt }}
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
        with:
          artifact_name: ${{ inputs.name }}-${{ github.run_attempt }}
