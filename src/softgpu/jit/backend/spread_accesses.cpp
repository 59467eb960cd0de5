// A spread access uses AVX-512's gathers and scatters if every active lane lies in its window, and otherwise its
// helper.
#include <bit>
#include <utility>

#include "softgpu/jit/backend/steps.h"

namespace coxa::jit {

// Gives the host's addresses, and returns whether they can be used.
Value Steps::find_spread(const Node& access, const Slices& indices, Slices& addresses) {
  const Site& site = site_of(access);
  const auto field = [&](size_t offset) { return b_.load(b_.integer(64), window_field(access, offset)); };
  const auto splat = [&](Value value) { return b_.splat(value, plan_.vector_lanes); };
  Value host = values_.lds(), least = b_.u64(0), count = nullptr;  // the last two are of the indices that may be used
  if (!is_global(access)) {
    const Value bytes = b_.resize(b_.load(b_.integer(32), values_.context_field(offsetof(Context, lds_bytes))), 64);
    count = b_.intrinsic("llvm.usub.sat", {bytes, b_.u64(site.access.bytes - 1)});
  } else {
    const Value base = uniform(access.args[kBase]);
    host = b_.cast(LLVMIntToPtr, b_.binary(LLVMAdd, base, field(offsetof(Window, host_offset))), b_.pointer());
    least = b_.binary(LLVMSub, field(offsetof(Window, begin)), base);
    count = field(offsetof(Window, whole_wave_limit));
    if (!is_wide(site.index)) {
      const auto index_from = [&](Value offset) {
        const Value index =
            b_.binary(LLVMAShr, b_.binary(LLVMAdd, offset, site.scale - 1), std::countr_zero(site.scale));
        const Value above = b_.intrinsic("llvm.smax", {index, b_.u64(is_signed(site.index) ? INT32_MIN : 0)});
        return b_.intrinsic("llvm.smin", {above, b_.u64(INT32_MAX)});
      };
      const Value end = index_from(b_.binary(LLVMAdd, least, count));
      least = index_from(least);
      count = b_.binary(LLVMSub, b_.intrinsic("llvm.smax", {end, least}), least);
    }
    set_in_group(offsetof(cpu::Group, access), site_address(access));
  }
  const uint32_t bits = bit_width(site.index);
  Slices outside;
  for (Value index : indices) {
    outside.push_back(b_.compare(LLVMIntUGE, b_.binary(LLVMSub, index, splat(b_.resize(least, bits))),
                                 splat(b_.resize(count, bits))));
    addresses.push_back(LLVMBuildGEP2(b_, b_.integer(8 * site.scale), host, &index, 1, ""));
  }
  const Value mask = b_.cast(LLVMBitCast, b_.concatenate(std::move(outside)), b_.integer(g_.lanes));
  return b_.is_zero(b_.binary(LLVMAnd, mask, uniform(access.args[kRegularExec])));
}

void Steps::emit_spread(Id id) {
  const Node& access = g_[id];
  const bool stores = access.kind == Kind::spread_store;
  const Slices indices = loop().slices(access.args[kIndex]);
  const Slices items = stores ? loop().slices(access.args[kSpreadItem]) : Slices();
  const Value exec = uniform(access.args[kRegularExec]);
  note_wave();

  // LLVM finds the base and the scale of a gather only in its own block.
  const Label direct = b_.make_label(), miss = b_.make_label(), after = b_.make_label();
  Slices addresses;
  b_.branch_likely(find_spread(access, indices, addresses), direct, miss);
  b_.move_to(direct);
  Slices results;
  for (size_t number = 0; number < indices.size(); ++number) {
    LLVMInstructionRemoveFromParent(addresses[number]);
    LLVMInsertIntoBuilder(b_, addresses[number]);
    const Value mask = b_.extract(b_.cast(LLVMBitCast, exec, b_.integer(1, g_.lanes)), number * plan_.vector_lanes,
                                  plan_.vector_lanes);
    stores ? b_.scatter(items[number], addresses[number], mask)
           : results.push_back(b_.gather(b_.type_of(access.type, plan_.vector_lanes), addresses[number], mask));
  }
  b_.jump(after);

  b_.move_to(miss);
  const Value spare_indices = values_.spare_addresses(), spare_items = values_.spare_items();
  b_.store(b_.concatenate(indices), spare_indices);
  if (stores) b_.store(b_.concatenate(items), spare_items);
  call_helper(access, spare_items,
              {site_address(access), window_field(access, 0), b_.resize(exec, 64), uniform(access.args[kBase]),
               spare_indices, spare_items});
  Slices loaded;
  for (const Value like : results)
    loaded.push_back(
        b_.load(LLVMTypeOf(like), b_.at(spare_items, loaded.size() * plan_.vector_lanes * bit_width(access.type) / 8)));
  b_.jump(after);

  b_.move_to(after);
  for (size_t number = 0; number < results.size(); ++number)
    results[number] = b_.phi({{results[number], direct}, {loaded[number], miss}});
  if (!stores) define(id, std::move(results));
}

}  // namespace coxa::jit
