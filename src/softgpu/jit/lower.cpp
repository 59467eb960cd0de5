// An access whose addresses follow from the lane's number is checked once a wave, and a load is then read in place.
// Every other access becomes a call of a helper.
#include <bit>

#include "base/bits.h"
#include "softgpu/compiler/linear.h"
#include "softgpu/jit/helpers.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

using isa::Access;
using isa::Space;

constexpr uint32_t kLeastPieceBits = 3;
constexpr uint32_t kGreatestLoadStride = 64;
constexpr uint32_t kGreatestScale = 1 << 20;

// A 64-bit affine form that gives an access's addresses as long as `exact` holds.
struct Affine {
  LinearForm form;
  Id exact;
  uint32_t first_guarded_bit = UINT32_MAX;  // the lowest bit of the lane's number that `exact` concerns
};

struct Pattern {
  Affine affine;
  uint64_t stride;
  uint32_t piece;
  Id piece_stride;
};

Spaces written_spaces(const Access& access) {
  if (!access.writes() && !access.coherent) return kNoSpace;
  if (access.space == Space::flat) return static_cast<Spaces>(kGlobal | kShared);
  return access.space == Space::shared ? kShared : access.space == Space::scratch ? kNoSpace : kGlobal;
}

class Lowering {
 public:
  Lowering(Plan& plan, const Unit& unit) : g_(plan.graph), sites_(plan.resources.sites), forms_(g_) {
    lds_bytes_ = unit.kernel ? u64(unit.kernel->lds_bytes) : g_.make(Kind::lds_bytes, Type::u64, {});
  }

  void run() {
    for (const Access& access : g_.accesses)
      sites_.push_back({.access = on_spare_registers(access),
                        .slot = static_cast<uint32_t>(sites_.size() % cpu::RegionCache::kSlots)});
    g_.rewrite_until_stable([&](Id id) { return hide_identities(id); });
    // Forms name nodes, so none is replaced until all are chosen.
    std::vector<std::pair<Id, Id>> replacements;
    for (const Id id : g_.live_nodes()) {
      g_.current = g_[id].home;
      if (g_[id].type > Type::b1) forms_.of(id);
      if (g_[id].kind == Kind::access) replacements.emplace_back(id, lower_access(g_[id]));
    }
    for (const auto& [id, by] : replacements) g_.replace(id, by);
    g_.rewrite_until_stable();
  }

 private:
  Id u64(uint64_t value) { return g_.constant(Type::u64, value); }
  Id both(Id a, Id b) { return g_.apply(Op::bit_and, a, b); }
  Id row(Id value) { return g_.items({value}, Layout::dense(bit_width(g_[value].type) / 8)); }

  // LLVM would drop a product with one or a sum with zero, which is how code quiets a signalling NaN.
  Id hide_identities(Id id) {
    const Node& node = g_[id];
    const bool is_product = node.is(Op::mul) || node.is(Op::divide);
    if (!is_float(node.on) || !(is_product || node.is(Op::add) || node.is(Op::sub))) return id;
    const uint64_t one = is_wide(node.on) ? std::bit_cast<uint64_t>(1.0) : std::bit_cast<uint32_t>(1.0F);
    Node hidden = node;
    for (Id& arg : hidden.args) {
      const std::optional<uint64_t> bits = g_.known(arg);
      if (bits && (*bits & all_ones(node.on) >> 1) == (is_product ? one : 0)) arg = g_.parameter(*bits, node.on);
    }
    return g_.make(std::move(hidden));
  }

  // Whether a 32-bit index has stayed within its range in every lane, given its `wide` form.
  Id stays_in_range(const LinearForm& wide, bool with_sign) {
    Id holds = g_.constant(Type::b1, -1);
    for (const Op extreme : {Op::min, Op::max}) {
      Id excursion = u64(0);
      for (const Term term : wide.terms)
        excursion =
            g_.apply(Op::add, excursion,
                     g_.apply_signed(extreme, g_.apply_constant(Op::mul, term.scale, g_[term.atom].most), u64(0)));
      if (g_.known(excursion) == 0) continue;
      const Id biased = g_.apply_constant(Op::add, g_.apply(Op::add, wide.base, excursion), with_sign ? 1u << 31 : 0);
      holds = both(holds, g_.apply_constant(Op::less_equal, biased, UINT32_MAX));
    }
    return holds;
  }

