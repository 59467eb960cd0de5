// An access whose addresses have a pattern is checked once a wave, and then made in line. Every other access becomes a
// call of a helper.
#include <bit>

#include "softgpu/cpu/lds.h"
#include "softgpu/jit/helpers.h"
#include "softgpu/jit/patterns.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

using isa::Access;
using isa::Space;

constexpr uint32_t kGreatestScale = 1 << 20;

Spaces written_spaces(const Access& access) {
  return access.writes() || access.coherent ? spaces_of(access) : kNoSpace;
}

class Lowering {
 public:
  Lowering(Plan& plan, const Unit& unit) : plan_(plan), g_(plan.graph), sites_(plan.resources.sites), forms_(g_) {
    lds_bytes_ =
        unit.kernel ? u64(unit.kernel->lds_bytes) : g_.make(Kind::setting, Type::u64, {}, offsetof(Context, lds_bytes));
  }

  void run() {
    for (const Access& access : g_.accesses)
      sites_.push_back({.access = on_spare_registers(access),
                        .slot = static_cast<uint32_t>(sites_.size() % cpu::RegionCache::kSlots)});
    // Forms name nodes, so none is replaced until all are chosen.
    Patterns patterns(g_, forms_);
    std::vector<std::pair<Id, Id>> replacements;
    for (const Id id : g_.live_nodes()) {
      g_.current = g_[id].home;
      if (g_[id].type > Type::b1) forms_.of(id);
      if (g_[id].kind == Kind::access) replacements.emplace_back(id, lower_access(g_[id], patterns));
    }
    for (const auto& [id, by] : replacements) g_.replace(id, by);
    g_.rewrite_until_stable();
  }

 private:
  Id u64(uint64_t value) { return g_.constant(Type::u64, value); }
  Id both(Id a, Id b) { return g_.apply(Op::bit_and, a, b); }
  Id row(Id value) { return g_.items({value}, Layout::dense(bit_width(g_[value].type) / 8)); }

  // Loads may stray into the zeros around LDS, which is what they would get there.
  Id stays_in_lds(const Site& site, const Pattern& pattern, Id across) {
    const uint32_t margin = site.access.writes() ? 0 : cpu::Lds::kMargin;
    const Id room = g_.apply_constant(Op::add, lds_bytes_, 2 * margin);
    const Id last_offset = g_.apply_constant(Op::sub, room, site.piece_extent());
    const Id first = g_.apply_constant(Op::add, pattern.base, margin);
    return both(g_.apply(Op::less_equal, u64(site.piece_extent()), room),
                both(g_.apply(Op::less_equal, first, last_offset),
                     g_.apply(Op::less_equal, g_.apply(Op::add, first, across), last_offset)));
  }

  // Pairs of words that are whole values stay so.
  std::vector<Id> parts_of(const Node& items) {
    std::vector<Id> wholes;
    for (size_t word = 0; items.args.size() == 4 && word < 4; word += 2)
      wholes.push_back(g_.apply(Op::pack, items.args[word], items.args[word + 1]));
    const bool are_whole = !wholes.empty() && std::ranges::none_of(wholes, [&](Id id) { return g_[id].is(Op::pack); });
    return are_whole ? wholes : items.args;
  }

  Id lower_regular(const Node& node, Site& site, const Pattern& pattern) {
    const Access& access = site.access;
    const auto stride = static_cast<uint8_t>(pattern.stride);
    site.layout = {.bytes = access.bytes,
                   .stride = stride,
                   .piece = static_cast<uint8_t>(pattern.piece),
                   .part = stride < access.bytes ? stride : uint8_t{0}};
    const Id exec = node.args[kAccessExec];
    const Id across = g_.apply_constant(Op::mul, pattern.piece_stride, g_.lanes / pattern.piece - 1);
    const Id no_overflow = g_.apply_constant(Op::less, g_.apply_constant(Op::add, pattern.piece_stride, kFarthestPiece),
                                             2 * kFarthestPiece);
    Id direct = access.space == Space::shared ? stays_in_lds(site, pattern, across) : both(pattern.exact, no_overflow);
    if (access.writes() && !takes_mask(site, plan_.has_avx512()))
      direct = both(direct, g_.apply_constant(Op::equal, exec, -1));

    Node regular = {.kind = access.writes() ? Kind::store : Kind::load,
                    .varying = node.varying,
                    .layout = site.layout,
                    .immediate = node.immediate,
                    .args = {u64(regular_helper(site)), exec, pattern.base, pattern.piece_stride, pattern.exact,
                             pattern.true_address, direct, g_.apply(Op::add, pattern.base, across)}};
    if (access.writes()) std::ranges::copy(parts_of(g_[node.args[kData]]), std::back_inserter(regular.args));
    return g_.make(std::move(regular));
  }

  // At one offset, the lanes' private words make rows.
  Id lower_private_rows(const Node& node, Site& site, Id offset) {
    const Access& access = site.access;
    site.layout = Layout::registers(access.registers());
    const Id base = g_.extend(offset, false);
    const Id size = g_.make(Kind::setting, Type::u64, {}, offsetof(Context, private_bytes));
    const Id direct = both(g_.apply_constant(Op::equal, g_.apply_constant(Op::bit_and, offset, 3), 0),
                           g_.apply(Op::less_equal, g_.apply_constant(Op::add, base, access.bytes), size));
    Node rows = {.kind = access.writes() ? Kind::store : Kind::load,
                 .varying = node.varying,
                 .layout = site.layout,
                 .immediate = node.immediate,
                 .args = {u64(helper_offset(access_private_rows)), node.args[kAccessExec], base, u64(0),
                          g_.constant(Type::b1, -1), u64(0), direct, base}};
    if (!access.writes()) return g_.make(std::move(rows));
    for (const Id part : g_[node.args[kData]].args) {
      if (is_wide(g_[part].type)) rows.args.push_back(g_.apply(Op::low, part));
      rows.args.push_back(is_wide(g_[part].type) ? g_.apply(Op::high, part) : part);
    }
    return g_.make(std::move(rows));
  }

