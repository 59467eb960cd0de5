// A GPU's translated code. Blocks are made when a wave first reaches them, and live as long as the cache.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "softgpu/interpreter/step.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::interpreter {

struct CodeBlock {
  std::vector<Step> steps;
  Block block;  // without its nodes

  // Where the exit's `next` and `taken` lead, once a wave has gone that way.
  mutable std::atomic<const CodeBlock*> next = nullptr;
  mutable std::atomic<const CodeBlock*> taken = nullptr;
};

// Any thread may call. A block is complete before a release store links it, and never changes but for its own links.
class CodeCache {
 public:
  CodeCache(Target target, const Memory& memory, bool observed = false)
      : target_(target), memory_(memory), observed_(observed) {}

  const CodeBlock& find(Location location) {
    std::atomic<const CodeBlock*>& slot = recent_[Hash()(location) % recent_.size()];
    const CodeBlock* code = slot.load(std::memory_order_acquire);
    if (code && code->block.start == location) [[likely]]
      return *code;
    return follow_slowly(slot, location);
  }

  // The block at `location`, which `link` remembers.
  const CodeBlock& follow(std::atomic<const CodeBlock*>& link, const Location& location) {
    const CodeBlock* code = link.load(std::memory_order_acquire);
    return code ? *code : follow_slowly(link, location);
  }

  // Whether any wave has begun a block there.
  bool has(Location location) {
    const std::scoped_lock lock(mutex_);
    return blocks_.contains(location);
  }

 private:
  struct Hash {
    size_t operator()(Location location) const { return location.pc / 4 ^ location.mode.bits; }
  };

  const CodeBlock& follow_slowly(std::atomic<const CodeBlock*>& link, Location location);
  const CodeBlock& find_or_translate(Location location);

  Target target_;
  const Memory& memory_;
  const bool observed_;                                       // whether its code is for watched dispatches
  std::array<std::atomic<const CodeBlock*>, 4096> recent_{};  // for calls and returns, which have no link
  std::mutex mutex_;
  std::unordered_map<Location, std::unique_ptr<CodeBlock>, Hash> blocks_;
};

}  // namespace coxa::interpreter
