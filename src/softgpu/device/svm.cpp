#include "softgpu/device/svm.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <mutex>

#include "base/bits.h"

namespace coxa::softgpu {
namespace {

using Type = kfd::SvmAttribute::Type;

constexpr uint32_t kMaxGranularity = 63;
constexpr uint64_t kUserAddresses = uint64_t{1} << 47;

Status check_range(uint64_t address, uint64_t size) {
  if (size == 0 || (address | size) % kfd::kPageSize != 0) return fail(EINVAL, "an SVM range must be whole pages");
  // This does nothing but fail where there is a hole.
  if (msync(pointer_to(address), size, MS_ASYNC) != 0) {
    return fail(EFAULT, "the {} bytes at {:#x} are not all mapped in the process", size, address);
  }
  return {};
}

}  // namespace

uint32_t SvmRanges::gpu_bit(uint32_t gpu_id) const {
  const auto gpu = std::ranges::find(gpus_, gpu_id, &GpuModel::id);
  return gpu == gpus_.end() ? 0 : 1u << gpu->index;
}

Status SvmRanges::check(const kfd::SvmAttribute& change) const {
  if (change.type > Type::granularity) {
    return fail(EINVAL, "unknown SVM attribute {}", static_cast<uint32_t>(change.type));
  }
  const bool valid = change.type > Type::no_access || gpu_bit(change.value) != 0 ||
                     (change.type <= Type::prefetch_location && change.value == kfd::kSvmHost) ||
                     (change.type == Type::preferred_location && change.value == kfd::kSvmNowhere);
  return valid ? Status() : fail(EINVAL, "an SVM attribute names the unknown GPU {:#x}", change.value);
}

void SvmRanges::apply(const kfd::SvmAttribute& change, Attributes& attributes) const {
  switch (change.type) {
    case Type::preferred_location:
      attributes.preferred_location = change.value;
      break;
    case Type::prefetch_location:
      attributes.prefetch_location = change.value;
      break;
    case Type::set_flags:
      attributes.flags |= change.value;
      break;
    case Type::clear_flags:
      attributes.flags &= ~change.value;
      break;
    case Type::granularity:
      attributes.granularity = std::min(change.value, kMaxGranularity);
      break;
    case Type::access:
    case Type::access_in_place:
    case Type::no_access: {
      const uint32_t bit = gpu_bit(change.value);
      attributes.access = (attributes.access & ~bit) | (change.type == Type::access ? bit : 0);
      attributes.access_in_place =
          (attributes.access_in_place & ~bit) | (change.type == Type::access_in_place ? bit : 0);
      attributes.denied = (attributes.denied & ~bit) | (change.type == Type::no_access ? bit : 0);
    }
  }
}

template <class Change>
bool SvmRanges::update(uint64_t begin, uint64_t end, Change change) {
  const std::scoped_lock lock(mutex_);
  const auto split = [&](uint64_t at) { return runs_.try_emplace(at, std::prev(runs_.upper_bound(at))->second).first; };
  const auto first = split(begin);
  const auto last = split(end);

  uint32_t lost = 0;
  for (auto run = first; run != last; ++run) {
    const Attributes before = run->second;
    change(run->second);
    const Attributes& after = run->second;
    lost |= (before.granted() & ~after.granted()) | (readers(before) & ~readers(after)) |
            (writers(before) & ~writers(after));
  }
  for (auto run = first, stop = std::next(last); run != stop;) {
    const bool same = run != runs_.begin() && std::prev(run)->second == run->second;
    run = same ? runs_.erase(run) : std::next(run);
  }
  return lost != 0;
}

Result<bool> SvmRanges::set(uint64_t address, uint64_t size, std::span<const kfd::SvmAttribute> changes) {
  TRY(check_range(address, size));
  for (const kfd::SvmAttribute& change : changes) TRY(check(change));
  return update(address, address + size, [&](Attributes& attributes) {
    for (const kfd::SvmAttribute& change : changes) apply(change, attributes);
  });
}

bool SvmRanges::forget(uint64_t address, uint64_t size) {
  if (!fits(address, size, UINT64_MAX - kfd::kPageSize)) return false;
  return update(address, address + align_up(size, kfd::kPageSize), [](Attributes& attributes) { attributes = {}; });
}

bool SvmRanges::deny(uint64_t address, uint64_t size) {
  const auto deny_all = [](Attributes& attributes) { attributes = {.denied = UINT32_MAX}; };
  return xnack_ && update(address, address + align_up(size, kfd::kPageSize), deny_all);
}

Status SvmRanges::get(uint64_t address, uint64_t size, std::span<kfd::SvmAttribute> queries) const {
  TRY(check_range(address, size));
  std::shared_lock lock(mutex_);
  auto run = std::prev(runs_.upper_bound(address));
  Attributes common = run->second;
  common.access = UINT32_MAX;
  uint32_t flags_anywhere = 0;
  for (; run->first < address + size; ++run) {
    const Attributes& next = run->second;
    if (common.preferred_location != next.preferred_location) common.preferred_location = kfd::kSvmNowhere;
    if (common.prefetch_location != next.prefetch_location) common.prefetch_location = kfd::kSvmNowhere;
    common.access &= readers(next) & ~next.access_in_place;
    common.access_in_place &= next.access_in_place;
    common.flags &= next.flags;
    common.granularity = std::min(common.granularity, next.granularity);
    flags_anywhere |= next.flags;
  }
  lock.unlock();

  for (kfd::SvmAttribute& query : queries) {
    switch (query.type) {
      case Type::preferred_location:
        query.value = common.preferred_location;
        break;
      case Type::prefetch_location:
        query.value = common.prefetch_location;
        break;
      case Type::set_flags:
        query.value = common.flags;
        break;
      case Type::clear_flags:
        query.value = ~flags_anywhere;
        break;
      case Type::granularity:
        query.value = common.granularity;
        break;
      default:
        TRY(check(query));
        query.type = common.access & gpu_bit(query.value)            ? Type::access
                     : common.access_in_place & gpu_bit(query.value) ? Type::access_in_place
                                                                     : Type::no_access;
    }
  }
  return {};
}

cpu::Region SvmRanges::find(uint32_t gpu_index, uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto next = runs_.upper_bound(address);
  const auto& [begin, attributes] = *std::prev(next);
  if (!(readers(attributes) >> gpu_index & 1)) return {};
  const bool writable = writers(attributes) != 0;
  if (attributes.granted() >> gpu_index & 1) return {.begin = begin, .end = next->first, .writable = writable};
  // A fault brings in one page. Engines read ahead within a region, and the process may not have the next.
  if (address < kfd::kPageSize || address >= kUserAddresses) return {};
  const uint64_t page = align_down(address, kfd::kPageSize);
  return {.begin = page, .end = page + kfd::kPageSize, .writable = writable};
}

}  // namespace coxa::softgpu