  // The host's gathers and scatters take an index of 32 bits with a small scale, or else a whole address.
  Id lower_spread(const Node& node, Site& site, const LinearForm& address) {
    const Access& access = site.access;
    site.layout = Layout::dense(access.bytes);
    const Term term = address.terms[0];
    const uint64_t scale = g_.known(term.scale).value_or(0);
    const bool is_indexed =
        address.terms.size() == 1 && g_[term.atom].kind == Kind::extend && std::has_single_bit(scale) && scale <= 8;
    site.scale = is_indexed ? scale : 1;
    const Id index = is_indexed ? g_.arg(term.atom, 0) : node.args[kAddress];
    site.index = is_indexed ? g_[term.atom].on : is_wide(g_[index].type) ? Type::i64 : Type::u32;
    Node spread = {.kind = access.writes() ? Kind::spread_store : Kind::spread_load,
                   .type = access.writes()     ? Type::none
                           : access.bytes == 8 ? Type::u64
                                               : Type::u32,
                   .varying = node.varying,
                   .immediate = node.immediate,
                   .args = {u64(irregular_helper(access, site.index)), node.args[kAccessExec],
                            is_indexed ? address.base : u64(0), index}};
    if (access.writes()) spread.args.push_back(g_[node.args[kData]].args[0]);
    return g_.make(std::move(spread));
  }

  Id call_helper(const Node& node, Site& site, uint64_t helper, const std::vector<Id>& addressing) {
    const uint32_t words = site.access.registers();
    site.layout = Layout::dense(4 * words);
    Node call = {.kind = Kind::effect, .varying = node.varying, .immediate = written_spaces(site.access)};
    if (node.varying) {
      call.type = words == 1 ? Type::u32 : words == 2 ? Type::u64 : Type::none;
      call.layout = site.layout;
    }
    call.args = {u64(helper), resource<Site>(g_, Context::kSites, node.immediate),
                 resource<Window>(g_, Context::kWindows, node.immediate), node.args[kAccessExec]};
    call.args.insert(call.args.end(), addressing.begin(), addressing.end());
    call.args.insert(call.args.end(), node.args.begin() + kData, node.args.end());
    return g_.make(std::move(call));
  }

  Id lower_irregular(const Node& node, Site& site, const LinearForm& address) {
    const Type type = g_[address.base].type;
    Id index = forms_.value({g_.constant(type, 0), address.terms});
    const bool has_narrow_index =
        address.terms.size() == 1 && (!is_wide(type) || g_[address.terms[0].atom].kind == Kind::extend);
    if (has_narrow_index && g_.known(address.terms[0].scale).value_or(UINT64_MAX) <= kGreatestScale) {
      index = address.terms[0].atom;
      site.scale = *g_.known(address.terms[0].scale);
    }
    if (site.access.space == Space::scratch && site.access.kind != Access::Kind::atomic)
      return call_helper(node, site, private_helper(site.access), {address.base, row(index)});
    Type index_type = is_wide(type) ? Type::i64 : Type::i32;
    if (g_[index].kind == Kind::extend || address.terms.empty()) {
      index_type = g_[index].on == Type::u32 ? Type::u32 : Type::i32;
      index = is_wide(type) ? g_.apply(Op::low, index) : index;
    }
    return call_helper(node, site, irregular_helper(site.access, index_type), {address.base, row(index)});
  }

  // Whether vector code can pick the lanes' items out of memory, or put them there.
  static bool suits(const Access& access, const Pattern& pattern) {
    if (pattern.stride % std::min<uint32_t>(access.bytes, 4) != 0 || pattern.stride > kGreatestStride) return false;
    if (access.writes()) return pattern.stride >= access.bytes;
    // With a stride of zero the lanes share one item, but a flat address may be private, where each lane has its own.
    return access.space != Space::flat || pattern.stride != 0;
  }

  Id lower_access(const Node& node, Patterns& patterns) {
    Site& site = sites_[node.immediate];
    const Access& access = site.access;
    if (access.space == Space::buffer)
      return call_helper(node, site, helper_offset(access_buffer), {row(node.args[kAddress])});
    const LinearForm& address = forms_.of(node.args[kAddress]);
    const bool is_plain =
        access.kind != Access::Kind::atomic && (access.kind != Access::Kind::load || !access.coherent);
    if (access.space == Space::scratch) {
      const bool is_rows = access.kind != Access::Kind::atomic && access.bytes >= 4 && address.terms.empty();
      return is_rows ? lower_private_rows(node, site, address.base) : lower_irregular(node, site, address);
    }
    const std::optional<Pattern> pattern =
        is_plain ? patterns.find(address, node.args[kAccessExec], access.bytes) : std::nullopt;
    if (pattern && suits(access, *pattern)) return lower_regular(node, site, *pattern);
    const bool spreads = is_plain && plan_.has_avx512() && (access.bytes == 4 || access.bytes == 8) &&
                         !address.terms.empty() && !g_.blocks[node.home].is_rare;
    return spreads ? lower_spread(node, site, address) : lower_irregular(node, site, address);
  }

  const Plan& plan_;
  Graph& g_;
  std::vector<Site>& sites_;
  LinearForms forms_;
  Id lds_bytes_;
};

}  // namespace

void lower(Plan& plan, const Unit& unit) { Lowering(plan, unit).run(); }

}  // namespace coxa::jit
