// One translation of one kernel, from its machine code to a function in each context that has run it.
#pragma once

#include <atomic>
#include <map>
#include <memory>

#include "softgpu/nvidia/card.h"
#include "softgpu/nvidia/ptx/translate.h"

namespace coxa::nvidia {

// The pages of a GPU's memory that have been read through it, as they were then.
class Snapshot final : public isa::Memory {
 public:
  explicit Snapshot(const isa::Memory& memory) : memory_(memory) {}

  size_t read_some(uint64_t address, std::span<std::byte> bytes) const override;
  bool is_current() const;

 private:
  std::vector<std::byte> read_page(uint64_t address) const;

  const isa::Memory& memory_;
  mutable std::map<uint64_t, std::vector<std::byte>> pages_;
};

// For the queues alone. It compiles on a thread of its own, and only is_compiled() may be called before that is done.
class Kernel {
 public:
  static std::shared_ptr<Kernel> compile(Card& card, Target target, const isa::Memory& memory, uint64_t descriptor,
                                         const ptx::Shape& shape);

  Kernel(Card& card, const isa::Memory& memory) : code(memory), card_(card) {}

  bool is_compiled() const { return is_compiled_.load(std::memory_order_acquire); }

  Snapshot code;
  ptx::Translation translation;
  Status failure;

  struct Function {
    Context* context = nullptr;
    Handle module = nullptr, handle = nullptr;
  };

  // Null if it has not been loaded there.
  const Function* in(const Context& context) const;

  // The context must be idle.
  Status load(Context& context);

  // Whether it could be unloaded now from every context.
  bool unload();

 private:
  Status link(Target target, uint64_t descriptor, const ptx::Shape& shape);

  Card& card_;
  std::atomic<bool> is_compiled_ = false;
  std::vector<std::byte> binary_;
  std::vector<Function> functions_;
};

}  // namespace coxa::nvidia
