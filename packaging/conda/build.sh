#!/usr/bin/env bash
# Coxa goes in a folder of its own, since conda-forge's ROCm packages have files of the same names. Only `coxa` is put
# on the path.
set -euo pipefail
cmake -S "$SRC_DIR" -B build -G Ninja -DCOXA_BUILD_TESTS=OFF -DCOXA_BUNDLE=OFF -DCMAKE_PREFIX_PATH="$PREFIX" \
  -DCMAKE_C_COMPILER="$PREFIX/bin/clang" -DCMAKE_CXX_COMPILER="$PREFIX/bin/clang++"
cmake --build build --parallel "$CPU_COUNT"
cmake --install build --prefix "$PREFIX/opt/coxa"
ln -s ../opt/coxa/bin/coxa "$PREFIX/bin/coxa"
