// Which bits of one wave's registers and stack came from unwritten memory. Reading them is no mistake in itself:
// compilers widen loads, hoist them and copy padding, and idle lanes compute with whatever they find. It becomes one
// when they decide a branch, an address or an output.
#pragma once

#include <memory>
#include <vector>

#include "softgpu/check/findings.h"
#include "softgpu/isa/registers.h"

namespace coxa::check {

// The load that brought such bits in, and where in global memory they may still be stored.
struct Origin {
  enum class Grade : uint8_t {
    padding,    // anywhere
    unwritten,  // where they were, as when a bit field is set
    computed,   // nowhere
  };

  Stamp load;
  uint64_t address = 0;                               // of the first of them
  Finding::Kind kind = Finding::Kind::uninitialized;  // `race` for an edge read of bytes that are set
  Grade grade = Grade::padding;
};

struct Taint {
  uint64_t bits = 0;
  Origin origin;

  Taint computed(uint64_t result_bits) const {
    return {result_bits, {origin.load, origin.address, origin.kind, Origin::Grade::computed}};
  }
};

// `bits`, put down to the worse of the two.
inline Taint blame(uint64_t bits, const Taint& a, const Taint& b = {}) {
  return {bits, b.bits == 0 || (a.bits != 0 && a.origin.grade >= b.origin.grade) ? a.origin : b.origin};
}

// Where such bits have decided something.
struct Misuse {
  Origin origin;
  Finding::Use use;
  uint64_t pc;
};

// Only the thread that runs the wave may call.
class TaintMap {
 public:
  // A slot holds one word of each lane; a scalar register's is in lane 0.
  static constexpr uint32_t scalar(uint32_t number) { return number; }
  static constexpr uint32_t scc() { return isa::kScalarRegisters; }
  static constexpr uint32_t vector(uint32_t number) { return scc() + 1 + number; }
  static constexpr uint32_t stack(uint32_t offset) { return vector(isa::kVectorRegisters) + offset / 4; }

  bool empty() const { return used_ == 0; }
  void clear();

  uint64_t lanes_of(uint32_t slot) const { return slot < lanes_.size() ? lanes_[slot] : 0; }
  Taint get(uint32_t slot, uint32_t lane) const { return lanes_of(slot) >> lane & 1 ? (*words_[slot])[lane] : Taint(); }
  Taint get_pair(uint32_t slot, uint32_t lane) const;
  void set(uint32_t slot, uint32_t lane, const Taint& taint);
  void clear(uint32_t slot, uint64_t lanes);
  // Copies `size` bytes of one lane, counting bytes from the start of slot 0.
  void copy_bytes(uint32_t to, uint32_t from, uint32_t size, uint32_t lane);
  // Clears the lane's copies of the `size` bytes at `address`.
  void clear_copies(uint32_t lane, uint64_t address, uint32_t size);

  // Its bits are the lanes that such bits have made active or inactive.
  Taint of_exec() const { return get_pair(scalar(isa::kExec), 0); }
  void clear_exec();
  // Whether those lanes have written the vector register depends on such bits, so all of its value does.
  void spread_exec(const Taint& exec, uint32_t slot);

 private:
  std::vector<uint64_t> lanes_;
  std::vector<std::unique_ptr<std::array<Taint, isa::kMaxLanes>>> words_;
  uint32_t used_ = 0;  // slots with any lane
};

}  // namespace coxa::check
