site_name: jointdiag
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: {warn_unknown_params: false, warn_missing_types: false}
            show_root_heading: true
            show_source: false
            heading_level: 3
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Choosing a method: index.md
  - Guides:
      - matrices.md
      - tensors.md
      - cp.md
      - separation.md
      - autoregressive.md
      - large-recordings.md
      - plots.md
      - conventions.md
      - installing.md
      - cpp.md
  - Moving from:
      - moving/pyriemann.md
      - moving/qndiag.md
      - moving/tensorly.md
      - moving/sklearn.md
      - moving/mne.md
  - Algorithms:
      - algorithms/matrices.md
      - algorithms/tensors.md
      - algorithms/cp.md
      - algorithms/separation.md
      - algorithms/autoregressive.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/matrices.md
      - benchmarks/tensors.md
      - benchmarks/cp.md
      - benchmarks/separation.md
      - benchmarks/autoregressive.md
      - benchmarks/surface.md
  - papers.md
  - reference.md
  - architecture.md
