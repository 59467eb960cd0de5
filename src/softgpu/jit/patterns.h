// Finds the accesses whose addresses follow from the lane's number: always, or in nearly every wave.
#pragma once

#include <optional>
#include <vector>

#include "softgpu/compiler/linear.h"
#include "softgpu/jit/abi.h"

namespace coxa::jit {

// While `exact` holds, active lane l reaches base + l / piece * piece_stride + l % piece * stride.
struct Pattern {
  Id base;
  uint64_t stride;
  uint32_t piece;
  Id piece_stride;
  Id exact;
  Id true_address;
};

class Patterns {
 public:
  Patterns(Graph& graph, LinearForms& forms);

  std::optional<Pattern> find(const LinearForm& address, Id exec, uint32_t bytes);

 private:
  // A 64-bit affine form that gives an access's addresses as long as `exact` holds.
  struct Affine {
    LinearForm form;
    Id exact;
    LinearForm truth;
    uint32_t first_guarded_bit = UINT32_MAX;  // the lowest bit of the lane's number that `exact` concerns
  };

  // What a term of an address multiplies: an index of 32 bits that is extended, or else its atom.
  LinearForm index_of(Term term);
  std::optional<Affine> as_affine(const LinearForm& address, Id exec, uint32_t bytes);
  LinearForm guess(Affine& affine, LinearForm& index, Id exec, uint64_t step);
  Id stays_in_range(const LinearForm& narrow, const LinearForm& wide, bool with_sign);
  void find_loaded();

  Graph& g_;
  LinearForms& forms_;
  std::vector<bool> loaded_;  // by node: whether it follows from what each lane has loaded
};

}  // namespace coxa::jit
