// Places in the program, as small numbers: instructions with the calls that led to them, and the host's stacks.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <tuple>

#include "softgpu/check/debug_info.h"
#include "softgpu/check/knowledge.h"
#include "softgpu/check/scopes.h"

namespace coxa::check {

struct Code {
  Code(uint64_t base, std::span<const std::byte> file);

  const uint64_t base;
  const DebugInfo info;
  const DebugInfo::Span variables = info.variable_sections();
  std::atomic<bool> of_runtime = false;
};

struct Site {
  std::shared_ptr<Code> code;  // which it outlives, since a later access may race with one made here
  uint64_t pc = 0;
  uint32_t caller = 0;  // the site of the call
  uint8_t bytes = 0;    // that each lane reaches
  bool polls = false;   // see polling.h
  Visibility visibility = Visibility::everyone;
  bool swap_followed = false;

  // Whether it is the plain load that a compare-and-swap loop starts from. Any thread.
  bool feeds_swap() { return std::atomic_ref(swap_followed).load(std::memory_order_relaxed); }
  void set_feeds_swap() { std::atomic_ref(swap_followed).store(true, std::memory_order_relaxed); }
};

// Any thread may call.
class Sites {
 public:
  std::shared_ptr<Code> add_code(uint64_t base, std::span<const std::byte> file);
  std::shared_ptr<Code> remove_code(uint64_t base);
  std::shared_ptr<Code> code_at(uint64_t address);

  // Zero once there are more than a stamp can name. `describe` fills in the rest of a new site.
  uint32_t find(uint32_t caller, uint64_t pc, uint8_t bytes, const std::function<void(Site&)>& describe = nullptr);
  Site& operator[](uint32_t site) const { return sites_[site]; }

  // Of the calling thread. In a signal's handler, it starts from the instruction that was interrupted.
  uint32_t host_stack(uint64_t interrupted_pc = 0);
  bool is_in_runtime(uint32_t stack);

  // Innermost first. A host stack runs from the HIP call to main.
  std::vector<SourceFrame> device_frames(uint32_t site);
  std::vector<SourceFrame> host_frames(uint32_t stack);
  std::string kernel_name(uint32_t entry_site);

 private:
  using Stack = std::vector<void*>;

  std::shared_ptr<Code> find_code(uint64_t address) const;
  std::vector<SourceFrame> frames_returning_to(void* address);

  std::mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Code>> codes_;  // by base
  Ledger<Site> sites_;
  std::map<std::tuple<const Code*, uint64_t, uint32_t, uint8_t>, uint32_t> site_numbers_;
  std::map<Stack, uint32_t> stack_numbers_;
  std::vector<const Stack*> stacks_ = {nullptr};
  std::map<std::string, DebugInfo> host_files_;
};

}  // namespace coxa::check