  std::optional<Affine> as_affine(const LinearForm& form) {
    Affine affine = {.form = {form.base}, .exact = g_.constant(Type::b1, -1)};
    // Addresses in LDS wrap at 32 bits, so any form that agrees in those will do.
    if (!is_wide(g_[form.base].type))
      return forms_.is_affine(form) ? std::optional(Affine{forms_.widened(form, false), affine.exact}) : std::nullopt;
    for (const Term term : form.terms) {
      const Node& atom = g_[term.atom];
      if (atom.kind != Kind::lane_field && (atom.kind != Kind::extend || !forms_.is_affine(forms_.of(atom.args[0]))))
        return std::nullopt;
      const LinearForm part = atom.kind == Kind::extend ? forms_.widened(forms_.of(atom.args[0]), is_signed(atom.on))
                                                        : forms_.of(term.atom);
      affine.form = forms_.sum(std::move(affine.form), forms_.scaled(part, term.scale));
      if (atom.kind != Kind::extend) continue;
      affine.exact = both(affine.exact, stays_in_range(part, is_signed(atom.on)));
      for (const Term inner : part.terms)
        affine.first_guarded_bit = std::min(affine.first_guarded_bit, LaneField::of(g_[inner.atom].immediate).first);
    }
    return affine;
  }

  std::optional<Pattern> find_pattern(const LinearForm& address) {
    const std::optional<Affine> affine = as_affine(address);
    if (!affine) return std::nullopt;
    const uint32_t lane_bits = std::countr_zero(g_.lanes);
    std::array<uint64_t, 7> steps{};  // the constant part of what each bit of the lane's number adds
    uint32_t piece_bits = lane_bits;
    Id variable_step = u64(0);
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
    if (piece_bits < kLeastPieceBits || (steps[0] == 0 && affine->first_guarded_bit < piece_bits)) return std::nullopt;
    const Id piece_stride = g_.apply_constant(Op::add, variable_step, piece_bits < lane_bits ? steps[piece_bits] : 0);
    return Pattern{*affine, steps[0], 1u << piece_bits, piece_stride};
  }

  // The address of each lane, from uniform values alone.
  Id true_address(const LinearForm& address) {
    LinearForm form = address;
    for (Term& term : form.terms)
      if (const Node& atom = g_[term.atom]; atom.kind == Kind::extend)
        term.atom = g_.extend(forms_.value(forms_.of(atom.args[0])), is_signed(atom.on));
    return forms_.value(form);
  }

  // Appends kDirect, kLowest and kExtent.
  void add_load_range(Node& load, const Site& site, const Pattern& pattern) {
    const Id across = g_.apply_constant(Op::mul, pattern.piece_stride, g_.lanes / pattern.piece - 1);
    const Id below = g_.apply_signed(Op::min, across, u64(0));
    const Id span = g_.apply(Op::sub, g_.apply_signed(Op::max, across, u64(0)), below);
    const Id lowest = g_.apply(Op::add, pattern.affine.form.base, below);
    const Id extent = g_.apply_constant(Op::add, span, (pattern.piece - 1) * pattern.stride + site.access.bytes);
    Id direct = kNone;
    if (site.access.space == Space::shared) {
      direct = both(g_.apply(Op::less_equal, extent, lds_bytes_),
                    g_.apply(Op::less_equal, lowest, g_.apply(Op::sub, lds_bytes_, extent)));
    } else {
      // A host page that only inactive lanes point to may have gone, so a partial wave asks the helper.
      const Id no_overflow = g_.apply_constant(
          Op::less, g_.apply_constant(Op::add, pattern.piece_stride, kFarthestPiece), 2 * kFarthestPiece);
      direct = both(both(pattern.affine.exact, no_overflow), g_.apply_constant(Op::equal, load.args[kRegularExec], -1));
    }
    load.args.insert(load.args.end(), {direct, lowest, extent});
  }

