// Masks, and values that pass between lanes.
#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {
namespace {

using Halves = std::array<Operand, 2>;  // by part

Operand is_set(Emitter& e, const Operand& word, const Operand& bits) {
  return e.out.compute(Type::b1, "setp.ne.b32", {e.out.compute(Type::u32, "and.b32", {word, bits}), "0"});
}

// Comparisons of this block are used as they are. Others would hold predicates too long, of which a thread has seven.
bool has_recent_ballot(const Emitter& e, Id mask, int depth) {
  if (e.g[mask].kind == Kind::ballot) return e.plan.block_of[e.g.arg(mask, 0)] == e.block;
  return depth > 0 && is_logic(e.g[mask]) &&
         (has_recent_ballot(e, e.g.arg(mask, 0), depth - 1) || has_recent_ballot(e, e.g.arg(mask, 1), depth - 1));
}

Operand bit_of(Emitter& e, Id mask, uint32_t part, int depth) {
  const Node& node = e.g[mask];
  if (node.type == Type::b1) return e.get(mask, part, Type::b1);
  if (const auto bits = e.g.known(mask))
    return e.if_thread([&](uint32_t thread) { return *bits >> e.lanes.lane(thread, part) & 1; });
  if (has_recent_ballot(e, mask, depth)) {
    if (node.kind == Kind::ballot) return e.argument(mask, 0, part, Type::b1);
    const Operand a = bit_of(e, e.g.arg(mask, 0), part, depth - 1), b = bit_of(e, e.g.arg(mask, 1), part, depth - 1);
    return node.op == Op::bit_and  ? e.out.both(a, b)
           : node.op == Op::bit_or ? e.out.either(a, b)
                                   : e.out.compute(Type::b1, "xor.pred", {a, b});
  }
  const Operand bits = e.get(mask, 0, e.g.mask_type());
  if (e.lanes.lanes == kWarp) return is_set(e, bits, kThreadBit);
  if (e.lanes.kind == LaneMap::Kind::warp) return is_set(e, e.out.half(bits, part), kThreadBit);
  return is_set(e, e.out.half(e.out.compute(Type::u64, "shr.u64", {bits, e.lane_number(part)}), false), "1");
}

Halves all_parts(Emitter& e, Id id, Type type = Type::u32) {
  return {e.get(id, 0, type), e.get(id, e.lanes.parts() - 1, type)};
}

Operand ballot(Emitter& e, Id condition) {
  Halves words = all_parts(e, condition, Type::b1);
  if (e.lanes.kind == LaneMap::Kind::tensor) {
    const Operand pair =
        e.out.compute(Type::u32, "or.b32",
                      {e.out.select(Type::u32, words[0], "1", "0"), e.out.select(Type::u32, words[1], "2", "0")});
    for (const uint32_t half : {0, 1}) {
      const Operand owner = e.by_thread([&](uint32_t thread) { return e.lanes.thread_of(thread + kWarp * half); });
      const Operand bit = e.by_thread([&](uint32_t thread) { return 1 + e.lanes.part_of(thread + kWarp * half); });
      words[half] = is_set(e, e.shuffle(Type::u32, pair, owner), bit);
    }
  }
  for (Operand& word : words) word = e.out.compute(Type::u32, "vote.sync.ballot.b32", {word, "-1"});
  return e.lanes.parts() == 1 ? words[0] : e.out.pack(words[0], words[1]);
}

// From the lane that `lane` names at run time.
Operand from_lane(Emitter& e, const Halves& values, const Operand& lane, bool is_uniform) {
  if (e.lanes.parts() == 1) return e.shuffle(Type::u32, values[0], lane);
  Operand thread = lane;
  if (e.lanes.kind == LaneMap::Kind::tensor) {
    thread = "0";
    for (const uint32_t bit : {0, 2, 3, 4, 5}) {
      const Operand set = e.out.compute(Type::u32, "bfe.u32", {lane, number(bit), "1"});
      thread = e.out.compute(Type::u32, "mad.lo.u32", {set, number(e.lanes.thread_of(1 << bit)), thread});
    }
  }
  const Operand is_second = is_set(e, lane, number(1 << e.lanes.part_bit()));
  if (is_uniform) return e.shuffle(Type::u32, e.out.select(Type::u32, is_second, values[1], values[0]), thread);
  const Operand first = e.shuffle(Type::u32, values[0], thread);
  return e.out.select(Type::u32, is_second, e.shuffle(Type::u32, values[1], thread), first);
}

Operand gather(Emitter& e, Id id, uint32_t part, const std::function<const uint64_t*(Id)>& lane_table) {
  const Halves values = all_parts(e, e.g.arg(id, 0));
  const Id lane = e.g.arg(id, 1);
  const uint64_t* table = lane_table(lane);
  if (!table) return from_lane(e, values, e.get(lane, part, Type::u32), !e.g[lane].varying);
  const auto source = [&](uint32_t thread) -> uint32_t { return table[e.lanes.lane(thread, part)] % e.lanes.lanes; };
  return e.fetch(Type::u32, [&](uint32_t thread) {
    return Emitter::Wanted{e.lanes.thread_of(source(thread)), values[e.lanes.part_of(source(thread))]};
  });
}

// Every lane hears each in turn, and keeps the last that names it.
Operand scatter(Emitter& e, Id id, uint32_t part) {
  const Halves values = all_parts(e, e.g.arg(id, 0));
  Halves targets = all_parts(e, e.g.arg(id, 1));
  for (uint32_t from = 0; from < e.lanes.parts(); ++from)
    targets[from] = e.out.select(Type::u32, lane_bit(e, e.g.arg(id, 2), from), targets[from], number(-1));
  const Operand own = e.lane_number(part), lane = e.out.fresh(Type::u32);
  Operand result = e.out.fresh(Type::u32);
  const std::string again = e.out.label();
  e.out.line("mov.b32 {}, 0", result);
  e.out.line("mov.b32 {}, 0", lane);
  e.out.place(again);
  e.out.aside(false, [&] {
    const Operand is_named = e.out.compute(Type::b1, "setp.eq.b32", {from_lane(e, targets, lane, true), own});
    e.out.line("selp.b32 {0}, {1}, {0}, {2}", result, from_lane(e, values, lane, true), is_named);
    const Operand goes_on = e.out.compute(Type::b1, "setp.lt.u32", {lane, number(e.lanes.lanes - 1)});
    e.out.line("add.u32 {0}, {0}, 1", lane);
    e.out.line("@{} bra.uni {}", goes_on, again);
  });
  return result;
}

}  // namespace

Operand lane_bit(Emitter& e, Id mask, uint32_t part) {
  constexpr int kDepth = 3;
  return bit_of(e, mask, part, kDepth);
}

Operand write_across_lanes(Emitter& e, Id id, uint32_t part, const std::function<const uint64_t*(Id)>& lane_table) {
  switch (e.g[id].kind) {
    case Kind::lane_bit:
      return lane_bit(e, e.g.arg(id, 0), part);
    case Kind::ballot:
      return ballot(e, e.g.arg(id, 0));
    case Kind::read_lane:
    case Kind::gather:
      return gather(e, id, part, lane_table);
    case Kind::scatter:
      return scatter(e, id, part);
    default:
      return e.by_thread([&](uint32_t thread) -> uint32_t { return lane_table(id)[e.lanes.lane(thread, part)]; });
  }
}

}  // namespace coxa::ptx
