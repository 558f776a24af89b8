site_name: Longturn
site_description: Does a system retain a long, multi-turn context?
site_url: !ENV [SITE_URL, null]
site_dir: _site # MkDocs empties this folder, and its default, site/, holds source code.
strict: true

# The boards are generated, and put before these pages, by site/pages.py.
hooks: [site/hook.py]
watch: [site, submissions]
nav:
  - Guide:
      - start.md
      - running.md
      - kv.md
      - memories.md
      - submitting.md
      - hosting.md
  - Reference:
      - suites.md
      - errands.md
      - tasks.md
      - statistics.md
      - runs.md
      - baselines.md
      - importing.md
      - formats.md
      - maintaining.md
      - benchmarks.md
      - architecture.md
not_in_nav: /boards/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

# No repo_url and no font: with either, Material makes requests that leave the site.
theme:
  name: material
  font: false
  icon: { logo: material/chart-timeline-variant }
  features: [navigation.tabs, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }
extra_css: [assets/longturn/theme.css, assets/longturn/board.css, assets/longturn/charts.css]
extra_javascript: [assets/longturn/theme.js]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
