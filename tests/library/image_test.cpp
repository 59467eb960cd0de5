// Loading modules from images of every kind, sound and damaged.
#include <elf.h>
#include <sys/mman.h>
#include <zlib.h>

#include <cstring>
#include <random>

#include "library/images.h"
#include "library/target_id.h"
#include "support/output.h"
#include "support/paths.h"
#include "support/process.h"

namespace {

template <class T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// Our clang writes version 2 with zstd. Version 3 differs only in the width of its two sizes.
std::string as_version_3(const std::string& compressed) {
  uint32_t sizes[2] = {};
  std::memcpy(sizes, &compressed[8], sizeof(sizes));
  return "CCOB" + bytes_of<uint16_t>(3) + compressed.substr(6, 2) + bytes_of<uint64_t>(sizes[0] + 8) +
         bytes_of<uint64_t>(sizes[1]) + compressed.substr(16);
}

std::string deflate_bundle(const std::string& plain) {
  uLongf size = compressBound(plain.size());
  std::string data(size, '\0');
  REQUIRE(compress(reinterpret_cast<Bytef*>(data.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
                   plain.size()) == Z_OK);
  return "CCOB" + bytes_of<uint16_t>(2) + bytes_of<uint16_t>(0) + bytes_of<uint32_t>(24 + size) +
         bytes_of<uint32_t>(plain.size()) + bytes_of<uint64_t>(0) + data.substr(0, size);
}

// Checks that the module's code runs and its variables work, unloads it, and gives the target that it was built for.
std::string exercise(hipModule_t module) {
  hipFunction_t count = nullptr, scale = nullptr;
  OK(hipModuleGetFunction(&count, module, "count"));
  OK(hipModuleGetFunction(&scale, module, "scale"));
  OK(launch_alone(count));
  const DeviceArray<int> values(3);
  int* data = values.data();
  char factor = 3;
  long long offset = 5;
  void* arguments[] = {&data, &factor, &offset};
  OK(hipModuleLaunchKernel(scale, 1, 1, 1, 3, 1, 1, 0, nullptr, arguments, nullptr));
  CHECK(values.read() == std::vector{5, 8, 11});

  void* address = nullptr;
  size_t size = 0;
  OK(hipModuleGetGlobal(&address, nullptr, module, "counter"));
  CHECK(read_int(address) == 11);
  OK(hipModuleGetGlobal(&address, nullptr, module, "counter_alias"));
  CHECK(read_int(address) == 11);
  OK(hipModuleGetGlobal(&address, &size, module, "shared_total"));
  CHECK(size == 16);
  CHECK(*static_cast<int*>(address) == 102);
  char target[32] = {};
  OK(hipModuleGetGlobal(&address, nullptr, module, "built_for"));
  OK(hipMemcpyDtoH(target, address, sizeof(target)));
  OK(hipModuleUnload(module));
  return target;
}

std::string run_on(int device, std::string image) {
  hipModule_t module = nullptr;
  OK(hipSetDevice(device));
  OK(hipModuleLoadData(&module, image.data()));
  std::ranges::fill(image, '\0');
  return exercise(module);
}

// Loads bytes that end where the readable pages do, so that reading past them would crash.
hipError_t load_at_page_end(std::string_view bytes) {
  constexpr size_t kRoom = 1 << 20;
  static char* const end = [] {
    auto* pages = static_cast<char*>(mmap(nullptr, 2 * kRoom, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    REQUIRE(mprotect(pages, kRoom, PROT_READ | PROT_WRITE) == 0);
    return pages + kRoom;
  }();
  bytes.copy(end - bytes.size(), bytes.size());
  hipModule_t module = nullptr;
  const hipError_t result = hipModuleLoadData(&module, end - bytes.size());
  if (result == hipSuccess) OK(hipModuleUnload(module));
  return result;
}

size_t mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

void check_reloading(int loads) {
  const std::string path = image_path("v5");
  const auto cycle = [&](int times) {
    hipModule_t module = nullptr;
    while (times > 0 && hipModuleLoad(&module, path.c_str()) == hipSuccess && hipModuleUnload(module) == hipSuccess)
      --times;
    REQUIRE(times == 0);
  };
  cycle(100);
  const long resident = resident_bytes();
  const int descriptors = open_descriptors();
  const size_t mapped = mappings();
  cycle(loads);
  CHECK(resident_bytes() - resident < (384 << 10) + 16 * loads);  // ROCR itself keeps a word for each
  CHECK(open_descriptors() == descriptors);
  CHECK(mappings() < mapped + 16);
}

}  // namespace

TEST_CASE("Bare code objects of versions 4 to 6 run") {
  for (const int version : {4, 5, 6}) {
    const std::string image = read_image("v" + std::to_string(version));
    CHECK(image[EI_ABIVERSION] == version - 2);
    CHECK(run_on(kGfx942, image) == "gfx942");
  }
}

TEST_CASE("Each device gets its own code from a bundle, plain or compressed") {
  const std::string plain = read_image("bundle"), compressed = read_image("compressed");
  REQUIRE(compressed.starts_with("CCOB"));
  std::vector images = {plain, compressed, deflate_bundle(plain)};
  if (compressed[4] == 2) images.push_back(as_version_3(compressed));
  for (const std::string& image : images) {
    CHECK(run_on(kGfx942, image) == "gfx942");
    CHECK(run_on(kGfx1100, image) == "gfx1100");
  }
}

TEST_CASE("Every call that loads a module takes a bundle") {
  const std::string image = read_image("bundle");
  const struct {
    uint32_t magic = 0x48495046, version = 1;
    const void* bundle;
  } wrapper = {.bundle = image.data()};
  hipModule_t module = nullptr;
  OK(hipModuleLoad(&module, image_path("compressed").c_str()));
  CHECK(exercise(module) == "gfx942");
  OK(hipModuleLoadDataEx(&module, image.data(), 0, nullptr, nullptr));
  CHECK(exercise(module) == "gfx942");
  OK(hipModuleLoadFatBinary(&module, &wrapper));
  CHECK(exercise(module) == "gfx942");
}

TEST_CASE("Features and generic targets choose the code") {
  hipDeviceProp_t properties = {};
  OK(hipGetDeviceProperties(&properties, kGfx90a));
  CHECK(run_on(kGfx90a, read_image("features")) == properties.gcnArchName);
  CHECK(run_on(kGfx1100, read_image("generic")) == "gfx11-generic");
  CHECK(run_on(kGfx1100, read_image("generic_and_exact")) == "gfx1100");
}

TEST_CASE("The closest target fits best") {
  const auto fit = [](const char* code) { return coxa::target_fit(code, "gfx942:sramecc+:xnack-"); };
  CHECK(fit("gfx942:sramecc+:xnack-") > fit("gfx942:xnack-"));
  CHECK(fit("gfx942:xnack-") > fit("gfx942"));
  CHECK(fit("gfx942") > fit("gfx9-4-generic:sramecc+:xnack-"));
  CHECK(fit("gfx9-4-generic") > 0);
  for (const char* other : {"gfx942:xnack+", "gfx942:sramecc-", "gfx94", "gfx9-generic", "gfx950", ""})
    CHECK(fit(other) == 0);
}

TEST_CASE("A wrong target is explained") {
  hipModule_t module = nullptr;
  OK(hipSetDevice(kGfx90a));
  for (const auto& [name, found] :
       {std::pair("bundle", "gfx1100, gfx942"), {"compressed", "gfx1100, gfx942"}, {"v5", "gfx942"}}) {
    hipError_t result = hipSuccess;
    const std::string said = output_of(stderr, [&] { result = hipModuleLoad(&module, image_path(name).c_str()); });
    INFO(said);
    CHECK(result == hipErrorNoBinaryForGpu);
    for (const char* part : {found, "the device is gfx90a", "--offload-arch=gfx90a"})
      CHECK(said.find(part) != said.npos);
  }
  CHECK(run_on(kGfx942, read_image("v5")) == "gfx942");
}

TEST_CASE("A truncated image is refused") {
  for (const char* name : {"v5", "bundle", "compressed"}) {
    const std::string image = read_image(name);
    for (size_t size = 4; size < image.size(); size += 1 + size / 8) {
      INFO(name << " cut to " << size);
      REQUIRE(load_at_page_end(image.substr(0, size)) == hipErrorInvalidImage);
    }
    CHECK(load_at_page_end(image.substr(0, image.size() - 1)) == hipErrorInvalidImage);
    OK(load_at_page_end(image));
  }
}

TEST_CASE("A damaged image loads or is refused, and the next one works") {
  std::mt19937 random(1);
  output_of(stderr, [&] {
    for (const char* name : {"v5", "bundle", "compressed"}) {
      const std::string sound = read_image(name);
      int refused = 0;
      for (int round = 0; round < 300; ++round) {
        std::string image = sound;
        // The tables are at the two ends.
        for (int flip = 0; flip < 3; ++flip) {
          const size_t offset = random() % (round % 2 ? image.size() : 256 << round % 3);
          image[round % 4 < 2 ? offset : image.size() - 1 - offset] = static_cast<char>(random());
        }
        const hipError_t result = load_at_page_end(image);
        INFO(name << ", round " << round << ": " << hipGetErrorName(result));
        REQUIRE((result == hipSuccess || result == hipErrorInvalidImage || result == hipErrorNoBinaryForGpu ||
                 result == hipErrorSharedObjectSymbolNotFound || result == hipErrorOutOfMemory));
        refused += result != hipSuccess;
      }
      CHECK(refused > 50);
    }
  });
  CHECK(run_on(kGfx942, read_image("bundle")) == "gfx942");
}

TEST_CASE("What is no image is refused") {
  hipModule_t module = nullptr;
  CHECK(hipModuleLoad(&module, image_path("missing").c_str()) == hipErrorFileNotFound);
  CHECK(hipModuleLoad(&module, beside_program(".").c_str()) == hipErrorFileNotFound);
  CHECK(hipModuleLoad(&module, "") == hipErrorInvalidValue);
  CHECK(hipModuleLoad(&module, image_path("empty").c_str()) == hipErrorInvalidImage);
  CHECK(hipModuleLoad(&module, "/bin/sh") == hipErrorInvalidImage);
  CHECK(load_at_page_end("Fifteen letters") == hipErrorInvalidImage);
  CHECK(hipModuleLoadData(&module, nullptr) == hipErrorInvalidValue);
  CHECK(module == nullptr);
}

TEST_CASE("A module lists its functions, and its handles die with it") {
  hipModule_t module = nullptr;
  hipFunction_t functions[4] = {}, found = nullptr;
  unsigned count = 0;
  void* address = nullptr;
  OK(hipModuleLoad(&module, image_path("bundle").c_str()));
  OK(hipModuleGetFunctionCount(&count, module));
  CHECK(count == 3);
  OK(hipModuleEnumerateFunctions(functions, 4, module));
  CHECK(functions[3] == nullptr);
  for (hipFunction_t function : std::span(functions, count)) {
    OK(hipModuleGetFunction(&found, module, hipKernelNameRef(function)));
    CHECK(found == function);
  }
  CHECK(hipModuleGetFunction(&found, module, "counter") == hipErrorNotFound);
  CHECK(hipModuleGetGlobal(&address, nullptr, module, "count") == hipErrorNotFound);

  OK(hipModuleGetFunction(&found, module, "count"));
  OK(hipSetDevice(kGfx1100));
  CHECK(launch_alone(found) == hipErrorInvalidHandle);
  OK(hipSetDevice(kGfx942));
  OK(launch_alone(found));
  OK(hipModuleUnload(module));
  OK(hipDeviceSynchronize());
  CHECK(launch_alone(found) == hipErrorInvalidHandle);
  CHECK(hipModuleGetFunction(&found, module, "count") == hipErrorInvalidHandle);
  CHECK(hipModuleUnload(module) == hipErrorNotFound);
}

TEST_CASE("Loading and unloading a module file leaks nothing") { check_reloading(600); }

// More loads than a process may have mappings. It takes half a minute, so it runs only by name.
TEST_CASE("A module file loads 70000 times", "[.]") { check_reloading(70000); }

TEST_CASE("Bitcode links into a module") {
  std::string bitcode = read_image("bitcode");
  for (const bool from_file : {false, true}) {
    hipLinkState_t link = nullptr;
    void* image = nullptr;
    size_t size = 0;
    OK(hipLinkCreate(0, nullptr, nullptr, &link));
    CHECK(hipLinkAddData(link, hipJitInputLLVMBitcode, nullptr, 0, "none", 0, nullptr, nullptr) ==
          hipErrorInvalidImage);
    OK(from_file ? hipLinkAddFile(link, hipJitInputLLVMBitcode, image_path("bitcode").c_str(), 0, nullptr, nullptr)
                 : hipLinkAddData(link, hipJitInputLLVMBitcode, bitcode.data(), bitcode.size(), "kernels", 0, nullptr,
                                  nullptr));
    OK(hipLinkComplete(link, &image, &size));
    CHECK(run_on(kGfx942, {static_cast<char*>(image), size}) == "gfx942");
    OK(hipLinkDestroy(link));
    CHECK(hipLinkDestroy(link) == hipErrorInvalidHandle);
  }
}

TEST_CASE("A link refuses a file that it cannot take") {
  const std::string bitcode = image_path("bitcode");
  hipLinkState_t link = nullptr;
  const auto add = [&](hipJitInputType type, const char* path) {
    return hipLinkAddFile(link, type, path, 0, nullptr, nullptr);
  };
  CHECK(add(hipJitInputLLVMBitcode, bitcode.c_str()) == hipErrorInvalidHandle);
  OK(hipLinkCreate(0, nullptr, nullptr, &link));
  CHECK(add(hipJitInputLLVMBitcode, nullptr) == hipErrorInvalidValue);
  CHECK(add(hipJitInputLLVMBitcode, image_path("missing").c_str()) == hipErrorInvalidConfiguration);
  CHECK(add(hipJitInputPtx, bitcode.c_str()) == hipErrorInvalidValue);
  OK(hipLinkDestroy(link));
}
