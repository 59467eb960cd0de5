// From a kernel's AMD machine code to PTX.
#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "base/kernel_descriptor.h"
#include "base/result.h"
#include "base/targets.h"
#include "softgpu/isa/memory.h"
#include "softgpu/nvidia/ptx/lane_map.h"

namespace coxa::ptx {

// The least compute capability, as ten times its major number plus its minor, whose threads make progress by
// themselves.
constexpr uint32_t kOldestCard = 70;

// What the launches of one translation have in common.
struct Shape {
  std::array<uint32_t, 3> workgroup = {1, 1, 1};
  uint32_t private_bytes = 0;
  uint32_t resident_blocks = 1;  // that must fit on one multiprocessor together
  bool uneven = false;           // the last workgroups may be smaller, and blocks count along x and then y alone
  bool aligned_pointers = true;  // Translation::pointers are multiples of kPointerAlignment
  bool usual_sizes = true;       // Translation::known_arguments hold

  uint32_t items() const { return workgroup[0] * workgroup[1] * workgroup[2]; }
  auto operator<=>(const Shape&) const = default;
};

constexpr uint32_t kPointerAlignment = 16;

struct Source {
  Target target;
  const isa::Memory& memory;
  uint64_t descriptor;  // its address
  std::string name;     // for the PTX function
  uint32_t card;        // its compute capability
};

struct Translation {
  std::string text;                    // of the kernel, without what module_of() adds
  std::vector<std::string> functions;  // of the library, which it calls
  std::vector<uint64_t> addresses;     // what the array constants_name() must hold
  std::vector<uint32_t> pointers;      // where the arguments lie around which Launch::spans are wanted
  uint32_t argument_bytes = 0;         // that go into the Launch
  uint32_t threads = 0;                // in a block
  uint32_t function_registers = 24;    // the most for the functions that it calls: it is given as many as any has
  std::map<uint32_t, uint32_t> known_arguments;  // words, by their offsets
  bool may_wait = false;                         // for other workgroups, which must then be resident
  LaneMap lanes;
  isa::Location entry;
};

inline std::string constants_name(const std::string& kernel) { return kernel + "_addresses"; }

// A failure says what in the kernel is the cause.
Result<Translation> translate(const Source& source, const Shape& shape);

std::string module_of(const std::vector<const Translation*>& kernels, uint32_t card);

}  // namespace coxa::ptx
