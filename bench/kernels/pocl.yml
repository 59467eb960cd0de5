# PoCL, an OpenCL compiler for CPUs, which bench_kernels can measure beside the software GPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pocl-cpu
  - ocl-icd
