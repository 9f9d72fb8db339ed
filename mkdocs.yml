site_name: mtlab
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - README.md
  - docs/tutorial.md
  - docs/lineage.md
  - docs/migrating.md
  - Guides:
      - docs/corpora.md
      - docs/translation.md
      - docs/evaluation.md
      - docs/alignment.md
      - docs/phrase.md
      - docs/neural.md
      - docs/reproductions.md
      - docs/python.md
  - Reference:
      - docs/commands.md
      - docs/api.md
      - docs/formats.md
      - docs/benchmarks.md
      - Data: corpora/README.md
      - CHANGELOG.md
  - The code:
      - docs/architecture.md
      - docs/extending.md
