// Reads a texture and writes a surface, rightly or with the mistake that the argument names.
#include <hip/hip_runtime.h>

#include <numeric>
#include <string_view>

__global__ void doubled(hipSurfaceObject_t to, hipTextureObject_t from, int step) {
  const int x = static_cast<int>(threadIdx.x);
  surf2Dwrite(2 * tex2D<float>(from, static_cast<float>(x), 0), to, x * step, 0);
}

int main(int count, char** arguments) {
  const std::string_view mistake = count > 1 ? arguments[1] : "";
  const hipChannelFormatDesc format = hipCreateChannelDesc<float>();
  const hipTextureDesc sampling = {};
  hipResourceDesc from = {}, to = {};
  hipTextureObject_t texture = nullptr;
  hipSurfaceObject_t surface = nullptr;
  float values[128] = {};
  std::iota(values, values + 128, 0);
  int status = hipMallocArray(&from.res.array.array, &format, 128, 1);
  status |= hipMallocArray(&to.res.array.array, &format, 128, 1);
  status |= hipCreateTextureObject(&texture, &from, &sampling, nullptr);
  status |= hipCreateSurfaceObject(&surface, &to);
  if (mistake != "uninitialized") status |= hipMemcpyHtoA(from.res.array.array, 0, values, sizeof values);
  if (mistake == "use-after-free") status |= hipFreeArray(from.res.array.array);
  doubled<<<1, 128>>>(surface, texture, mistake == "race" ? 0 : 4);
  status |= hipMemcpyAtoH(values, to.res.array.array, 0, sizeof values);
  return status != 0 || values[100] != 200;
}
