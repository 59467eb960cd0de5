#include "variants.h"

#include <cstdlib>
#include <string_view>

#include "support/hip.h"

namespace coxa::tests {
namespace {

const char* only_variant() { return std::getenv("TEST_VARIANT"); }

}  // namespace

bool is_chosen(const Variant& variant) { return !only_variant() || std::string_view(only_variant()) == variant.name; }

void run_kernel(const Variant& variant, const std::string& code_object, const std::string& kernel, Grid grid,
                void* data, size_t bytes) {
  setenv("COXA_GPU", only_variant() ? variant.target : "gfx90a,gfx942,gfx1100,gfx1201", 1);
  if (variant.device == kNoDevice) {
    REQUIRE(run_on_bare_engine(variant, code_object, kernel, grid, data, bytes) == "");
    return;
  }
  OK(hipSetDevice(only_variant() ? 0 : variant.device));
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
