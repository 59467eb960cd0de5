#include "softgpu/nvidia/ptx/translate.h"

#include <algorithm>
#include <cerrno>
#include <ranges>

#include "base/bits.h"
#include "softgpu/compiler/passes.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/nvidia/ptx/body.h"
#include "softgpu/nvidia/ptx/counters.h"
#include "softgpu/nvidia/ptx/functions.h"
#include "softgpu/nvidia/ptx/library.h"
#include "softgpu/nvidia/ptx/pieces.h"
#include "softgpu/nvidia/ptx/threads.h"
#include "softgpu/nvidia/ptx/uniform.h"

namespace coxa::ptx {
namespace {

using compiler::Graph;

constexpr uint32_t kHiddenBytes = 256;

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

// The words that hold a workgroup's size, if the arguments end with the hidden ones of code object version 5.
std::map<uint32_t, uint32_t> hidden_sizes(const KernelDescriptor& kernel, const Shape& shape) {
  constexpr uint32_t kSizesOffset = 12;
  if (kernel.argument_bytes < kHiddenBytes || kernel.argument_bytes > Launch::kMostArgumentBytes) return {};
  const uint32_t first = kernel.argument_bytes - kHiddenBytes + kSizesOffset;
  return {{first, shape.workgroup[0] | shape.workgroup[1] << 16}, {first + 4, shape.workgroup[2]}};
}

// Such code has very many accesses, and shows itself by how often it spills scalars to lanes.
bool is_unoptimised(const compiler::Unit& unit) {
  constexpr size_t kInstructionsPerSpill = 32, kInstructionsPerAccess = 16;
  size_t accesses = 0, spills = 0;
  for (const compiler::UnitBlock& block : unit.blocks) {
    accesses += std::ranges::count_if(block.code.accesses, [](const isa::Access& access) {
      return access.space != isa::Space::global && access.space != isa::Space::shared;
    });
    spills += std::ranges::count(block.code.nodes, Op::write_lane, &isa::Node::op);
  }
  return spills * kInstructionsPerSpill > unit.instructions && accesses * kInstructionsPerAccess > unit.instructions;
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
    const std::optional<uint32_t> span = e.addresses.of.at(id).span;
    const bool is_programs = span && e.addresses.pointers[*span] + kHiddenBytes < e.kernel.argument_bytes;
    return !can_end[e.g[id].home] || (prints && !is_programs && is_wide(e.g[e.g.arg(id, compiler::kAddress)].type));
  };
}

std::string locals_of(const Emitter& e) {
  return format("{}\t.reg .pred {}, {}, {};\n\t.reg .b32 {}, {}, {};\n\t.reg .b64 {}, {}, {}, {};\n",
                e.out.declarations(), kTrue, kFalse, kWroteHost, kThread, kThreadBit, kLds, kFrame, kScratch,
                kRegisters, kLaunch);
}

class Translator {
 public:
  Translator(const Source& source, const KernelDescriptor& kernel, const Shape& shape)
      : source_(source), kernel_(kernel), shape_(shape) {
    made_.entry = isa::entry_of(source.target, kernel, source.descriptor);
    const uint32_t preloaded_bytes = 4 * ((kernel.preload >> 7) + isa::preloaded_words(kernel));
    made_.argument_bytes =
        std::min<uint32_t>(align_up(std::max(kernel.argument_bytes, preloaded_bytes), 16), Launch::kMostArgumentBytes);
  }

  // The driver's time to compile a function grows much faster than its length. Cutting one up costs speed.
  Translation run() && {
    constexpr uint32_t kMostWhole = 8000, kPiece = 1500, kMostWholeUnoptimised = 300, kUnoptimisedPiece = 300;
    compiler::Unit unit = compiler::discover_program(source_.target, source_.memory, made_.entry, [&] {
      return functions_pointed_to(source_.target, source_.memory, made_.entry);
    });
    if (unit.problem) throw Refusal{unit.problem};
    made_.lanes.lanes = made_.entry.mode.lanes();
    for (const compiler::UnitBlock& block : unit.blocks)
      for (const isa::MatrixProduct& product : block.code.products)
        if (suits_tensor_map(product, source_.card)) made_.lanes.kind = LaneMap::Kind::tensor;

    made_.may_wait = std::ranges::any_of(unit.blocks, [](const compiler::UnitBlock& block) {
      const auto polls = [](const isa::Access& access) {
        return access.kind == isa::Access::Kind::load ? access.coherent
                                                      : access.returns && access.atomic <= isa::Atomic::compare_swap;
      };
      return block.code.exit.kind == isa::Exit::Kind::sleep || block.code.exit.kind == isa::Exit::Kind::wait ||
             std::ranges::any_of(block.code.accesses, polls);
    });
    is_unoptimised_ = is_unoptimised(unit);
    asks_host_ = std::ranges::any_of(unit.blocks, [](const compiler::UnitBlock& block) {
      return std::ranges::count(block.code.nodes, Op::interrupt, &isa::Node::op) != 0;
    });
    // A product that is written out term by term counts as that many instructions.
    for (compiler::UnitBlock& block : unit.blocks) {
      for (const isa::MatrixProduct& product : block.code.products) {
        const uint32_t terms = suits_tensor_cores(product, source_.card)
                                   ? 0
                                   : product.size * product.size * product.blocks * product.depth / kWarp;
        block.code.instructions += terms;
        unit.instructions += terms;
      }
    }
    if (unit.instructions > (is_unoptimised_ ? kMostWholeUnoptimised : kMostWhole)) {
      for (const compiler::Unit& piece : cut_into_pieces(unit, is_unoptimised_ ? kUnoptimisedPiece : kPiece))
        write_piece(piece);
      unit = {.blocks = {{.code = {.start = made_.entry, .exit = {.next = made_.entry}}}},
              .is_whole = true,
              .is_piece = true};
    }
    unit.kernel = kernel_shape(kernel_, shape_, made_.argument_bytes);
    if (shape_.usual_sizes && !shape_.uneven && !unit.is_piece)
      made_.known_arguments = unit.kernel->known_arguments = hidden_sizes(kernel_, shape_);
    write_kernel(unit);
    made_.text.insert(0, needs_.variables(source_.name));
    made_.functions.assign(needs_.functions.begin(), needs_.functions.end());
    made_.addresses = needs_.addresses;
    return std::move(made_);
  }

