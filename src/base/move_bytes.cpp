#include "base/move_bytes.h"

#include <atomic>
#include <cstring>

#include "base/bits.h"

namespace coxa {

void move_bytes(void* to, const void* from, size_t size) {
  constexpr size_t kStreamingFrom = kMiB;
  using Line = uint64_t __attribute__((vector_size(64)));
  const bool overlap = address_of(to) - address_of(from) + size < 2 * size;
  if (size < kStreamingFrom || overlap) {
    std::memmove(to, from, size);
    return;
  }
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  size_t offset = -address_of(to) % sizeof(Line);
  std::memcpy(target, source, offset);
  for (; size - offset >= sizeof(Line); offset += sizeof(Line)) {
    Line line;
    std::memcpy(&line, source + offset, sizeof line);
    __builtin_nontemporal_store(line, reinterpret_cast<Line*>(target + offset));
  }
  std::memcpy(target + offset, source + offset, size - offset);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace coxa
