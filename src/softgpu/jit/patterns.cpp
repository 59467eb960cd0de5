// An index that no analysis sees through, such as a quotient, mostly stays the same or rises by one from lane to lane.
// That is guessed, and tested for each wave, once for all the accesses that use it.
#include "softgpu/jit/patterns.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace coxa::jit {
namespace {

constexpr uint32_t kLeastPieceBits = 3;
constexpr uint64_t kGreatestGuessedStride = 16;

}  // namespace

Patterns::Patterns(Graph& graph, LinearForms& forms) : g_(graph), forms_(forms), loaded_(graph.size()) {
  find_loaded();
}

void Patterns::find_loaded() {
  const std::vector<Id> order = g_.live_nodes();
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Id id : order) {
      const Node& node = g_[id];
      if (loaded_[id] || !node.varying) continue;
      // What a masked write leaves in the other lanes is often no part of the index.
      const bool is_merge = node.is(Op::select) && g_[node.args[0]].kind == Kind::lane_bit;
      loaded_[id] = is_merge ? loaded_[node.args[1]]
                             : (node.is_pinned() && node.kind != Kind::phi && node.kind != Kind::fetch) ||
                                   std::ranges::any_of(node.args, [&](Id arg) { return loaded_[arg]; });
      changed |= loaded_[id];
    }
  }
}

LinearForm Patterns::index_of(Term term) {
  return forms_.of(g_[term.atom].kind == Kind::extend ? g_.arg(term.atom, 0) : term.atom);
}

// Whether a 32-bit index has stayed within its range in every lane, given both its forms.
Id Patterns::stays_in_range(const LinearForm& narrow, const LinearForm& wide, bool with_sign) {
  Id holds = g_.constant(Type::b1, -1);
  const Id zero = g_.constant(Type::u64, 0);
  for (const Op extreme : {Op::min, Op::max}) {
    Id excursion = zero;
    for (const Term term : wide.terms)
      excursion = g_.apply(Op::add, excursion,
                           g_.apply_signed(extreme, g_.apply_constant(Op::mul, term.scale, g_[term.atom].most), zero));
    const int free_bits = std::min(std::countr_zero(g_[narrow.base].ones), 31);
    if (g_.known(excursion).value_or(UINT64_MAX) >> free_bits == 0) continue;
    const Id biased = g_.apply_constant(Op::add, g_.apply(Op::add, wide.base, excursion), with_sign ? 1u << 31 : 0);
    holds = g_.apply(Op::bit_and, holds, g_.apply_constant(Op::less_equal, biased, UINT32_MAX));
  }
  return holds;
}

// The affine form that `index` has if it rises by `step`. Restates `index` in terms of what is tested.
LinearForm Patterns::guess(Affine& affine, LinearForm& index, Id exec, uint64_t step) {
  const Type type = bits_type(g_[index.base].type);
  const uint32_t lane_bits = std::countr_zero(g_.lanes);
  const Id lane = g_.make(Kind::lane_field, type, {}, LaneField{0, lane_bits}.immediate());
  const LinearForm ramp = forms_.scaled(forms_.of(lane), g_.constant(type, step));
  const LinearForm level = forms_.sum({g_.constant(type, 0), index.terms}, forms_.scaled(ramp, g_.constant(type, -1)));
  const Id levels = forms_.value(level);
  const Id first = g_.make(Kind::read_lane, type, {levels, g_.first_lane_of(exec)});
  const Id others = g_.make(Kind::ballot, g_.mask_type(), {g_.apply(Op::not_equal, levels, first)});
  affine.exact =
      g_.apply(Op::bit_and, affine.exact, g_.apply_constant(Op::equal, g_.apply(Op::bit_and, others, exec), 0));
  affine.first_guarded_bit = 0;
  const LinearForm guessed = forms_.sum({g_.apply(Op::add, index.base, first)}, ramp);
  index = forms_.sum({index.base, {{levels, g_.constant(type, 1)}}}, ramp);
  return guessed;
}

