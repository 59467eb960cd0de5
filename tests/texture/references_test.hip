// Texture references: the program's own variables, and those of a module that HIPRTC compiled.
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>

#include <numeric>

#include "texture/textures.h"

// HIP's headers have no such type, but the compiler has a hook for one.
template <class T, int shape>
struct __attribute__((device_builtin_surface_type)) SurfaceVariable : surfaceReference {};

SurfaceVariable<void, 1> canvas;
texture<int> line;
texture<uchar, 2, hipReadModeNormalizedFloat> plane;

namespace {

constexpr const char* kSource = R"(
texture<float, hipTextureType1D> numbers;
__device__ int other;
extern "C" __global__ void at(float* out, float x) { *out = tex1D(numbers, x) + other; }
extern "C" __global__ void fetch(float* out, float x) { *out = tex1Dfetch(numbers, int(x)); }
)";

hipModule_t compiled_module() {
  hiprtcProgram program = nullptr;
  REQUIRE(hiprtcCreateProgram(&program, kSource, "textures.hip", 0, nullptr, nullptr) == HIPRTC_SUCCESS);
  REQUIRE(hiprtcCompileProgram(program, 0, nullptr) == HIPRTC_SUCCESS);
  size_t size = 0;
  hiprtcGetCodeSize(program, &size);
  std::vector<char> code(size);
  hiprtcGetCode(program, code.data());
  hiprtcDestroyProgram(&program);
  hipModule_t module = nullptr;
  OK(hipModuleLoadData(&module, code.data()));
  return module;
}

float run(hipModule_t module, const char* name, float x) {
  hipFunction_t function = nullptr;
  OK(hipModuleGetFunction(&function, module, name));
  const DeviceArray<float> result(1);
  float* out = result.data();
  void* arguments[] = {static_cast<void*>(&out), &x};
  OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  return result.read()[0];
}

template <class T, class Getter, class... Rest>
T got(Getter getter, const textureReference* reference, Rest... rest) {
  T value = {};
  OK(getter(&value, reference, rest...));
  return value;
}

}  // namespace

TEST_CASE("a reference binds to memory at any offset, and a binding that fails leaves the one before") {
  on_each_device_with_images();
  const HostArray<int> memory(256);
  std::iota(memory.data(), memory.data() + 256, 0);
  size_t offset = 0;
  OK(hipBindTexture(&offset, line, memory.data() + 67));
  CHECK(offset == 3 * sizeof(int));
  CHECK(hipBindTexture(nullptr, line, memory.data() + 1) == hipErrorInvalidValue);
  CHECK(got<size_t>(hipGetTextureAlignmentOffset, &line) == offset);
  CHECK(results_of<int>(3, [] __device__(int x) { return tex1Dfetch(line, 3 + 100 * x); }) == std::vector{67, 167, 0});
  OK(hipUnbindTexture(line));
  OK(hipUnbindTexture(line));

  const textureReference stranger = {};
  CHECK(hipBindTexture(&offset, &stranger, memory.data(), &line.channelDesc, 4) == hipErrorInvalidSymbol);
}

TEST_CASE("a reference takes the settings in its fields, over arrays, levels and pitched memory") {
  const bool samples_levels = on_each_device_with_images();
  const auto read = [] {
    return results_of<int>(2, [] __device__(float x) { return __float2int_rn(2 * 255 * tex2D(plane, x, 0.5F)); });
  };
  const CountingArray<uchar> array({2, 2, 0});
  plane.normalized = 0;
  plane.filterMode = hipFilterModeLinear;
  OK(hipBindTextureToArray(plane, array.array));
  CHECK(read() == std::vector{2, 3});

  const HostArray<uchar> pitched(512);
  pitched[1] = 9;
  OK(hipBindTexture2D(nullptr, plane, pitched.data(), 2, 2, 256));
  CHECK(read() == std::vector{0, 9});

  hipMipmappedArray_t mipmap = nullptr;
  hipArray_t level = nullptr;
  uchar texel = 255;
  OK(hipMallocMipmappedArray(&mipmap, &plane.channelDesc, {2, 2, 0}, 2));
  OK(hipGetMipmappedArrayLevel(&level, mipmap, 1));
  copy_whole(level, &texel);
  const textureReference* found = nullptr;
  OK(hipGetTextureReference(&found, &plane));
  plane.normalized = 1;
  OK(hipBindTextureToMipmappedArray(found, mipmap, &plane.channelDesc));
  CHECK(got<hipMipmappedArray_t>(hipTexRefGetMipMappedArray, found) == mipmap);
  if (samples_levels) CHECK(results_of<float>(1, [] __device__(float x) { return tex2DLod(plane, x, x, 1); })[0] == 1);
  OK(hipTexRefSetMipmappedArray(&plane, mipmap, HIP_TRSA_OVERRIDE_FORMAT));
  CHECK(plane.format == HIP_AD_FORMAT_UNSIGNED_INT8);
  OK(hipUnbindTexture(plane));
  OK(hipFreeMipmappedArray(mipmap));
}

