// Prints a word that has been through the GPU's memory. It is C, and C++ too.
#include <hip/hip_runtime.h>
#include <stdio.h>

int main(void) {
  void* memory = NULL;
  char word[] = "-----";
  if (hipMalloc(&memory, sizeof word) || hipMemcpy(memory, "hello", sizeof word, hipMemcpyHostToDevice) ||
      hipMemcpy(word, memory, sizeof word, hipMemcpyDeviceToHost) || hipFree(memory)) {
    return 1;
  }
  puts(word);
  return 0;
}