std::optional<Patterns::Affine> Patterns::as_affine(const LinearForm& address, Id exec, uint32_t bytes) {
  Affine affine = {.form = {address.base}, .exact = g_.constant(Type::b1, -1), .truth = {address.base}};
  // Addresses in LDS wrap at 32 bits, so any form that agrees in those will do.
  if (!is_wide(g_[address.base].type)) {
    affine.form = forms_.is_affine(address) ? forms_.widened(address, true) : LinearForm();
    return affine.form.base != kNone ? std::optional(affine) : std::nullopt;
  }

  // Unless some index is known to rise, the one with the least scale is guessed to, and the others to stay the same.
  const auto is_known = [&](Term term) { return forms_.is_affine(index_of(term)); };
  const auto scale_of = [&](Term term) { return g_.known(term.scale).value_or(UINT64_MAX); };
  const bool rises = std::ranges::any_of(address.terms, is_known);
  const auto riser = rises ? address.terms.end() : std::ranges::min_element(address.terms, {}, scale_of);
  for (auto term = address.terms.begin(); term != address.terms.end(); ++term) {
    const Node& atom = g_[term->atom];
    LinearForm index = index_of(*term), part = index;
    if (!is_known(*term)) {
      uint64_t unit = UINT64_MAX;  // by which the index can change
      for (const Term inner : index.terms) {
        if (inner.atom < loaded_.size() && loaded_[inner.atom]) return std::nullopt;
        unit = std::min(unit, uint64_t{1} << std::min(std::countr_zero(g_[inner.scale].ones), 31));
      }
      if (index.terms.size() == 1) unit = std::min(g_.known(index.terms[0].scale).value_or(unit), uint64_t{1} << 31);
      const uint64_t scale = scale_of(*term);
      if (term == riser && (scale > kGreatestGuessedStride || unit * scale > kGreatestGuessedStride))
        return std::nullopt;
      part = guess(affine, index, exec, term != riser ? 0 : unit * scale < std::min(bytes, 4u) ? bytes / scale : unit);
    }
    Id truth = forms_.value(index);
    if (atom.kind == Kind::extend) {
      const LinearForm narrow = std::exchange(part, forms_.widened(part, is_signed(atom.on)));
      affine.exact = g_.apply(Op::bit_and, affine.exact, stays_in_range(narrow, part, is_signed(atom.on)));
      for (const Term inner : part.terms)
        affine.first_guarded_bit = std::min(affine.first_guarded_bit, LaneField::of(g_[inner.atom].immediate).first);
      truth = g_.extend(truth, is_signed(atom.on));
    }
    affine.form = forms_.sum(std::move(affine.form), forms_.scaled(part, term->scale));
    affine.truth.terms.push_back({truth, term->scale});
  }
  return affine;
}

std::optional<Pattern> Patterns::find(const LinearForm& address, Id exec, uint32_t bytes) {
  const std::optional<Affine> affine = as_affine(address, exec, bytes);
  if (!affine) return std::nullopt;
  const uint32_t lane_bits = std::countr_zero(g_.lanes);
  std::array<uint64_t, 7> steps{};  // the constant part of what each bit of the lane's number adds
  uint32_t piece_bits = lane_bits;
  const Id zero = g_.constant(Type::u64, 0);
  Id variable_step = zero;
  for (const Term term : affine->form.terms) {
    const LaneField field = LaneField::of(g_[term.atom].immediate);
    if (const auto scale = g_.known(term.scale)) {
      for (uint32_t bit = 0; bit < field.width; ++bit) steps[field.first + bit] += *scale << bit;
    } else if (!g_.known(variable_step) || field.first + field.width != lane_bits) {
      return std::nullopt;
    } else {
      variable_step = term.scale;
      piece_bits = field.first;
    }
  }
  for (uint32_t bit = 1; bit < lane_bits; ++bit) {
    if (steps[bit] == 2 * steps[bit - 1] || bit == piece_bits) continue;
    if (piece_bits != lane_bits) return std::nullopt;
    piece_bits = bit;
  }
  // Lanes with a stride of zero share a place in the buffer, so they must agree even if the form is not exact.
  const bool always_exact = g_.known(affine->exact).value_or(0) != 0;
  if (piece_bits < kLeastPieceBits || (steps[0] == 0 && !always_exact && affine->first_guarded_bit < piece_bits))
    return std::nullopt;
  return Pattern{
      .base = affine->form.base,
      .stride = steps[0],
      .piece = 1u << piece_bits,
      .piece_stride = g_.apply_constant(Op::add, variable_step, piece_bits < lane_bits ? steps[piece_bits] : 0),
      .exact = affine->exact,
      .true_address = always_exact ? zero : forms_.value(affine->truth)};
}

}  // namespace coxa::jit
