// The library API, on two devices of different targets.
#include <set>

#include "library/images.h"

namespace {

hipError_t load(hipLibrary_t* library, const void* image) {
  return hipLibraryLoadData(library, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

hipError_t load_file(hipLibrary_t* library, const char* path) {
  return hipLibraryLoadFromFile(library, path, nullptr, nullptr, 0, nullptr, nullptr, 0);
}

struct Loaded {
  Loaded() {
    std::string image = read_image("bundle");
    OK(load(&library, image.data()));
    std::ranges::fill(image, '\0');
  }
  ~Loaded() { (void)hipLibraryUnload(library); }

  hipKernel_t kernel(const char* name) const {
    hipKernel_t found = nullptr;
    OK(hipLibraryGetKernel(&found, library, name));
    return found;
  }
  hipFunction_t function(const char* name) const {
    hipFunction_t found = nullptr;
    OK(hipKernelGetFunction(&found, kernel(name)));
    return found;
  }
  void* global(const char* name) const {
    void* address = nullptr;
    OK(hipLibraryGetGlobal(&address, nullptr, library, name));
    return address;
  }

  hipLibrary_t library = nullptr;
};

int attribute(hipKernel_t kernel, hipFunction_attribute name, int device) {
  int value = -2;
  OK(hipKernelGetAttribute(&value, name, kernel, device));
  return value;
}

constexpr hipFunction_attribute kDynamicShared = HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;

}  // namespace

TEST_CASE_METHOD(Loaded, "A library lists its kernels") {
  unsigned count = 0;
  OK(hipLibraryGetKernelCount(&count, library));
  CHECK(count == 3);
  hipKernel_t kernels[4] = {};
  OK(hipLibraryEnumerateKernels(kernels, 0, library));
  CHECK(kernels[0] == nullptr);
  OK(hipLibraryEnumerateKernels(kernels, 2, library));
  CHECK(kernels[2] == nullptr);
  OK(hipLibraryEnumerateKernels(kernels, 4, library));
  CHECK(std::set(kernels, kernels + 4) ==
        std::set<hipKernel_t>{kernel("count"), kernel("scale"), kernel("reverse"), nullptr});

  const char* name = nullptr;
  hipLibrary_t owner = nullptr;
  OK(hipKernelGetName(&name, kernel("scale")));
  OK(hipKernelGetLibrary(&owner, kernel("scale")));
  CHECK(name == std::string("scale"));
  CHECK(owner == library);

  size_t offset = 0, size = 0, index = 0;
  for (const auto& expected : {std::pair<size_t, size_t>(0, 8), {8, 1}, {16, 8}}) {
    OK(hipKernelGetParamInfo(kernel("scale"), index++, &offset, &size));
    CHECK(std::pair(offset, size) == expected);
  }
  CHECK(hipKernelGetParamInfo(kernel("scale"), index, &offset, nullptr) == hipErrorInvalidValue);
}

TEST_CASE_METHOD(Loaded, "One kernel runs on each device with that device's variables") {
  hipKernel_t count = kernel("count");
  OK(hipLaunchKernel(count, 1, 1, nullptr));
  OK(hipDeviceSynchronize());
  void *const first_counter = global("counter"), *const total = global("shared_total");
  hipFunction_t first_function = function("count");

  OK(hipSetDevice(kGfx1100));
  CHECK(kernel("count") == count);
  CHECK(function("count") != first_function);
  OK(launch_alone(reinterpret_cast<hipFunction_t>(count)));
  OK(hipLaunchKernel(function("count"), 1, 1, nullptr));
  OK(hipDeviceSynchronize());
  CHECK(read_int(first_counter) == 11);
  CHECK(read_int(global("counter")) == 12);

  void* managed = nullptr;
  size_t size = 0;
  OK(hipLibraryGetManaged(&managed, &size, library, "shared_total"));
  CHECK(managed == total);
  CHECK(size == 16);
  CHECK(*static_cast<int*>(managed) == 106);
}

TEST_CASE_METHOD(Loaded, "A library's module shares its functions and variables") {
  hipModule_t module = nullptr, again = nullptr;
  hipFunction_t found = nullptr;
  void* address = nullptr;
  OK(hipLibraryGetModule(&module, library));
  CHECK(hipModuleUnload(module) == hipErrorIllegalState);
  OK(hipLibraryGetModule(&again, library));
  CHECK(again == module);
  OK(hipModuleGetFunction(&found, module, "count"));
  CHECK(found == function("count"));
  OK(hipModuleGetGlobal(&address, nullptr, module, "steps"));
  CHECK(address == global("steps"));
  OK(hipSetDevice(kGfx1100));
  OK(hipLibraryGetModule(&again, library));
  CHECK(again != module);

  hipKernel_t count = kernel("count");
  OK(hipLaunchKernel(count, 1, 1, nullptr));
  OK(hipLibraryUnload(library));
  OK(hipDeviceSynchronize());
  CHECK(hipModuleGetFunction(&found, module, "count") == hipErrorInvalidHandle);
  CHECK(hipLaunchKernel(count, 1, 1, nullptr) == hipErrorInvalidHandle);
  CHECK(hipLibraryUnload(library) == hipErrorInvalidHandle);
}

TEST_CASE_METHOD(Loaded, "Resetting a device restores a library's variables there") {
  hipKernel_t count = kernel("count");
  for (const int device : {kGfx1100, kGfx942}) {
    OK(hipSetDevice(device));
    OK(hipLaunchKernel(count, 1, 1, nullptr));
  }
  OK(hipDeviceReset());
  CHECK(read_int(global("counter")) == 10);
  OK(hipLaunchKernel(count, 1, 1, nullptr));
  CHECK(read_int(global("counter")) == 11);
  OK(hipSetDevice(kGfx1100));
  CHECK(read_int(global("counter")) == 11);
}

TEST_CASE_METHOD(Loaded, "A kernel's attributes are kept for each device") {
  hipKernel_t reverse = kernel("reverse"), count = kernel("count");
  CHECK(attribute(reverse, HIP_FUNC_ATTRIBUTE_BINARY_VERSION, kGfx942) == 94);
  CHECK(attribute(reverse, HIP_FUNC_ATTRIBUTE_BINARY_VERSION, kGfx1100) == 110);
  CHECK(attribute(reverse, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kGfx942) == 1024);
  CHECK(attribute(reverse, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kGfx942) == 256);
  CHECK(attribute(reverse, kDynamicShared, kGfx942) == 65536 - 256);
  CHECK(attribute(reverse, HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kGfx942) == -1);

  OK(hipKernelSetAttribute(kDynamicShared, 1024, count, kGfx1100));
  OK(hipKernelSetAttributeForDevice(count, hipFuncAttributeMaxDynamicSharedMemorySize, 512, kGfx942));
  OK(hipKernelSetCacheConfig(count, hipFuncCachePreferL1, kGfx1100));
  CHECK(attribute(count, HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kGfx1100) == 1);
  CHECK(attribute(count, HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, kGfx942) == -1);
  CHECK(attribute(count, kDynamicShared, kGfx1100) == 1024);
  OK(launch_alone(function("count"), 512));
  CHECK(launch_alone(function("count"), 513) == hipErrorInvalidValue);

  int value = 0;
  OK(hipFuncSetAttribute(function("count"), hipFuncAttributeMaxDynamicSharedMemorySize, 2048));
  OK(hipLaunchKernel(count, 1, 1, nullptr, 2048));
  OK(hipFuncGetAttribute(&value, kDynamicShared, function("count")));
  CHECK(value == 2048);
  CHECK(attribute(count, kDynamicShared, kGfx942) == 512);

  CHECK(hipKernelSetAttribute(kDynamicShared, -1, count, kGfx942) == hipErrorInvalidValue);
  CHECK(hipKernelSetAttribute(kDynamicShared, 65536, reverse, kGfx942) == hipErrorInvalidValue);
  CHECK(hipKernelSetAttribute(HIP_FUNC_ATTRIBUTE_NUM_REGS, 1, count, kGfx942) == hipErrorInvalidValue);
  CHECK(hipKernelSetAttribute(kDynamicShared, 0, count, 3) == hipErrorInvalidDevice);
  CHECK(hipKernelSetAttribute(kDynamicShared, 0, nullptr, kGfx942) == hipErrorInvalidValue);
  CHECK(hipKernelSetAttributeForDevice(count, hipFuncAttributePreferredSharedMemoryCarveout, 101, 0) ==
        hipErrorInvalidValue);
  CHECK(hipKernelGetAttribute(&value, HIP_FUNC_ATTRIBUTE_MAX, count, kGfx942) == hipErrorInvalidValue);
  CHECK(hipKernelGetAttribute(&value, kDynamicShared, nullptr, kGfx942) == hipErrorInvalidHandle);
}

TEST_CASE("A kernel's cluster attributes have ranges, and go with its library") {
  hipLibrary_t library = nullptr;
  hipKernel_t kernel = nullptr;
  OK(hipLibraryLoadFromFile(&library, image_path("bundle").c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(hipLibraryGetKernel(&kernel, library, "count"));
  const auto set = [&](hipFuncAttribute name, int value) {
    return hipKernelSetAttributeForDevice(kernel, name, value, kGfx942);
  };
  OK(set(hipFuncAttributeNonPortableClusterSizeAllowed, -1));
  CHECK(attribute(kernel, HIP_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, kGfx942) == -1);
  OK(set(hipFuncAttributeClusterSchedulingPolicyPreference, hipClusterSchedulingPolicyLoadBalancing));
  CHECK(set(hipFuncAttributeClusterSchedulingPolicyPreference, 3) == hipErrorInvalidValue);
  CHECK(set(hipFuncAttributeRequiredClusterDepth, -1) == hipErrorInvalidValue);
  CHECK(set(hipFuncAttributeClusterDimMustBeSet, 0) == hipErrorInvalidValue);
  OK(hipLibraryUnload(library));
  CHECK(set(hipFuncAttributeRequiredClusterDepth, 1) == hipErrorInvalidDeviceFunction);
  kernel = nullptr;
  CHECK(set(hipFuncAttributeRequiredClusterDepth, 1) == hipErrorInvalidHandle);
}

TEST_CASE_METHOD(Loaded, "Bad queries of a library are refused") {
  hipKernel_t found = nullptr;
  void* address = nullptr;
  CHECK(hipLibraryGetKernel(&found, library, "missing") == hipErrorNotFound);
  CHECK(hipLibraryGetKernel(&found, library, nullptr) == hipErrorInvalidValue);
  CHECK(hipLibraryGetKernel(&found, nullptr, "count") == hipErrorInvalidValue);
  CHECK(hipLibraryGetGlobal(nullptr, nullptr, library, "counter") == hipErrorInvalidValue);
  CHECK(hipLibraryGetGlobal(&address, nullptr, library, "") == hipErrorInvalidValue);
  CHECK(hipLibraryGetGlobal(&address, nullptr, nullptr, "counter") == hipErrorInvalidHandle);
  CHECK(hipLibraryGetGlobal(&address, nullptr, library, "missing") == hipErrorNotFound);
  CHECK(hipLibraryGetManaged(&address, nullptr, library, "counter") == hipErrorNotFound);
  CHECK(hipLibraryGetUnifiedFunction(&address, library, "count") == hipErrorNotFound);
  CHECK(hipLibraryUnload(nullptr) == hipErrorInvalidHandle);
}

TEST_CASE("A library's image is judged at the first query") {
  hipLibrary_t library = nullptr;
  hipKernel_t kernel = nullptr;
  CHECK(load(&library, nullptr) == hipErrorInvalidValue);
  CHECK(load_file(&library, image_path("missing").c_str()) == hipErrorInvalidValue);
  CHECK(load_file(&library, std::string(5000, 'a').c_str()) == hipErrorInvalidValue);
  CHECK(library == nullptr);

  OK(load(&library, "Fifteen letters"));
  CHECK(hipLibraryGetKernel(&kernel, library, "count") == hipErrorInvalidImage);
  OK(hipLibraryUnload(library));

  OK(load_file(&library, image_path("generic").c_str()));
  CHECK(hipLibraryGetKernel(&kernel, library, "count") == hipErrorNoBinaryForGpu);
  OK(hipSetDevice(kGfx1100));
  OK(hipLibraryGetKernel(&kernel, library, "count"));
  OK(hipLibraryUnload(library));
}
