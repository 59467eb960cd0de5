// A kernel's arguments do not change while it runs, so an engine may hand them over in any way that suits it.
#include "base/bits.h"
#include "softgpu/compiler/passes.h"

namespace coxa::compiler {
namespace {

using isa::Access;

bool is_initial(const Graph& g, Id id, uint32_t number) {
  return g[id].kind == Kind::read_register && g[id].home == 0 && g[id].immediate == number;
}

// Where among the arguments a load begins, if it lies wholly within them.
std::optional<uint32_t> offset_in_arguments(const Graph& g, Id load, const KernelShape& kernel) {
  const Access& access = g.accesses[g[load].immediate];
  if (access.writes() || access.coherent || access.space != isa::Space::global) return std::nullopt;
  Id address = g.arg(load, kAddress);
  uint64_t offset = 0;
  if (g[address].is(Op::bit_and) && g.known(g.arg(address, 1)) == ~uint64_t{3}) address = g.arg(address, 0);
  for (; g[address].is(Op::add) && g.known(g.arg(address, 1)); address = g.arg(address, 0))
    offset += g[g.arg(address, 1)].immediate;
  const bool from_pointer = g[address].is(Op::pack) && is_initial(g, g.arg(address, 0), kernel.argument_register) &&
                            is_initial(g, g.arg(address, 1), kernel.argument_register + 1);
  const bool is_aligned = offset % std::min<uint32_t>(access.bytes, 4) == 0;
  if (!from_pointer || !is_aligned || !fits(offset, access.bytes, kernel.argument_bytes)) return std::nullopt;
  return offset;
}

}  // namespace

void bind_arguments(Graph& g, const KernelShape& kernel) {
  const auto word_at = [&](uint32_t offset) {
    const auto known = kernel.known_arguments.find(offset);
    return known != kernel.known_arguments.end() ? g.constant(Type::u32, known->second)
                                                 : g.make(Kind::argument, Type::u32, {}, offset);
  };
  std::unordered_map<Id, uint32_t> offsets;
  for (const Id id : g.live_nodes()) {
    if (g[id].kind != Kind::access) continue;
    if (const auto offset = offset_in_arguments(g, id, kernel)) offsets.emplace(id, *offset);
  }
  g.rewrite_until_stable([&](Id id) {
    const auto load = g[id].kind == Kind::word ? offsets.find(g.arg(id, 0)) : offsets.end();
    if (load == offsets.end()) return id;
    const uint32_t offset = load->second + 4 * g[id].immediate;
    if (is_wide(g[id].type)) return g.apply(Op::pack, word_at(offset), word_at(offset + 4));
    const uint32_t bits = 8 * std::min<uint32_t>(g.accesses[g[load->first].immediate].bytes, 4);
    const Id shifted = g.apply_constant(Op::shift_right, word_at(align_down(offset, 4)), offset % 4 * 8);
    return g.apply_constant(Op::bit_and, shifted, (uint64_t{1} << bits) - 1);
  });
  for (const auto& [load, offset] : offsets) g.exchange_effect(load, kNone);
}

}  // namespace coxa::compiler