  Id lower_regular(const Node& node, Site& site, const LinearForm& address, const Pattern& pattern) {
    const Access& access = site.access;
    site.layout = {.bytes = access.bytes,
                   .stride = static_cast<uint8_t>(pattern.stride),
                   .piece = static_cast<uint8_t>(pattern.piece),
                   .split = pattern.stride != 0 && pattern.stride < access.bytes};
    const bool always_exact = g_.known(pattern.affine.exact).value_or(0) != 0;
    Node regular = {
        .kind = access.writes() ? Kind::store : Kind::load, .varying = node.varying, .immediate = node.immediate};
    regular.args = {g_.parameter(regular_helper(access)),
                    g_.parameter(address_of(&site)),
                    node.args[kAccessExec],
                    pattern.affine.form.base,
                    pattern.piece_stride,
                    pattern.affine.exact,
                    always_exact ? u64(0) : true_address(address)};
    if (access.writes()) {
      regular.args.push_back(node.args[kData]);
    } else {
      regular.layout = site.layout;
      add_load_range(regular, site, pattern);
    }
    return g_.make(std::move(regular));
  }

  Id call_helper(const Node& node, Site& site, uint64_t helper, const std::vector<Id>& addressing) {
    const uint32_t words = site.access.registers();
    site.layout = Layout::dense(4 * words);
    Node call = {.kind = Kind::effect, .varying = node.varying, .immediate = written_spaces(site.access)};
    if (node.varying) {
      call.type = words == 1 ? Type::u32 : words == 2 ? Type::u64 : Type::none;
      call.layout = site.layout;
    }
    call.args = {g_.parameter(helper), g_.parameter(address_of(&site)), node.args[kAccessExec]};
    call.args.insert(call.args.end(), addressing.begin(), addressing.end());
    call.args.insert(call.args.end(), node.args.begin() + kData, node.args.end());
    return g_.make(std::move(call));
  }

  Id lower_irregular(const Node& node, Site& site, const LinearForm& address) {
    const Type type = g_[address.base].type;
    Id index = forms_.value({g_.constant(type, 0), address.terms});
    if (address.terms.size() == 1 && g_.known(address.terms[0].scale).value_or(UINT64_MAX) <= kGreatestScale) {
      index = address.terms[0].atom;
      site.scale = *g_.known(address.terms[0].scale);
    }
    if (site.access.space == Space::scratch && site.access.kind != Access::Kind::atomic)
      return call_helper(node, site, private_helper(site.access),
                         {address.base, address.terms.empty() ? u64(0) : row(index)});
    Type index_type = is_wide(type) ? Type::i64 : Type::i32;
    if (g_[index].kind == Kind::extend || address.terms.empty()) {
      index_type = g_[index].on == Type::u32 ? Type::u32 : Type::i32;
      index = is_wide(type) ? g_.apply(Op::low, index) : index;
    }
    return call_helper(node, site, irregular_helper(site.access, index_type), {address.base, row(index)});
  }

  // Whether vector code can pick the lanes' items out of what it loads.
  static bool suits(const Access& access, const Pattern& pattern) {
    const uint32_t element = std::min<uint32_t>(access.bytes, 4);
    if (access.writes()) return pattern.stride >= access.bytes && pattern.stride <= UINT8_MAX;
    // With a stride of zero the lanes share one item, but a flat address may be private, where each lane has its own.
    if (access.space == Space::flat && pattern.stride == 0) return false;
    return pattern.stride % element == 0 && pattern.stride <= kGreatestLoadStride;
  }

  Id lower_access(const Node& node) {
    Site& site = sites_[node.immediate];
    const Access& access = site.access;
    if (access.space == Space::buffer)
      return call_helper(node, site, helper_address(access_buffer), {row(node.args[kAddress])});
    const LinearForm& address = forms_.of(node.args[kAddress]);
    const bool is_plain =
        access.kind != Access::Kind::atomic && (access.kind != Access::Kind::load || !access.coherent);
    const std::optional<Pattern> pattern =
        is_plain && access.space != Space::scratch ? find_pattern(address) : std::nullopt;
    return pattern && suits(access, *pattern) ? lower_regular(node, site, address, *pattern)
                                              : lower_irregular(node, site, address);
  }

  Graph& g_;
  std::deque<Site>& sites_;
  LinearForms forms_;
  Id lds_bytes_;
};

}  // namespace

void lower(Plan& plan, const Unit& unit) { Lowering(plan, unit).run(); }

}  // namespace coxa::jit
