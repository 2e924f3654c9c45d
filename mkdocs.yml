site_name: esrec
theme: readthedocs
validation:
  anchors: warn
nav:
  - Getting started: getting-started.md
  - Searching: searching.md
  - Readers: readers.md
  - In Python: python.md
  - The method: method.md
  - Ranking in detail: ranking.md
  - Meaning: meaning.md
  - Tuning and evaluation: tuning.md
  - Harvesting: harvesting.md
  - The catalogue: catalogue.md
  - File formats: formats.md
  - Portals: portals.md
  - Experiments: experiments.md
  - The page and the HTTP API: http-api.md
  - Configuration: configuration.md
  - Operations: operations.md
  - Privacy: privacy.md
  - Figures: figures.md
  - Architecture: architecture.md
  - API reference: reference.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
