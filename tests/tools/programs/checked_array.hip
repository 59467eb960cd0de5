// Built with _GLIBCXX_ASSERTIONS, as some distributions build every package. The argument is an index.
#include <hip/hip_runtime.h>

#include <array>
#include <cstdio>
#include <cstdlib>

__managed__ int picked;

__global__ void pick(std::array<int, 4> values, int index) { picked = values[index]; }

int main(int, char** argv) {
  pick<<<1, 1>>>({2, 3, 5, 7}, std::atoi(argv[1]));
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("%d\n", picked);
}
