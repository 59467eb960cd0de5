// Device memory's accounting, shared virtual memory, and the virtual memory API.
#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstring>

#include "softgpu/driver/client.h"

namespace coxa::tests {
namespace {

size_t open_descriptors() {
  DIR* folder = opendir("/proc/self/fd");
  size_t count = 0;
  while (readdir(folder)) ++count;
  closedir(folder);
  return count;
}

size_t committed_bytes(void* memory, size_t size) {
  std::vector<unsigned char> pages(size / kPage);
  REQUIRE(mincore(memory, size, pages.data()) == 0);
  size_t bytes = 0;
  for (const unsigned char resident : pages) bytes += (resident & 1) * kPage;
  return bytes;
}

char* map_host_pages(size_t count, void* at = nullptr) {
  return static_cast<char*>(mmap(at, count * kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void set_svm(void* memory, size_t pages, uint64_t attribute, uint64_t value) {
  hsa_amd_svm_attribute_pair_t pair = {attribute, value};
  must(hsa_amd_svm_attributes_set(memory, pages * kPage, &pair, 1));
}

hsa_amd_svm_attribute_pair_t get_svm(void* memory, size_t pages, uint64_t attribute, uint64_t value = 0) {
  hsa_amd_svm_attribute_pair_t pair = {attribute, value};
  must(hsa_amd_svm_attributes_get(memory, pages * kPage, &pair, 1));
  return pair;
}

void grant(void* address, size_t size, const Agent& agent, hsa_access_permission_t permission) {
  const hsa_amd_memory_access_desc_t access = {permission, agent.handle};
  must(hsa_amd_vmem_set_access(address, size, &access, 1));
}

}  // namespace

TEST_CASE("device memory is counted exactly, runs out, and comes back") {
  setenv("COXA_GPU_MEMORY", "256M", 1);
  const Machine machine("gfx942,gfx942");
  const uint64_t before = machine.gpu().available_memory();
  int* first = machine.gpu().allocate(200 * kMegabyte);
  CHECK(machine.gpu().available_memory() == before - 200 * kMegabyte);
  CHECK(machine.gpus[1].available_memory() == before);

  void* second = nullptr;
  CHECK(hsa_amd_memory_pool_allocate(machine.gpu().pool, 100 * kMegabyte, 0, &second) ==
        HSA_STATUS_ERROR_OUT_OF_RESOURCES);
  must(hsa_amd_memory_pool_free(first));
  CHECK(machine.gpu().available_memory() == before);
  CHECK(hsa_amd_memory_pool_allocate(machine.gpu().pool, 100 * kMegabyte, 0, &second) == HSA_STATUS_SUCCESS);
}

TEST_CASE("an allocation takes no descriptor, and host memory only where it is touched") {
  const Machine machine;
  const size_t descriptors = open_descriptors();
  int* device = machine.gpu().allocate(1024 * kMegabyte);
  machine.host.allocate(4 * kMegabyte);
  CHECK(open_descriptors() == descriptors);
  CHECK(committed_bytes(device, 1024 * kMegabyte) == 0);
  machine.copy(device, machine.gpu(), machine.shared(), machine.host, kPage);
  CHECK(committed_bytes(device, 1024 * kMegabyte) <= 2 * kMegabyte);
}

TEST_CASE("locked host memory is reached at the address that ROCR gives") {
  for (const char* svm : {"1", "0"}) {
    CHECK(in_child([&] {
            setenv("HSA_USE_SVM", svm, 1);
            const Machine machine;
            std::vector<int> values(3000, 5);
            void* mapped = nullptr;
            must(hsa_amd_memory_lock(&values[3], 2000 * sizeof(int), nullptr, 0, &mapped));
            int* device = machine.gpu().allocate(2 * kPage);
            machine.copy(device, machine.gpu(), machine.shared(2 * kPage), machine.host, 2 * kPage);
            machine.copy(mapped, machine.host, device, machine.gpu(), 2000 * sizeof(int));
            must(hsa_amd_memory_unlock(&values[3]));
            return values[2] != 5 || values[3] != 0 || values[2002] != 0 || values[2003] != 5;
          }) == 0);
  }
}

TEST_CASE("an SVM query gives what holds for its whole range") {
  const Machine machine("gfx942,gfx942");
  const uint64_t gpu = machine.gpus[1].handle.handle;
  char* memory = map_host_pages(4);
  set_svm(memory, 4, HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, gpu);
  set_svm(memory + kPage, 2, HSA_AMD_SVM_ATTRIB_READ_MOSTLY, 1);
  set_svm(memory, 2, HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, gpu);
  set_svm(memory + 3 * kPage, 1, HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS, gpu);

  CHECK(get_svm(memory + kPage, 2, HSA_AMD_SVM_ATTRIB_READ_MOSTLY).value != 0);
  CHECK(get_svm(memory, 2, HSA_AMD_SVM_ATTRIB_READ_MOSTLY).value == 0);
  CHECK(get_svm(memory, 2, HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION).value == gpu);
  CHECK(get_svm(memory, 3, HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION).value == 0);
  CHECK(get_svm(memory, 3, HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, gpu).attribute == HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE);
  CHECK(get_svm(memory, 4, HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, gpu).attribute == HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS);
  CHECK(get_svm(memory, 1, HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, machine.gpu().handle.handle).attribute ==
        HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS);

  const Signal done;
  must(hsa_amd_svm_prefetch_async(memory, kPage, machine.gpus[1].handle, 0, nullptr, done));
  REQUIRE(done.wait());
  CHECK(get_svm(memory, 1, HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION).value == gpu);
}

TEST_CASE("SVM attributes go with their pages") {
  const Machine machine;
  char* memory = map_host_pages(1);
  set_svm(memory, 1, HSA_AMD_SVM_ATTRIB_READ_MOSTLY, 1);
  munmap(memory, kPage);
  CHECK_THROWS(set_svm(memory, 1, HSA_AMD_SVM_ATTRIB_READ_MOSTLY, 1));
  REQUIRE(map_host_pages(1, memory) == memory);
  CHECK(get_svm(memory, 1, HSA_AMD_SVM_ATTRIB_READ_MOSTLY).value == 0);
}

TEST_CASE("one physical handle shows at every address where it is mapped") {
  constexpr size_t kSize = 2 * kMegabyte;
  const Machine machine;
  const Agent& gpu = machine.gpu();
  int* host = machine.shared();
  machine.copy(host, machine.host, gpu.allocate(kPage), gpu, 4);  // so that the copy queues exist
  machine.copy(gpu.allocate(kPage), gpu, host, machine.host, 4);
  const uint64_t available = gpu.available_memory();
  const size_t descriptors = open_descriptors();

  void* base = nullptr;
  hsa_amd_vmem_alloc_handle_t handle{};
  hsa_amd_vmem_alloc_handle_t imported{};
  int fd = -1;
  must(hsa_amd_vmem_address_reserve_align(&base, 2 * kSize, 0, kSize, 0));
  must(hsa_amd_vmem_handle_create(gpu.pool, kSize, MEMORY_TYPE_PINNED, 0, &handle));
  must(hsa_amd_vmem_export_shareable_handle(&fd, handle, 0));
  must(hsa_amd_vmem_import_shareable_handle(fd, &imported));
  close(fd);
  CHECK(gpu.available_memory() == available - kSize);

  char* second = static_cast<char*>(base) + kSize;
  must(hsa_amd_vmem_map(base, kSize, 0, handle, 0));
  must(hsa_amd_vmem_map(second, kSize, 0, imported, 0));
  grant(base, 2 * kSize, gpu, HSA_ACCESS_PERMISSION_RW);
  grant(second, kSize, machine.host, HSA_ACCESS_PERMISSION_RO);
  host[0] = 1;
  host[1] = 2;
  machine.copy(second - 4, gpu, host, machine.host, 8);
  machine.copy(host + 2, machine.host, base, gpu, 4);
  CHECK(host[2] == 2);
  CHECK(*reinterpret_cast<int*>(second + kSize - 4) == 1);

  must(hsa_amd_vmem_unmap(base, kSize));
  must(hsa_amd_vmem_unmap(second, kSize));
  must(hsa_amd_vmem_handle_release(handle));
  must(hsa_amd_vmem_handle_release(imported));
  CHECK(gpu.available_memory() == available);
  CHECK(open_descriptors() == descriptors);
}

TEST_CASE("a descriptor that is no buffer cannot be imported") {
  const Machine machine;
  hsa_amd_vmem_alloc_handle_t handle{};
  const int file = memfd_create("plain", 0);
  REQUIRE(ftruncate(file, 2 * kPage) == 0);
  for (const int fd : {-1, file, 9999}) CHECK(hsa_amd_vmem_import_shareable_handle(fd, &handle) != HSA_STATUS_SUCCESS);
}

}  // namespace coxa::tests
