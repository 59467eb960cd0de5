// The AMDHSA calling convention for kernels, from a Launch and the card's numbers for blocks and threads.
#include <bit>

#include "base/bits.h"
#include "softgpu/isa/dispatch.h"
#include "softgpu/isa/family.h"
#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {
namespace {

struct Initial {
  enum class From : uint8_t { constant, launch, argument, workgroup, last_two_workgroups, wave, wave_info, unit, exec };

  From from = From::constant;
  uint32_t value = 0;  // the constant, an offset, an axis, or a half of EXEC
};
using From = Initial::From;
using Initials = std::array<Initial, compiler::kScc + 1>;

bool bit(uint32_t word, int at) { return word >> at & 1; }

Initials initial_scalars(Target target, const KernelDescriptor& kernel, const Shape& shape) {
  constexpr uint32_t kUserRegisters = 16;
  Initials initials;
  uint32_t next = 0;
  const auto give = [&](int property, From from, uint32_t low, std::optional<uint32_t> high) {
    if (bit(kernel.properties, property)) initials[next++] = {from, low};
    if (bit(kernel.properties, property) && high) initials[next++] = {from, *high};
  };
  const auto give_member = [&](int property, uint32_t offset) { give(property, From::launch, offset, offset + 4); };
  // Private memory's buffer starts at 0, is swizzled, has no bound, and adds the lane's number to the index.
  give(0, From::constant, 0, 1u << 31);
  give(0, From::constant, UINT32_MAX, 1u << 23);
  give_member(1, offsetof(Launch, packet_address));
  give_member(2, offsetof(Launch, queue_address));
  give_member(3, offsetof(Launch, argument_address));
  give_member(4, offsetof(Launch, id));
  give(5, From::constant, 0, 0);
  give(6, From::constant, shape.private_bytes, std::nullopt);
  for (uint32_t word = 0; word < isa::preloaded_words(kernel) && next < kUserRegisters; ++word)
    initials[next++] = {From::argument, 4 * ((kernel.preload >> 7) + word)};

  if (isa::family_of(target).architected_ids) {
    initials[isa::kTrapTemporaries + 7] = {From::last_two_workgroups};
    initials[isa::kTrapTemporaries + 8] = {From::wave};
    initials[isa::kTrapTemporaries + 9] = {From::workgroup, 0};
  } else {
    next = kernel.resources2 >> 1 & 31;
    for (uint32_t axis = 0; axis < 3; ++axis)
      if (bit(kernel.resources2, 7 + axis)) initials[next++] = {From::workgroup, axis};
    if (bit(kernel.resources2, 10)) initials[next] = {From::wave_info};
  }
  initials[isa::kExec] = {From::exec, 0};
  if (isa::wave_size(target, kernel) > kWarp) initials[isa::kExec + 1] = {From::exec, 1};
  initials[isa::kMode] = {From::constant, isa::entry_of(target, kernel, 0).mode.bits};
  initials[isa::kComputeUnit] = {From::unit};
  return initials;
}

class Geometry {
 public:
  explicit Geometry(Emitter& e) : e_(e) {}

  Operand apply(std::string_view instruction, const std::vector<Operand>& operands) {
    return e_.out.compute(Type::u32, instruction, operands);
  }
  Operand special(std::string_view name) { return apply("mov.u32", {format("%{}", name)}); }
  Operand wave() { return apply("shr.u32", {special("tid.x"), number(std::countr_zero(e_.lanes.threads()))}); }
  Operand first_item() { return apply("mul.lo.u32", {wave(), number(e_.lanes.lanes)}); }

  Operand workgroup(uint32_t axis) {
    if (!e_.shape.uneven) return special(format("ctaid.{}", "xyz"[axis]));
    const auto wide = [&](std::string_view instruction, const std::vector<Operand>& operands) {
      return e_.out.compute(Type::u64, instruction, operands);
    };
    const auto count = [&](uint32_t along) {
      return e_.out.pack(e_.launch(offsetof(Launch, workgroups) + 4 * along), number(0));
    };
    Operand index =
        wide("mad.wide.u32", {special("ctaid.y"), special("nctaid.x"), e_.out.pack(special("ctaid.x"), number(0))});
    for (uint32_t along = 0; along < axis; ++along) index = wide("div.u64", {index, count(along)});
    return e_.out.half(axis == 2 ? index : wide("rem.u64", {index, count(axis)}), false);
  }

  Operand size(uint32_t axis) {
    Operand whole = number(e_.shape.workgroup[axis]);
    if (!e_.shape.uneven) return whole;
    const Operand before = apply("mul.lo.u32", {workgroup(axis), whole});
    return apply("min.u32", {apply("sub.u32", {e_.launch(offsetof(Launch, grid) + 4 * axis), before}), whole});
  }

  Operand items() { return apply("mul.lo.u32", {apply("mul.lo.u32", {size(0), size(1)}), size(2)}); }

