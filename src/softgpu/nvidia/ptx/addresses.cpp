#include "softgpu/nvidia/ptx/addresses.h"

#include <algorithm>
#include <bit>

#include "softgpu/isa/memory.h"
#include "softgpu/nvidia/ptx/translate.h"

namespace coxa::ptx {
namespace {

using namespace compiler;

// PTX has 32 bits for an offset, and the card's instructions 24.
constexpr int64_t kLargestOffset = 1 << 22;

// The sum without its small constants, which are added to `offset`.
Id without_constants(Graph& g, Id id, int depth, int64_t& offset) {
  const Node& node = g[id];
  if (node.kind == Kind::constant) {
    const int64_t value = is_wide(node.type) ? node.immediate : int64_t{static_cast<int32_t>(node.immediate)};
    if (value <= -kLargestOffset || value >= kLargestOffset) return id;
    offset += value;
    return g.constant(node.type, 0);
  }
  const bool adds = (node.is(Op::add) && !is_float(node.on)) ||
                    (node.is(Op::bit_or) && (g[g.arg(id, 0)].ones & g[g.arg(id, 1)].ones) == 0);
  if (!adds || depth == 0) return id;
  const Id a = without_constants(g, g.arg(id, 0), depth - 1, offset);
  const Id b = without_constants(g, g.arg(id, 1), depth - 1, offset);
  return a == g.arg(id, 0) && b == g.arg(id, 1) ? id : g.apply(Op::add, a, b);
}

// Applies `derive` to every live node until nothing changes. It must only ever move away from `initial`.
template <class Fact, class Derive>
std::vector<Fact> settle(const Graph& g, const std::vector<Id>& live, Fact initial, Derive derive) {
  std::vector<Fact> facts(g.size(), initial);
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Id id : live) {
      const Fact fact = derive(id, facts[id], [&](size_t index) { return facts[g.arg(id, index)]; });
      changed |= std::exchange(facts[id], fact) != fact;
    }
  }
  return facts;
}

// A guess at what a value is: a pointer that comes from the argument at this offset, or one of these.
constexpr int32_t kUnseen = -3, kNoPointer = -2, kAnyPointer = -1;

int32_t either_origin(int32_t a, int32_t b) {
  return a >= kAnyPointer && b >= kAnyPointer && a != b ? kAnyPointer : std::max(a, b);
}

std::vector<int32_t> find_origins(const Graph& g, const std::vector<Id>& live) {
  const auto derive = [&](Id id, auto of) -> int32_t {
    const Node& node = g[id];
    if (node.kind == Kind::argument && (is_wide(node.type) || node.immediate % 8 == 4)) return node.immediate & ~7;
    if (node.kind == Kind::word || node.kind == Kind::parameter || node.kind == Kind::read_register) return kAnyPointer;
    if (node.kind == Kind::read_lane || node.kind == Kind::gather || node.is(Op::high)) return of(0);
    if (node.is(Op::bit_and) || node.is(Op::sub)) return of(0);
    if (node.is(Op::pack)) return of(1);
    if (node.is(Op::add)) return std::min(of(0), of(1)) >= kAnyPointer ? kAnyPointer : std::max(of(0), of(1));
    if (node.is(Op::select)) return either_origin(of(1), of(2));
    int32_t origin = kNoPointer;
    for (size_t edge = 0; node.kind == Kind::phi && edge < node.args.size(); ++edge)
      origin = either_origin(origin, of(edge));
    return origin;
  };
  return settle(g, live, kUnseen, [&](Id id, int32_t old, auto of) { return either_origin(old, derive(id, of)); });
}

