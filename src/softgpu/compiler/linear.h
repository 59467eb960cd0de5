// Integers as a uniform base plus multiples of varying atoms. The equality is exact, modulo the integer's width.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "softgpu/compiler/graph.h"

namespace coxa::compiler {

struct Term {
  Id atom;
  Id scale;  // uniform
  bool operator==(const Term&) const = default;
};

struct LinearForm {
  Id base = kNone;
  std::vector<Term> terms;  // by atom
};

class LinearForms {
 public:
  explicit LinearForms(Graph& graph) : g_(graph) {}

  // Recurses into what it has not yet seen, so ask for nodes after their arguments.
  const LinearForm& of(Id id);

  // Whether every atom is a field of the lane's number.
  bool is_affine(const LinearForm& form) const;

  LinearForm sum(LinearForm a, const LinearForm& b);
  LinearForm scaled(const LinearForm& form, Id factor);

  // The 64-bit form that an affine 32-bit one extends to, provided that no lane wraps around.
  LinearForm widened(const LinearForm& form, bool with_sign);

  Id value(const LinearForm& form);

 private:
  std::optional<LinearForm> derive(Id id);
  std::optional<LinearForm> derive_primitive(Id id);
  std::optional<LinearForm> exactly_widened(const LinearForm& form);
  std::optional<LinearForm> bit_field(const LinearForm& form, uint32_t shift, uint64_t mask);
  LinearForm truncated(const LinearForm& form);
  LinearForm atom(Id id);
  Id lane_field(LaneField field, Type type);

  Graph& g_;
  std::deque<LinearForm> forms_;
};

}  // namespace coxa::compiler
