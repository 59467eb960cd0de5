#include "hsa/buffer.h"

#include <vector>

#include "hsa/rocr.h"
#include "hsa/system.h"

namespace coxa::hsa {

Result<Buffer> Buffer::allocate(uint64_t pool, size_t size, Flags flags) {
  static_assert(contiguous == uint32_t{HSA_AMD_MEMORY_POOL_CONTIGUOUS_FLAG} &&
                executable == uint32_t{HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG});
  void* data = nullptr;
  TRY(check(hsa_amd_memory_pool_allocate({pool}, size, flags, &data), "allocate memory"));
  return Buffer{{address_of(data), size, [](uint64_t at, size_t) { hsa_amd_memory_pool_free(pointer_to(at)); }}};
}

Result<Buffer> Buffer::allocate_shared(uint64_t host_pool, size_t size, Flags flags) {
  Buffer buffer = TRY(allocate(host_pool, size, flags));
  std::vector<uint64_t> agents;
  for (const Device& device : devices()) agents.push_back(device.agent);
  TRY(buffer.grant(agents));
  return buffer;
}

Status Buffer::grant(std::span<const uint64_t> agents) const {
  static_assert(sizeof(hsa_agent_t) == sizeof(uint64_t));
  return check(
      hsa_amd_agents_allow_access(agents.size(), reinterpret_cast<const hsa_agent_t*>(agents.data()), nullptr, data()),
      "grant access to memory");
}

Status copy_now(void* to, const void* from, size_t size) {
  return check(hsa_memory_copy(to, from, size), "copy memory");
}

}  // namespace coxa::hsa
