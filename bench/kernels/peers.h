// The native version of each problem. Each takes the problem's buffers, and the `n` of its first launch.
#pragma once

#include <string>

#include "workloads.h"

namespace bench::peer {

constexpr int kLaunches = 2000;

// Their vectors, and their mathematical functions.
std::string describe();

using Function = void(Threads& threads, std::span<Bytes> buffers, int n);
Function triad, stencil, product, reduction, scan, histogram, all_pairs, mandelbrot, sparse, black_scholes, solver,
    launches, tree, softmax, particles, lookup, sort, matrix_f32, matrix_f16;

}  // namespace bench::peer