 private:
  void write_piece(const compiler::Unit& piece) {
    if (piece.problem) throw Refusal{piece.problem};
    Graph graph = compiler::make_graph(piece);
    lower_buffers(graph, source_.target);
    Emitter e(graph, source_, kernel_, shape_, made_.lanes, needs_);
    e.is_piece = true;
    e.is_compact = [&](Id) { return is_unoptimised_ || asks_host_; };
    const std::string body = write_body(e);
    pieces_.push_back({piece.blocks[0].code.start, format("{}_piece{}", source_.name, pieces_.size())});
    made_.text += format(
        ".func (.param .b64 next) {0}(.param .b64 its_frame, .param .b64 its_registers)\n{{\n{1}\tld.param.b64 {2}, "
        "[its_frame];\n\tld.param.b64 {3}, [its_registers];\n"
        "\tld.local.b64 {4}, [{2}+{5}];\n\tld.local.b64 {6}, [{2}+{7}];\n\tcvta.to.local.u64 {6}, {6};\n{8}}}\n",
        pieces_.back().name, locals_of(e), kFrame, kRegisters, kLaunch, offsetof(Frame, launch), kScratch,
        offsetof(Frame, scratch), body);
  }

  void write_kernel(const compiler::Unit& unit) {
    Graph wave = compiler::make_graph(unit);
    bind_entry(wave, source_.target, kernel_, shape_);
    find_whole_waves(wave);
    bound_counters(wave);
    lower_buffers(wave, source_.target);
    const bool has_whole_waves = !shape_.uneven && shape_.items() % wave.lanes == 0;
    std::optional<Graph> alone = has_whole_waves && shape_.resident_blocks == 1 ? separate_lanes(wave) : std::nullopt;
    if (alone) made_.lanes.kind = LaneMap::Kind::threads;
    made_.threads = divide_up(shape_.items(), wave.lanes) * made_.lanes.threads();

    Emitter e(alone ? *alone : wave, source_, kernel_, shape_, made_.lanes, needs_);
    e.is_compact = is_unoptimised_ ? [](Id) { return true; } : find_slow_accesses(e);
    e.is_cut = unit.is_piece;
    e.pieces = std::move(pieces_);
    std::ranges::stable_sort(e.pieces, {}, [](const Piece& piece) { return piece.start.pc; });
    const std::string body = write_body(e);
    made_.pointers = e.addresses.pointers;
    constexpr uint32_t kRegisterFile = 64 * kKiB, kEnoughRegisters = 128;
    if (e.is_cut)
      made_.function_registers = std::clamp<uint32_t>(
          align_down(kRegisterFile / align_up(made_.threads * shape_.resident_blocks, 4 * kWarp), 8),
          made_.function_registers, kEnoughRegisters);

    std::string arrays;
    const auto declare = [&](const Operand& pointer, uint32_t bytes) {
      if (bytes != 0)
        arrays += format("\t.local .align 16 .b8 {0}[{1}];\n\tmov.u64 {2}, {0};\n", pointer.substr(1), bytes, pointer);
    };
    declare(kFrame, sizeof(Frame));
    declare(kScratch, needs_.scratch ? shape_.private_bytes * made_.lanes.parts() : 0);
    declare(kRegisters, register_bytes(needs_.registers, made_.lanes));
    made_.text += format(
        ".visible .entry {}(.param .align 16 .b8 launch[{}])\n.maxntid {}, 1, 1\n.minnctapersm {}\n{{\n{}{}{}}}\n",
        source_.name, offsetof(Launch, arguments) + made_.argument_bytes, made_.threads, shape_.resident_blocks,
        locals_of(e), arrays, body);
  }

  const Source& source_;
  const KernelDescriptor& kernel_;
  const Shape& shape_;
  Translation made_;
  Needs needs_;
  std::vector<Piece> pieces_;
  bool is_unoptimised_ = false, asks_host_ = false;
};

}  // namespace

Result<Translation> translate(const Source& source, const Shape& shape) {
  KernelDescriptor kernel;
  if (source.memory.read_some(source.descriptor, std::as_writable_bytes(std::span(&kernel, 1))) != sizeof kernel)
    return fail(EFAULT, "its descriptor cannot be read");
  try {
    return Translator(source, kernel, shape).run();
  } catch (const Refusal& refusal) {
    return fail(ENOTSUP, "{}", refusal.cause);
  } catch (const std::logic_error& error) {
    return fail(ENOTSUP, "the translator failed: {}", error.what());
  }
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