std::vector<uint32_t> find_low_zeros(const Graph& g, const std::vector<Id>& live,
                                     const std::vector<uint32_t>& aligned) {
  constexpr uint32_t kEnough = 16;
  const auto derive = [&](Id id, auto of) -> uint32_t {
    const Node& node = g[id];
    if (node.kind == Kind::argument)
      return std::ranges::count(aligned, node.immediate) * std::countr_zero(kPointerAlignment);
    if (node.kind == Kind::undefined) return kEnough;
    if (node.kind == Kind::extend || node.kind == Kind::read_lane || node.is(Op::low) || node.is(Op::pack))
      return of(0);
    if (node.kind == Kind::phi) {
      uint32_t least = kEnough;
      for (size_t edge = 0; edge < node.args.size(); ++edge) least = std::min(least, of(edge));
      return least;
    }
    if (node.kind != Kind::primitive || is_float(node.on) || node.args.size() < 2) return 0;
    const std::optional<uint64_t> count = g.known(node.args[1]);
    switch (node.op) {
      case Op::add:
      case Op::sub:
      case Op::min:
      case Op::max:
      case Op::bit_or:
      case Op::bit_xor:
        return std::min(of(0), of(1));
      case Op::select:
        return std::min(of(1), of(2));
      case Op::bit_and:
        return std::max(of(0), of(1));
      case Op::mul:
        return of(0) + of(1);
      case Op::shift_left:
        return of(0) + count.value_or(0) % bit_width(node.on);
      case Op::shift_right:
        return count ? of(0) - std::min<uint32_t>(of(0), *count % bit_width(node.on)) : 0;
      default:
        return 0;
    }
  };
  return settle(g, live, kEnough, [&](Id id, uint32_t old, auto of) {
    return std::min(old, std::max<uint32_t>(derive(id, of), std::countr_zero(g[id].ones)));
  });
}

// A flat address whose upper word is evidently an aperture's needs no test.
Id narrowed(Graph& g, isa::Access& access, Id address) {
  const uint64_t aperture = g.known(g.apply(Op::high, address)).value_or(0) << 32;
  if (access.space != isa::Space::flat || (aperture != isa::kSharedAperture && aperture != isa::kPrivateAperture))
    return address;
  access.space = aperture == isa::kSharedAperture ? isa::Space::shared : isa::Space::scratch;
  return g.apply(Op::low, address);
}

}  // namespace

Addresses split_addresses(Graph& g, bool aligned_pointers) {
  Addresses addresses;
  std::vector<Id> live = g.live_nodes(), accesses;
  std::ranges::copy_if(live, std::back_inserter(accesses), [&](Id id) { return g[id].kind == Kind::access; });

  const std::vector<int32_t> origins = find_origins(g, live);
  for (const Id id : accesses) {
    const int32_t origin = is_wide(g[g.arg(id, kAddress)].type) ? origins[g.arg(id, kAddress)] : kNoPointer;
    std::vector<uint32_t>& pointers = addresses.pointers;
    const size_t index = std::ranges::find(pointers, origin) - pointers.begin();
    if (origin < 0 || index == Launch::kMostSpans) continue;
    if (index == pointers.size()) pointers.push_back(origin);
    addresses.of[id].span = index;
  }

  const std::vector<uint32_t> aligned = aligned_pointers ? addresses.pointers : std::vector<uint32_t>();
  std::vector<uint32_t> zeros = find_low_zeros(g, live, aligned);
  for (const Id id : accesses) {
    g.current = g[id].home;
    g.now = g[id].order;
    Id address = g.arg(id, kAddress);
    const bool rounds_down = g[address].is(Op::bit_and) && g.known(g.arg(address, 1)) == ~uint64_t{3};
    if (rounds_down && zeros[g.arg(address, 0)] >= 2) address = g.arg(address, 0);
    address = narrowed(g, g.accesses[g[id].immediate], address);
    Address& known = addresses.of[id];
    known.most = g[address].most;
    std::vector<Id> args = g[id].args;
    constexpr int kDepth = 3;
    args[kAddress] = without_constants(g, address, kDepth, known.offset);
    g.redefine(id, Kind::access, g[id].immediate, std::move(args));
  }

  zeros = find_low_zeros(g, g.live_nodes(), aligned);
  for (const Id id : accesses) addresses.of[id].low_zeros = zeros[g.arg(id, kAddress)];
  return addresses;
}

}  // namespace coxa::ptx
