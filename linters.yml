# What scripts/lint runs, besides the compiler's own clang-format and clang-tidy.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mpich=4  # the header for examples/halo_exchange.hip
  - actionlint=1.7
  - python=3.12
  - mypy=1.20
  - ruff=0.16
  - shellcheck=0.11