TEST_CASE("a module's reference follows its settings in any order, and goes with the module") {
  on_each_device_with_images();
  hipModule_t module = compiled_module();
  textureReference *reference = nullptr, *again = nullptr;
  CHECK(hipModuleGetTexRef(&reference, module, "other") == hipErrorNotFound);
  OK(hipModuleGetTexRef(&reference, module, "numbers"));
  OK(hipModuleGetTexRef(&again, module, "numbers"));
  CHECK(again == reference);

  const CountingArray<float> array({4, 0, 0});
  OK(hipTexRefSetArray(reference, array.array, HIP_TRSA_OVERRIDE_FORMAT));
  CHECK(got<hipArray_t>(hipTexRefGetArray, reference) == array.array);
  CHECK(run(module, "at", 1.25F) == 2);
  OK(hipTexRefSetFilterMode(reference, hipFilterModeLinear));
  CHECK(run(module, "at", 1.25F) == 1.75F);
  OK(hipTexRefSetAddressMode(reference, 0, hipAddressModeWrap));
  OK(hipTexRefSetFlags(reference, HIP_TRSF_NORMALIZED_COORDINATES));
  CHECK(run(module, "at", 1.25F) == 1.5F);

  const HostArray<_Float16> halves(128);
  halves[1] = 5;
  OK(hipTexRefSetAddress(nullptr, reference, halves.data(), 256));
  OK(hipTexRefSetFormat(reference, HIP_AD_FORMAT_HALF, 1));
  CHECK(run(module, "fetch", 1) == 5);
  const HIP_ARRAY_DESCRIPTOR shape = {4, 1, HIP_AD_FORMAT_HALF, 1};
  OK(hipTexRefSetAddress2D(reference, &shape, halves.data(), 256));
  CHECK(got<void*>(hipTexRefGetAddress, reference) == halves.data());

  OK(hipModuleUnload(module));
  CHECK(hipTexRefSetFlags(reference, 0) == hipErrorInvalidValue);
}

TEST_CASE("a reference's getters give what its setters took") {
  on_each_device_with_images();
  float colour[4] = {1, 2, 3, 4}, back[4] = {}, least = 0, greatest = 0, bias = 0;
  OK(hipTexRefSetBorderColor(&line, colour));
  OK(hipTexRefGetBorderColor(back, &line));
  CHECK(std::ranges::equal(colour, back));
  OK(hipTexRefSetAddressMode(&line, 2, hipAddressModeMirror));
  CHECK(got<hipTextureAddressMode>(hipTexRefGetAddressMode, &line, 2) == hipAddressModeMirror);
  CHECK(hipTexRefSetAddressMode(&line, 3, hipAddressModeMirror) == hipErrorInvalidValue);
  OK(hipTexRefSetMaxAnisotropy(&line, 4));
  CHECK(got<int>(hipTexRefGetMaxAnisotropy, &line) == 4);
  CHECK(got<unsigned>(hipTexRefGetFlags, &line) == HIP_TRSF_READ_AS_INTEGER);
  CHECK(got<hipTextureFilterMode>(hipTexRefGetFilterMode, &line) == hipFilterModePoint);
  hipArray_Format format = {};
  int channels = 0;
  OK(hipTexRefSetFormat(&line, HIP_AD_FORMAT_SIGNED_INT32, 1));
  OK(hipTexRefGetFormat(&format, &channels, &line));
  CHECK((format == HIP_AD_FORMAT_SIGNED_INT32 && channels == 1));

  // These three fail as AMD's do.
  hipTextureFilterMode filter = hipFilterModePoint;
  OK(hipTexRefSetMipmapFilterMode(&line, hipFilterModeLinear));
  OK(hipTexRefSetMipmapLevelBias(&line, 0.5F));
  OK(hipTexRefSetMipmapLevelClamp(&line, 1, 2));
  CHECK(hipTexRefGetMipmapFilterMode(&filter, &line) == hipErrorInvalidValue);
  CHECK(hipTexRefGetMipmapLevelBias(&bias, &line) == hipErrorInvalidValue);
  CHECK(hipTexRefGetMipmapLevelClamp(&least, &greatest, &line) == hipErrorInvalidValue);
  CHECK((filter == hipFilterModeLinear && bias == 0.5F && least == 1 && greatest == 2));
}

TEST_CASE("a surface variable is a symbol, which can be given an object") {
  on_each_device_with_images();
  const CountingArray<int> array({2, 0, 0});
  const hipResourceDesc resource = array.resource();
  surfaceReference value = {};
  OK(hipCreateSurfaceObject(&value.surfaceObject, &resource));
  OK(hipMemcpyToSymbol(canvas, &value, sizeof value));
  CHECK(results_of<int>(2, [] __device__(int x) { return surf1Dread<int>(canvas.surfaceObject, 4 * x); }) ==
        array.values);
  OK(hipDestroySurfaceObject(value.surfaceObject));
}
