// Derives linear forms from the arithmetic that compilers use for indices and addresses.
#include "softgpu/compiler/linear.h"

#include <algorithm>
#include <bit>

namespace coxa::compiler {
namespace {

constexpr size_t kMostTerms = 6;

}  // namespace

const LinearForm& LinearForms::of(Id id) {
  id = g_.resolve(id);
  if (id >= forms_.size()) forms_.resize(g_.size());
  if (forms_[id].base == kNone) {
    std::optional<LinearForm> form = g_[id].varying ? derive(id) : LinearForm{id};
    forms_[id] = form && form->terms.size() <= kMostTerms ? *std::move(form) : atom(id);
  }
  return forms_[id];
}

bool LinearForms::is_affine(const LinearForm& form) const {
  return std::ranges::all_of(form.terms, [&](Term term) { return g_[term.atom].kind == Kind::lane_field; });
}

LinearForm LinearForms::atom(Id id) { return {g_.constant(g_[id].type, 0), {{id, g_.constant(g_[id].type, 1)}}}; }
Id LinearForms::lane_field(LaneField field, Type type) {
  return g_.make(Kind::lane_field, type, {}, field.immediate());
}

LinearForm LinearForms::sum(LinearForm a, const LinearForm& b) {
  a.base = g_.apply(Op::add, a.base, b.base);
  for (const Term term : b.terms) {
    const auto place = std::ranges::lower_bound(a.terms, term.atom, {}, &Term::atom);
    if (place != a.terms.end() && place->atom == term.atom) {
      place->scale = g_.apply(Op::add, place->scale, term.scale);
    } else {
      a.terms.insert(place, term);
    }
  }
  std::erase_if(a.terms, [&](Term term) { return g_.known(term.scale) == 0; });
  return a;
}

LinearForm LinearForms::scaled(const LinearForm& form, Id factor) {
  LinearForm result = {g_.apply(Op::mul, form.base, factor)};
  for (const Term term : form.terms)
    if (const Id scale = g_.apply(Op::mul, term.scale, factor); g_.known(scale) != 0)
      result.terms.push_back({term.atom, scale});
  return result;
}

LinearForm LinearForms::widened(const LinearForm& form, bool with_sign) {
  LinearForm result = {g_.extend(form.base, with_sign)};
  for (const Term term : form.terms) {
    const Id field = lane_field(LaneField::of(g_[term.atom].immediate), Type::u64);
    result = sum(std::move(result), scaled(atom(field), g_.extend(term.scale, true)));
  }
  return result;
}

std::optional<LinearForm> LinearForms::exactly_widened(const LinearForm& form) {
  if (!is_affine(form)) return std::nullopt;
  uint64_t most = g_[form.base].most;
  for (const Term term : form.terms) most += g_[term.scale].most * g_[term.atom].most;
  return most <= INT32_MAX ? std::optional(widened(form, false)) : std::nullopt;
}

LinearForm LinearForms::truncated(const LinearForm& form) {
  LinearForm result = {g_.apply(Op::low, form.base)};
  for (const Term term : form.terms) {
    const Node& whole = g_[term.atom];
    const Id low = whole.kind == Kind::lane_field ? lane_field(LaneField::of(whole.immediate), Type::u32)
                                                  : g_.apply(Op::low, term.atom);
    result = sum(std::move(result), scaled(g_[low].is(Op::low) ? atom(low) : of(low), g_.apply(Op::low, term.scale)));
  }
  return result;
}

// (form >> shift) & mask, if the form's parts have no bits in common, so that it can be taken of each.
std::optional<LinearForm> LinearForms::bit_field(const LinearForm& form, uint32_t shift, uint64_t mask) {
  if (!is_affine(form)) return std::nullopt;
  const Type type = bits_type(g_[form.base].type);
  uint64_t taken = g_[form.base].ones;
  LinearForm result = {g_.apply_constant(Op::bit_and, g_.apply_constant(Op::shift_right, form.base, shift), mask)};
  for (const Term term : form.terms) {
    const LaneField field = LaneField::of(g_[term.atom].immediate);
    const uint64_t scale = g_.known(term.scale).value_or(0);
    const uint64_t bits = scale * field.most() & all_ones(type);
    if (!std::has_single_bit(scale) || (taken & bits) != 0) return std::nullopt;
    taken |= bits;
    for (uint64_t kept = bits >> shift & mask; kept != 0;) {
      const uint32_t place = std::countr_zero(kept);
      const LaneField run = {field.first + place + shift - std::countr_zero(scale),
                             static_cast<uint32_t>(std::countr_one(kept >> place))};
      result = sum(std::move(result), scaled(atom(lane_field(run, type)), g_.constant(type, uint64_t{1} << place)));
      kept &= ~(uint64_t{run.most()} << place);
    }
  }
  return result;
}

std::optional<LinearForm> LinearForms::derive_primitive(Id id) {
  const Node& node = g_[id];
  const Id a = g_.arg(id, 0);
  const Id b = g_.arg(id, node.args.size() - 1);
  const std::optional<uint64_t> bits = g_.known(b);
  const auto negated = [&](Id value) { return scaled(of(value), g_.constant(node.type, -1)); };
  switch (node.op) {
    case Op::add:
      return sum(of(a), of(b));
    case Op::sub:
      return sum(of(a), negated(b));
    case Op::mul:
      return g_[b].varying ? std::nullopt : std::optional(scaled(of(a), b));
    case Op::shift_left:
      if (g_[b].varying) return std::nullopt;
      return scaled(of(a), g_.apply(Op::shift_left, g_.constant(node.type, 1), b));
    case Op::shift_right:
      if (!bits || is_signed(node.on)) return std::nullopt;
      return bit_field(of(a), *bits % bit_width(node.type), all_ones(node.type));
    case Op::bit_and:
      return bits ? bit_field(of(a), 0, *bits) : std::nullopt;
    case Op::bit_xor:
      if (bits == all_ones(node.type)) return sum(of(b), negated(a));
      [[fallthrough]];
    case Op::bit_or:
      return (g_[a].ones & g_[b].ones) == 0 ? std::optional(sum(of(a), of(b))) : std::nullopt;
    case Op::low:
      return truncated(of(a));
    case Op::pack:
      if (g_[b].varying) return std::nullopt;
      return sum(of(g_.extend(a, false)), {g_.apply(Op::pack, g_.constant(Type::u32, 0), b)});
    default:
      return std::nullopt;
  }
}

std::optional<LinearForm> LinearForms::derive(Id id) {
  const Node& node = g_[id];
  if (node.kind == Kind::extend) return exactly_widened(of(node.args[0]));
  const bool is_integer = node.kind == Kind::primitive && !is_float(node.on) && !is_float(node.type);
  return is_integer && node.type != Type::b1 ? derive_primitive(id) : std::nullopt;
}

Id LinearForms::value(const LinearForm& form) {
  Id total = g_.constant(g_[form.base].type, 0);
  for (const Term term : form.terms) total = g_.apply(Op::add, total, g_.apply(Op::mul, term.atom, term.scale));
  return g_.apply(Op::add, total, form.base);
}

}  // namespace coxa::compiler
