// Translates blocks on demand.
#include "softgpu/interpreter/code_cache.h"

#include "softgpu/interpreter/step_builder.h"
#include "softgpu/isa/translate.h"

namespace coxa::interpreter {

const CodeBlock& CodeCache::follow_slowly(std::atomic<const CodeBlock*>& link, Location location) {
  const CodeBlock& code = find_or_translate(location);
  link.store(&code, std::memory_order_release);
  return code;
}

// No lock is held while translating. Of two threads that translate one block, the first wins.
const CodeBlock& CodeCache::find_or_translate(Location location) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = blocks_.find(location); found != blocks_.end()) return *found->second;
  }
  Block block = translate(target_, memory_, location);
  auto code = std::make_unique<CodeBlock>();
  code->block = std::move(block);
  code->steps = make_steps(code->block, observed_);
  if (!observed_) code->block.nodes = std::vector<Node>();

  const std::scoped_lock lock(mutex_);
  return *blocks_.try_emplace(location, std::move(code)).first->second;
}

}  // namespace coxa::interpreter
