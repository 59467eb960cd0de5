// Solves Poisson's equation on a square by conjugate gradients, in one graph launch.
// A while node repeats the iteration, and a kernel decides when it has converged.
#include <hip/hip_runtime.h>

#include <cmath>
#include <vector>

#include "check.h"

namespace {

constexpr int kSide = 32, kPoints = kSide * kSide, kBlock = 256, kBlocks = kPoints / kBlock;
constexpr int kMaxIterations = 500;
constexpr double kTolerance = 1e-10;

struct Solver {
  double x[kPoints], residual[kPoints], direction[kPoints], image[kPoints];
  double residual_squared, previous_squared, curvature;
  int iterations;
};

// One row of the five-point Laplacian times `v`, with zero beyond the edges.
__host__ __device__ double laplacian(const double* v, int point) {
  const int row = point / kSide, column = point % kSide;
  return 4 * v[point] - (row > 0 ? v[point - kSide] : 0) - (row < kSide - 1 ? v[point + kSide] : 0) -
         (column > 0 ? v[point - 1] : 0) - (column < kSide - 1 ? v[point + 1] : 0);
}

__device__ int own_point() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

// Adds every thread's term to `sum`, with one atomic operation for each wave.
__device__ void accumulate(double* sum, double term) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) term += __shfl_down(term, distance);
  if (threadIdx.x % warpSize == 0) atomicAdd(sum, term);
}

__global__ void turn(Solver* s) {
  const int point = own_point();
  const double kept = s->iterations == 0 ? 0 : s->residual_squared / s->previous_squared;
  s->direction[point] = s->residual[point] + kept * s->direction[point];
}

__global__ void clear_sums(Solver* s) {
  s->previous_squared = s->residual_squared;
  s->residual_squared = s->curvature = 0;
}

__global__ void apply_operator(Solver* s) {
  const int point = own_point();
  s->image[point] = laplacian(s->direction, point);
  accumulate(&s->curvature, s->direction[point] * s->image[point]);
}

__global__ void descend(Solver* s) {
  const int point = own_point();
  const double length = s->previous_squared / s->curvature;
  s->x[point] += length * s->direction[point];
  s->residual[point] -= length * s->image[point];
  accumulate(&s->residual_squared, s->residual[point] * s->residual[point]);
}

__global__ void decide(Solver* s, hipGraphConditionalHandle go_on) {
  ++s->iterations;
  hipGraphSetConditional(go_on, s->residual_squared > kTolerance * kTolerance && s->iterations < kMaxIterations);
}

hipGraph_t build_graph(Solver* solver, hipStream_t stream) {
  hipGraph_t graph = nullptr;
  CHECK(hipGraphCreate(&graph, 0));

  hipGraphConditionalHandle go_on = 0;
  CHECK(hipGraphConditionalHandleCreate(&go_on, graph, 1, hipGraphCondAssignDefault));
  hipGraphNodeParams loop = {.type = hipGraphNodeTypeConditional, .conditional = {go_on, hipGraphCondTypeWhile, 1}};
  hipGraphNode_t node = nullptr;
  CHECK(hipGraphAddNode(&node, graph, nullptr, 0, &loop));

  hipGraph_t body = loop.conditional.phGraph_out[0];
  CHECK(hipStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0, hipStreamCaptureModeGlobal));
  turn<<<kBlocks, kBlock, 0, stream>>>(solver);
  clear_sums<<<1, 1, 0, stream>>>(solver);
  apply_operator<<<kBlocks, kBlock, 0, stream>>>(solver);
  descend<<<kBlocks, kBlock, 0, stream>>>(solver);
  decide<<<1, 1, 0, stream>>>(solver, go_on);
  CHECK(hipStreamEndCapture(stream, &body));
  return graph;
}

}  // namespace

int main() {
  // The right-hand side is made from a known solution, which the result is then compared with.
  std::vector<double> solution(kPoints);
  for (int point = 0; point < kPoints; ++point) solution[point] = std::sin(0.1 * point) + point % 7;
  static Solver state = {};
  for (int point = 0; point < kPoints; ++point) {
    state.residual[point] = laplacian(solution.data(), point);
    state.residual_squared += state.residual[point] * state.residual[point];
  }

  Solver* solver = nullptr;
  hipStream_t stream = nullptr;
  hipGraphExec_t exec = nullptr;
  CHECK(hipMalloc(&solver, sizeof state));
  CHECK(hipStreamCreate(&stream));
  const hipGraph_t graph = build_graph(solver, stream);
  CHECK(hipGraphInstantiateWithFlags(&exec, graph, 0));

  CHECK(hipMemcpy(solver, &state, sizeof state, hipMemcpyHostToDevice));
  CHECK(hipGraphLaunch(exec, stream));
  CHECK(hipMemcpy(&state, solver, sizeof state, hipMemcpyDeviceToHost));

  CHECK(hipGraphExecDestroy(exec));
  CHECK(hipGraphDestroy(graph));
  CHECK(hipStreamDestroy(stream));
  CHECK(hipFree(solver));

  double squared_error = 0;
  for (int point = 0; point < kPoints; ++point) squared_error += std::pow(state.x[point] - solution[point], 2);
  std::printf("%d iterations in one launch; the error is %.1e\n", state.iterations, std::sqrt(squared_error));
  return state.iterations < kMaxIterations && std::sqrt(squared_error) < 1e-7 ? 0 : 1;
}
