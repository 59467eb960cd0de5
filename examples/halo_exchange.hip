// Heat spreads along a ring that is divided among MPI ranks. Each rank drives one GPU, and swaps its edge cells with
// its neighbours' while the GPU works on the interior. Rank 0 checks the result against a plain loop.
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <vector>

#include "check.h"

namespace {

constexpr int kCells = 4096;  // for each rank
constexpr int kSteps = 200;
constexpr int kBlock = 256;

__host__ __device__ double diffuse(double left, double centre, double right) { return (left + right + 2 * centre) / 4; }
double initial(int cell) { return cell * 37 % 101; }

// Cells 0 and kCells + 1 are the halo: copies of the neighbours' edges.
__global__ void step_interior(const double* now, double* next) {
  const int cell = 2 + blockIdx.x * blockDim.x + threadIdx.x;
  if (cell < kCells) next[cell] = diffuse(now[cell - 1], now[cell], now[cell + 1]);
}

__global__ void step_edges(const double* now, double* next) {
  const int cell = threadIdx.x == 0 ? 1 : kCells;
  next[cell] = diffuse(now[cell - 1], now[cell], now[cell + 1]);
}

// Sends one cell to `receiver`, and replaces another with what `sender` sends.
void pass_cell(const double* outgoing, int receiver, double* incoming, int sender, hipStream_t stream) {
  double value = 0;
  CHECK(hipMemcpyWithStream(&value, outgoing, sizeof value, hipMemcpyDeviceToHost, stream));
  MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, receiver, 0, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CHECK(hipMemcpyWithStream(incoming, &value, sizeof value, hipMemcpyHostToDevice, stream));
}

// Ranks on one machine take its GPUs in turn.
int choose_device() {
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0, devices = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  CHECK(hipGetDeviceCount(&devices));
  return local_rank % devices;
}

std::vector<double> solve_part(int rank, int ranks) {
  std::vector<double> part(kCells);
  for (int cell = 0; cell < kCells; ++cell) part[cell] = initial(rank * kCells + cell);
  double *now = nullptr, *next = nullptr;
  hipStream_t interior = nullptr, edges = nullptr;
  CHECK(hipSetDevice(choose_device()));
  for (double** cells : {&now, &next}) CHECK(hipMalloc(cells, (kCells + 2) * sizeof(double)));
  for (hipStream_t* stream : {&interior, &edges}) CHECK(hipStreamCreate(stream));
  CHECK(hipMemcpy(now + 1, part.data(), kCells * sizeof(double), hipMemcpyHostToDevice));

  const int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
  for (int step = 0; step < kSteps; ++step) {
    step_interior<<<kCells / kBlock, kBlock, 0, interior>>>(now, next);
    pass_cell(now + 1, left, now + kCells + 1, right, edges);
    pass_cell(now + kCells, right, now, left, edges);
    step_edges<<<1, 2, 0, edges>>>(now, next);
    CHECK(hipDeviceSynchronize());
    std::swap(now, next);
  }

  CHECK(hipMemcpy(part.data(), now + 1, kCells * sizeof(double), hipMemcpyDeviceToHost));
  for (double* cells : {now, next}) CHECK(hipFree(cells));
  for (hipStream_t stream : {interior, edges}) CHECK(hipStreamDestroy(stream));
  return part;
}

std::vector<double> solve_on_host(int cells) {
  std::vector<double> now(cells), next(cells);
  for (int cell = 0; cell < cells; ++cell) now[cell] = initial(cell);
  for (int step = 0; step < kSteps; ++step, now.swap(next))
    for (int cell = 0; cell < cells; ++cell)
      next[cell] = diffuse(now[(cell + cells - 1) % cells], now[cell], now[(cell + 1) % cells]);
  return now;
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<double> part = solve_part(rank, ranks);
  std::vector<double> whole(rank == 0 ? ranks * kCells : 0);
  MPI_Gather(part.data(), kCells, MPI_DOUBLE, whole.data(), kCells, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank != 0) return 0;

  const bool right = whole == solve_on_host(ranks * kCells);
  std::printf("%d ranks, %d steps: the result %s the host's\n", ranks, kSteps, right ? "matches" : "DIFFERS from");
  return right ? 0 : 1;
}
