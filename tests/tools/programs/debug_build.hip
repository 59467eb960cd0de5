// Prints the sum of the numbers up to its argument, by way of a recursion, the heap and an assertion.
#include <hip/hip_runtime.h>

__device__ int sum_up_to(int last) { return last == 0 ? 0 : last + sum_up_to(last - 1); }

__global__ void print_sum(int last) {
  int* sum = static_cast<int*>(malloc(sizeof(int)));
  assert(sum);
  *sum = sum_up_to(last);
  printf("%d\n", *sum);
  free(sum);
}

int main(int, char** argv) {
  print_sum<<<1, 1>>>(std::atoi(argv[1]));
  return hipDeviceSynchronize() != hipSuccess;
}
