# Packaged programs that scripts/test-packages runs on Coxa. CI does not need them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openmm=8.6.1
  - triton=3.6.0
  - python=3.12
