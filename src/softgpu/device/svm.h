// Shared virtual memory: attributes of the process's own pages, which GPUs reach at their host addresses.
#pragma once

#include <atomic>
#include <map>
#include <shared_mutex>
#include <span>
#include <vector>

#include "base/result.h"
#include "softgpu/cpu/host_memory.h"
#include "softgpu/device/kfd.h"
#include "softgpu/device/model.h"

namespace coxa::softgpu {

// Any thread may call. Pages never move, so locations are only remembered.
class SvmRanges {
 public:
  explicit SvmRanges(std::vector<GpuModel> gpus) : gpus_(std::move(gpus)) {}

  // With XNACK, a GPU retries its page faults, and reaches every page that it has not been denied.
  bool xnack() const { return xnack_; }
  void set_xnack(bool on) { xnack_ = on; }

  // These three return whether a GPU has lost rights, and so must drop its translations.
  Result<bool> set(uint64_t address, uint64_t size, std::span<const kfd::SvmAttribute> changes);
  bool forget(uint64_t address, uint64_t size);
  // For a device file's pages, which no fault can bring in.
  bool deny(uint64_t address, uint64_t size);

  // Answers each query with what holds for the whole range.
  Status get(uint64_t address, uint64_t size, std::span<kfd::SvmAttribute> queries) const;

  // What the GPU with this index may reach around `address`.
  cpu::Region find(uint32_t gpu_index, uint64_t address) const;

 private:
  struct Attributes {
    uint32_t preferred_location = kfd::kSvmNowhere;
    uint32_t prefetch_location = kfd::kSvmNowhere;
    uint32_t access = 0;  // this and the next two have a bit for each GPU
    uint32_t access_in_place = 0;
    uint32_t denied = 0;
    uint32_t flags = kfd::kSvmHostAccess | kfd::kSvmCoherent;
    uint32_t granularity = 9;

    bool operator==(const Attributes&) const = default;
    uint32_t granted() const { return access | access_in_place; }
  };
  // Each entry holds from its address to the next entry's. Neighbours always differ.
  using Runs = std::map<uint64_t, Attributes>;

  uint32_t readers(const Attributes& of) const { return xnack_ ? ~of.denied : of.granted(); }
  uint32_t writers(const Attributes& of) const { return of.flags & kfd::kSvmReadOnly ? 0 : readers(of); }
  uint32_t gpu_bit(uint32_t gpu_id) const;
  Status check(const kfd::SvmAttribute& change) const;
  void apply(const kfd::SvmAttribute& change, Attributes& attributes) const;
  template <class Change>
  bool update(uint64_t begin, uint64_t end, Change change);

  const std::vector<GpuModel> gpus_;
  std::atomic<bool> xnack_ = false;
  mutable std::shared_mutex mutex_;
  Runs runs_ = {{0, {}}, {UINT64_MAX, {}}};
};

}  // namespace coxa::softgpu
