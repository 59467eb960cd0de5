# Builds this checkout as a conda package:
#   rattler-build build --recipe packaging/conda --channel conda-forge --output-dir build/conda
# The versions are those of environment.yml. Nothing is bundled: ROCR, comgr and clang are conda-forge's own packages.
package:
  name: coxa
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not (linux and x86_64)
  script: build.sh
  dynamic_linking:
    # Coxa's own libraries, which are not in the environment's lib.
    missing_dso_allowlist:
      - libamdhip64.so.*
      - libhiprtc.so.*

requirements:
  build:
    - cmake 4.4.*
    - ninja 1.13.*
    - python 3.12.*
  # The compiler is a host dependency because hipcc runs the clang that built it.
  host:
    - clang 22.1.0.*
    - clangxx 22.1.0.*
    - clang-tools 22.1.0.*
    - compiler-rt 22.1.0.*
    - lld 22.1.0.*
    - llvmdev 22.1.0.*
    - libstdcxx-devel_linux-64 14.*
    - libgcc-devel_linux-64 14.*
    - sysroot_linux-64 2.34.*
    - rocr-runtime 6.3.3.*
    - rocm-comgr 6.3.3.*
    - rocm-device-libs 6.4.3.*
    - elfutils 0.194.*
    - zlib 1.3.*
    - zstd 1.5.*
    - msgpack-cxx 7.0.*
    - cli11 2.7.*
    - nlohmann_json 3.12.*
    - fmt 12.2.*
  run:
    - __glibc >=2.34
    - clang 22.1.0.*
    - clangxx 22.1.0.*
    - clang-tools 22.1.0.*
    - compiler-rt 22.1.0.*
    - lld 22.1.0.*
    - llvm-tools 22.1.0.*
    - libstdcxx-devel_linux-64 14.*
    - libgcc-devel_linux-64 14.*
    - sysroot_linux-64 2.34.*
    - rocr-runtime 6.3.3.*
    - rocm-comgr 6.3.3.*
    - rocm-device-libs 6.4.3.*
    - elfutils 0.194.*

tests:
  - files:
      source:
        - examples/check.h
        - examples/solver.hip
    script:
      - coxa info --gpu gfx942
      - $PREFIX/opt/coxa/bin/hipcc -g --offload-arch=gfx942 examples/solver.hip -o solver
      - coxa check --gpu gfx942 -- ./solver

about:
  summary: A drop-in HIP runtime that brings its own GPU where there is none
  license: MIT
  license_file: LICENSE
