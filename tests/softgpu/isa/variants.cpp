#include "variants.h"

#include <cstdlib>

#include "support/hip.h"

namespace coxa::tests {

void run_kernel(const Variant& variant, const std::string& code_object, const std::string& kernel, Grid grid,
                void* data, size_t bytes) {
  setenv("COXA_GPU", "gfx90a,gfx942,gfx1100,gfx1201", 1);
  if (variant.device == kNoDevice) {
    REQUIRE(run_on_bare_engine(variant, code_object, kernel, grid, data, bytes) == "");
    return;
  }
  OK(hipSetDevice(variant.device));
  hipModule_t module = nullptr;
  hipFunction_t function = nullptr;
  OK(hipModuleLoad(&module, code_object.c_str()));
  OK(hipModuleGetFunction(&function, module, kernel.c_str()));

  void* copy = nullptr;
  OK(hipMalloc(&copy, bytes));
  OK(hipMemcpy(copy, data, bytes, hipMemcpyHostToDevice));
  void* arguments[] = {&copy};
  OK(hipModuleLaunchKernel(function, grid.blocks_x, grid.blocks_y, 1, grid.threads, 1, 1, 0, nullptr, arguments,
                           nullptr));
  OK(hipMemcpy(data, copy, bytes, hipMemcpyDeviceToHost));
  OK(hipFree(copy));
  OK(hipModuleUnload(module));
}

}  // namespace coxa::tests
