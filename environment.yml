# Everything that builds and tests Coxa. scripts/deps creates it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang=22.1.0
  - clangxx=22.1.0
  - clang-tools=22.1.0  # clang-offload-bundler
  - compiler-rt=22.1.0
  - lld=22.1.0
  - llvmdev=22.1.0
  - libstdcxx-devel_linux-64=14
  - libgcc-devel_linux-64=14
  - sysroot_linux-64=2.34
  - rocr-runtime=6.3.3
  - rocm-comgr=6.3.3
  - rocm-device-libs=6.4.3
  - elfutils=0.194
  - zlib=1.3
  - zstd=1.5
  - msgpack-cxx=7.0
  - cli11=2.7
  - nlohmann_json=3.12
  - fmt=12.2
  - catch2=3.16
  - benchmark=1.9
  - cmake=4.4
  - ninja=1.13
  - python=3.12
