# NVIDIA's assembler, with which the tests check the translation to PTX on a machine that has no card.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cuda-nvcc-tools=13.0
