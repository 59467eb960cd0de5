#include "softgpu/nvidia/ptx/translate.h"

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "base/bits.h"
#include "softgpu/compiler/passes.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/nvidia/ptx/body.h"
#include "softgpu/nvidia/ptx/functions.h"
#include "softgpu/nvidia/ptx/library.h"
#include "softgpu/nvidia/ptx/threads.h"

namespace coxa::ptx {
namespace {

using compiler::Graph;

compiler::KernelShape kernel_shape(const KernelDescriptor& kernel, const Shape& shape, uint32_t argument_bytes) {
  compiler::KernelShape made = {.lds_bytes = kernel.lds_bytes};
  const uint32_t wanted = (1u << 10 * (std::min(kernel.resources2 >> 11 & 3, 2u) + 1)) - 1;
  const auto [width, height, depth] = shape.workgroup;
  for (uint32_t item = 0; !shape.uneven && item < shape.items(); ++item)
    made.item_ids.push_back((item % width | item / width % height << 10 | item / width / height << 20) & wanted);
  if (const auto first = argument_register(kernel)) {
    made.argument_register = *first;
    made.argument_bytes = argument_bytes;
  }
  return made;
}

// The driver's time to compile grows faster than a kernel, and each test of an address adds blocks. Code that was not
// optimised has very many accesses, and shows itself by how much of it spills scalars to lanes.
bool should_be_compact(const compiler::Unit& unit, uint32_t parts) {
  constexpr size_t kMostAccesses = 3000, kFewAccesses = 100, kInstructionsPerSpill = 32;
  size_t accesses = 0, spills = 0;
  for (const compiler::UnitBlock& block : unit.blocks) {
    accesses += block.code.accesses.size() * parts;
    spills += std::ranges::count(block.code.nodes, Op::write_lane, &isa::Node::op);
  }
  return accesses > kMostAccesses || (accesses > kFewAccesses && spills * kInstructionsPerSpill > unit.instructions);
}

// Assertions and printf are long, and wait for the host in any case. The first lie where no way leads to the kernel's
// end. The second do not show so plainly, but reach memory through no pointer of the program's.
std::function<bool(Id)> find_slow_accesses(const Emitter& e) {
  const Graph& g = e.g;
  std::vector<bool> can_end(g.blocks.size());
  for (std::vector<BlockId> pending; BlockId last : std::views::iota(size_t{0}, g.blocks.size())) {
    if (g.blocks[last].outcome == compiler::Outcome::ended) pending = {last};
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (!can_end[block])
        pending.insert(pending.end(), g.blocks[block].predecessors.begin(), g.blocks[block].predecessors.end());
      can_end[block] = true;
    }
  }
  bool prints = false;
  for (BlockId block = 0; block < g.blocks.size(); ++block)
    prints |= can_end[block] &&
              std::ranges::count(g.blocks[block].effects, Kind::interrupt, [&](Id id) { return g[id].kind; }) != 0;
  return [&e, can_end, prints](Id id) {
    constexpr uint32_t kHiddenBytes = 256;
    const std::optional<uint32_t> span = e.addresses.of.at(id).span;
    const bool is_programs = span && e.addresses.pointers[*span] + kHiddenBytes < e.kernel.argument_bytes;
    return !can_end[e.g[id].home] || (prints && !is_programs && is_wide(e.g[e.g.arg(id, compiler::kAddress)].type));
  };
}

std::string write_function(Emitter& e, const Translation& made) {
  const std::string body = write_body(e);
  const uint32_t scratch_bytes = e.uses_scratch ? e.shape.private_bytes * e.lanes.parts() : 0;
  return format(
      "{}.visible .entry {}(.param .align 16 .b8 launch[{}])\n.maxntid {}, 1, 1\n.minnctapersm {}\n{{\n\t.local .align "
      "16 .b8 frame[{}];\n{}{}"
      "\t.reg .pred {}, {}, {};\n\t.reg .b32 {}, {};\n{}}}\n",
      e.variables(), e.source.name, offsetof(Launch, arguments) + made.argument_bytes, made.threads,
      e.shape.resident_blocks, sizeof(Frame),
      scratch_bytes != 0 ? format("\t.local .align 16 .b8 scratch[{}];\n", scratch_bytes) : "", e.out.declarations(),
      kTrue, kFalse, kWroteHost, kThread, kThreadBit, body);
}

}  // namespace

Result<Translation> translate(const Source& source, const Shape& shape) {
  KernelDescriptor kernel;
  if (source.memory.read_some(source.descriptor, std::as_writable_bytes(std::span(&kernel, 1))) != sizeof kernel)
    return fail(EFAULT, "its descriptor cannot be read");
  Translation made = {.entry = isa::entry_of(source.target, kernel, source.descriptor)};
  const uint32_t preloaded_bytes = 4 * ((kernel.preload >> 7) + isa::preloaded_words(kernel));
  made.argument_bytes =
      std::min<uint32_t>(align_up(std::max(kernel.argument_bytes, preloaded_bytes), 16), Launch::kMostArgumentBytes);

  compiler::Unit unit = compiler::discover_program(source.target, source.memory, made.entry, [&] {
    return functions_pointed_to(source.target, source.memory, made.entry);
  });
  if (unit.problem) return fail(ENOTSUP, "{}", unit.problem);
  unit.kernel = kernel_shape(kernel, shape, made.argument_bytes);

  try {
    Graph wave = compiler::make_graph(unit);
    bind_entry(wave, source.target, kernel, shape);
    lower_buffers(wave, source.target);
    std::optional<Graph> alone = !shape.uneven && shape.items() % wave.lanes == 0 && shape.resident_blocks == 1
                                     ? separate_lanes(wave)
                                     : std::nullopt;
    Graph& graph = alone ? *alone : wave;
    const bool has_tensors = std::ranges::any_of(
        graph.products, [&](const auto& product) { return suits_tensor_map(product, source.card); });
    made.lanes = {alone         ? LaneMap::Kind::threads
                  : has_tensors ? LaneMap::Kind::tensor
                                : LaneMap::Kind::warp,
                  graph.lanes};
    made.threads = divide_up(shape.items(), graph.lanes) * made.lanes.threads();

    Emitter e(graph, source, kernel, shape, made.lanes, split_addresses(graph, shape.aligned_pointers));
    e.is_compact = should_be_compact(unit, made.lanes.parts()) ? [](Id) { return true; } : find_slow_accesses(e);
    made.text = write_function(e, made);
    made.functions.assign(e.functions.begin(), e.functions.end());
    made.addresses = graph.parameters;
    made.pointers = e.addresses.pointers;
  } catch (const Refusal& refusal) {
    return fail(ENOTSUP, "{}", refusal.cause);
  } catch (const std::logic_error& error) {
    return fail(ENOTSUP, "the translator failed: {}", error.what());
  }
  return made;
}

std::string module_of(const std::vector<const Translation*>& kernels, uint32_t card) {
  std::vector<std::string> functions;
  std::string bodies;
  for (const Translation* kernel : kernels) {
    functions.insert(functions.end(), kernel->functions.begin(), kernel->functions.end());
    bodies += "\n" + kernel->text;
  }
  // The oldest targets that have what is used: a driver compiles them for any later card.
  const uint32_t target = card >= 90 ? 90 : card >= 80 ? 80 : card >= 75 ? 75 : kOldestCard;
  return format(".version 7.8\n.target sm_{}\n.address_size 64\n\n.extern .shared .align 16 .b8 lds[];\n{}{}", target,
                library::text_of(functions), bodies);
}

}  // namespace coxa::ptx