  Operand id_of(const Operand& item) {
    const uint32_t axes = std::min(e_.kernel.resources2 >> 11 & 3, 2u) + 1;
    if (e_.shape.items() == e_.shape.workgroup[0]) return item;
    const auto divided = [&](const Operand& a, uint32_t axis) {
      const uint32_t by = e_.shape.workgroup[axis];
      const bool shifts = !e_.shape.uneven && std::has_single_bit(by);
      const Operand quotient =
          shifts ? apply("shr.u32", {a, number(std::countr_zero(by))}) : apply("div.u32", {a, size(axis)});
      return std::pair(quotient, apply("sub.u32", {a, apply("mul.lo.u32", {quotient, size(axis)})}));
    };
    const auto [row, x] = divided(item, 0);
    const auto [z, y] = divided(row, 1);
    const Operand flat = axes > 1 ? apply("mad.lo.u32", {y, number(1 << 10), x}) : x;
    return axes > 2 ? apply("mad.lo.u32", {z, number(1 << 20), flat}) : flat;
  }

  // A shift by more than its operand's width gives zero.
  Operand exec(uint32_t half) {
    const Operand left = apply("sub.u32", {items(), first_item()});
    const Operand absent = e_.out.compute(Type::u64, "shl.b64", {number(-1, Type::u64), left});
    return apply("not.b32", {e_.out.half(absent, half)});
  }

  Operand wave_info() {
    const Operand waves =
        apply("div.u32", {apply("add.u32", {items(), number(e_.lanes.lanes - 1)}), number(e_.lanes.lanes)});
    const Operand is_first = e_.out.compute(Type::b1, "setp.eq.u32", {wave(), "0"});
    const Operand place = e_.out.select(Type::u32, is_first, number(1u << 31), apply("shl.b32", {wave(), "20"}));
    return apply("or.b32", {place, waves});
  }

 private:
  Emitter& e_;
};

}  // namespace

std::optional<uint32_t> argument_register(const KernelDescriptor& kernel) {
  if (!bit(kernel.properties, 3)) return std::nullopt;
  return 4 * bit(kernel.properties, 0) + 2 * bit(kernel.properties, 1) + 2 * bit(kernel.properties, 2);
}

void bind_entry(compiler::Graph& g, Target target, const KernelDescriptor& kernel, const Shape& shape) {
  const Initials initials = initial_scalars(target, kernel, shape);
  g.current = g.now = 0;
  for (const Id id : std::vector(g.blocks[0].effects)) {
    if (g[id].kind != Kind::read_register || g[id].immediate >= initials.size()) continue;
    const auto [from, value] = initials[g[id].immediate];
    if (from != From::constant && from != From::argument) continue;
    g.exchange_effect(id, kNone);
    g.replace(id, g.make(from == From::constant ? Kind::constant : Kind::argument, Type::u32, {}, value));
  }
  g.rewrite_until_stable();
}

void write_prologue(Emitter& e) {
  Geometry geometry(e);
  e.out.line("mov.pred {}, 1", kTrue);
  e.out.line("mov.pred {}, 0", kFalse);
  e.out.line("mov.pred {}, {:d}", kWroteHost, e.is_piece);
  e.out.line("and.b32 {}, {}, {}", kThread, geometry.special("tid.x"), e.lanes.threads() - 1);
  e.out.line("mov.u32 {}, %lanemask_eq", kThreadBit);
  e.out.line("mov.u32 {}, lds", kLds);
  if (!e.shape.uneven || e.is_piece) return;
  const Operand is_spare =
      e.out.compute(Type::b1, "setp.ge.u32", {geometry.workgroup(2), e.launch(offsetof(Launch, workgroups) + 8)});
  const Operand is_empty = e.out.compute(Type::b1, "setp.ge.u32", {geometry.first_item(), geometry.items()});
  e.out.line("@{} exit", e.out.either(is_spare, is_empty));
}

Operand write_entry_register(Emitter& e, Id id, uint32_t part) {
  Geometry geometry(e);
  const Node& node = e.g[id];
  if (node.immediate >= compiler::kVectors)
    return geometry.id_of(node.varying ? geometry.apply("add.u32", {geometry.first_item(), e.lane_number(part)})
                                       : geometry.first_item());
  const auto [from, value] = initial_scalars(e.source.target, e.kernel, e.shape)[node.immediate];
  switch (from) {
    case From::workgroup:
      return geometry.workgroup(value);
    case From::last_two_workgroups:
      return geometry.apply("bfi.b32", {geometry.workgroup(2), geometry.workgroup(1), "16", "16"});
    case From::wave:
      return geometry.apply("shl.b32", {geometry.wave(), "25"});
    case From::wave_info:
      return geometry.wave_info();
    case From::unit:
      return geometry.apply("and.b32", {geometry.special("smid"), "15"});
    case From::exec:
      return geometry.exec(value);
    default:
      return e.launch(value);
  }
}

}  // namespace coxa::ptx
