# What scripts/lint runs. Its clang-tidy is newer than the compiler, because that one skips system headers and so takes
# less than half the time.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang-22=22.1  # the built-in headers
  - mpich=4  # the header for examples/halo_exchange.hip
  - python=3.12
  - mypy=1.20
  - ruff=0.16
  - shellcheck=0.11
