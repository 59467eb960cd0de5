// Puts every access in the one form that is written as PTX, and finds out what can be known of its address.
#pragma once

#include <unordered_map>

#include "base/targets.h"
#include "softgpu/compiler/graph.h"

namespace coxa::ptx {

// An access is at its node's kAddress, which is its base, plus an offset.
struct Address {
  int64_t offset = 0;
  uint64_t most = 0;             // a bound on the sum
  uint32_t low_zeros = 0;        // of the base
  std::optional<uint32_t> span;  // the pointer from which it seems to come, by its index
};

struct Addresses {
  std::unordered_map<compiler::Id, Address> of;
  std::vector<uint32_t> pointers;  // by their offsets among the arguments
};

// Afterwards no access is to a buffer, and kAccessExec may be a condition in place of a mask.
void lower_buffers(compiler::Graph& graph, Target target);

Addresses split_addresses(compiler::Graph& graph, bool aligned_pointers);

}  // namespace coxa::ptx
