# AMD's own runtime, which the overhead benchmark measures beside ours. It gets an environment of its own.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - hip-runtime-amd=6.3.3
  - rocr-runtime=6.3.3
