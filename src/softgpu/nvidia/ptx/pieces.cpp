#include "softgpu/nvidia/ptx/pieces.h"

#include <algorithm>

namespace coxa::ptx {
namespace {

using compiler::kVectors;

std::string place_of(Emitter& e, uint32_t number, uint32_t part) {
  e.needs.registers = std::max(e.needs.registers, number + 1);
  return format("[{}+{}]", kRegisters, register_bytes(number, e.lanes) + 4 * part);
}

Operand load(Emitter& e, uint32_t number, uint32_t part = 0) {
  Operand value = e.out.fresh(Type::u32);
  e.out.line("ld.local.b32 {}, {}", value, place_of(e, number, part));
  return value;
}

struct Search {
  Emitter& e;
  Operand pc, offset, mode;
  std::string again, lost;

  // The pieces are in the order of their addresses.
  void among(std::span<const Piece> pieces) {
    const auto offset_of = [&](const Piece& piece) { return number(piece.start.pc - e.source.descriptor, Type::u64); };
    const auto upper = std::ranges::lower_bound(pieces, pieces[pieces.size() / 2].start.pc, {},
                                                [](const Piece& piece) { return piece.start.pc; });
    if (upper != pieces.begin()) {
      const std::string later = e.out.label();
      e.out.line("@{} bra.uni {}", e.out.compute(Type::b1, "setp.ge.s64", {offset, offset_of(*upper)}), later);
      e.out.aside(false, [&] { among({pieces.begin(), upper}); });
      e.out.place(later);
      return among({upper, pieces.end()});
    }
    for (const Piece& piece : pieces) {
      const std::string other = e.out.label();
      const Operand is_there = e.out.compute(Type::b1, "setp.eq.b64", {offset, offset_of(piece)});
      e.out.line("@!{} bra.uni {}",
                 e.out.both(is_there, e.out.compute(Type::b1, "setp.eq.b32", {mode, number(piece.start.mode.bits)})),
                 other);
      e.out.verbatim(
          format("\t{{ .param .b64 f; .param .b64 r; .param .b64 next; st.param.b64 [f], {}; st.param.b64 [r], {};"
                 " call.uni (next), {}, (f, r); ld.param.b64 {}, [next]; }}\n",
                 kFrame, kRegisters, piece.name, pc));
      e.out.line("bra.uni {}", again);
      e.out.place(other);
    }
    e.out.line("bra.uni {}", lost);
  }
};

}  // namespace

uint32_t register_bytes(uint32_t end, LaneMap lanes) {
  return 4 * (end <= kVectors ? end : kVectors + (end - kVectors) * lanes.parts());
}

Operand read_register(Emitter& e, Id id, uint32_t part) { return load(e, e.g[id].immediate, part); }

void write_register(Emitter& e, Id id) {
  const uint32_t number = e.g[id].immediate;
  for (uint32_t part = 0; number != compiler::kPc && part < (number < kVectors ? 1 : e.lanes.parts()); ++part)
    e.out.line("st.local.b32 {}, {}", place_of(e, number, part), e.argument(id, 0, part, Type::u32));
}

std::array<Operand, 3> run_pieces(Emitter& e, const Operand& first_pc) {
  Search search = {.e = e, .pc = e.out.fresh(Type::u64), .again = e.out.label(), .lost = e.out.label()};
  e.frame();
  e.out.line("mov.b64 {}, {}", search.pc, first_pc);
  e.out.place(search.again);
  e.out.aside(false, [&] {
    search.offset = e.out.compute(Type::u64, "sub.u64", {search.pc, e.address(e.source.descriptor)});
    search.mode = load(e, isa::kMode);
    if (!e.pieces.empty()) search.among(e.pieces);
  });
  e.out.place(search.lost);
  return {search.pc, load(e, isa::kExec), load(e, isa::kExec + 1)};
}

}  // namespace coxa::ptx
