#include "softgpu/device/argument_lines.h"

#include <bit>

namespace coxa::softgpu {

ArgumentLines::ArgumentLines(const GpuModel& gpu)
    : strict_(gpu.strict_seed),
      line_shift_(std::countr_zero(info(gpu.target).chip.cache_line)),
      capacity_(std::bit_floor(info(gpu.target).chip.l2_kib * kKiB) >> line_shift_) {}

uint64_t ArgumentLines::read(AddressMap& memory, uint64_t address, uint32_t bytes) {
  if (bytes == 0) return 0;
  const Translation entry = memory.translate(address);
  if (!entry.is_mapped() || (!entry.on_host && !strict_)) return 0;
  const uint64_t first = address >> line_shift_;
  const uint64_t last = (std::min(address + bytes, entry.end) - 1) >> line_shift_;
  if (!entry.cached) return entry.on_host ? last - first + 1 : 0;

  tags_.resize(capacity_);
  uint64_t misses = 0;
  for (uint64_t line = first; line <= last; ++line) {
    Tag& tag = tags_[line & (capacity_ - 1)];
    if (tag.line == line && tag.epoch == epoch_) continue;
    tag = {line, epoch_};
    memory.fetch_line(line << line_shift_, size_t{1} << line_shift_);
    ++misses;
  }
  return entry.on_host ? misses : 0;
}

}  // namespace coxa::softgpu
