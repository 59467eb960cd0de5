#include "softgpu/nvidia/ptx/emitter.h"

#include <algorithm>
#include <bit>

namespace coxa::ptx {

Emitter::Emitter(compiler::Graph& graph, const Source& source, const KernelDescriptor& kernel, const Shape& shape,
                 LaneMap lanes, Needs& needs)
    : g(graph),
      source(source),
      kernel(kernel),
      shape(shape),
      lanes(lanes),
      addresses(split_addresses(graph, shape.aligned_pointers)),
      plan(schedule(graph)),
      needs(needs),
      values_(graph.size()) {}

Operand Emitter::get(Id id, uint32_t part, Type type) {
  const Node& node = g[id];
  if (node.kind == Kind::constant || node.kind == Kind::undefined) return number(node.immediate, type);
  const Operand& value = values(id, part).at(0);
  if (node.type == Type::b1) return type == Type::b1 ? value : out.select(type, value, number(-1, type), number(0));
  if (type == Type::b1) return out.compute(type, format("setp.ne.{}", bits_suffix(node.type)), {value, "0"});
  if (is_wide(type) == is_wide(node.type)) return value;
  return is_wide(type) ? out.pack(value, number(0)) : out.half(value, false);
}

Operand Emitter::launch(size_t offset, Type type) {
  if (is_wide(type) && offset % sizeof(uint64_t) != 0) return out.pack(launch(offset), launch(offset + 4));
  if (is_piece) return out.compute(type, format("ld.{}", bits_suffix(type)), {format("[{}+{}]", kLaunch, offset)});
  return out.compute(type, format("ld.param.{}", bits_suffix(type)), {format("[launch+{}]", offset)});
}

Operand Emitter::address(uint64_t value) {
  const size_t index = std::ranges::find(needs.addresses, value) - needs.addresses.begin();
  if (index == needs.addresses.size()) needs.addresses.push_back(value);
  return out.compute(Type::u64, "ld.const.b64",
                     {format("[{}+{}]", constants_name(source.name), sizeof(uint64_t) * index)});
}

Operand Emitter::by_thread(const Table& table) {
  const uint32_t bits = std::countr_zero(table.size());
  const auto step = [&](uint32_t bit) { return table[1 << bit] - table[0]; };
  bool is_sum = true, is_flipped = true;
  for (uint32_t thread = 0; thread < table.size(); ++thread) {
    uint32_t sum = table[0];
    for (uint32_t bit = 0; bit < bits; ++bit) sum += (thread >> bit & 1) * step(bit);
    is_sum &= sum == table[thread];
    is_flipped &= (thread ^ table[0]) == table[thread];
  }
  if (is_flipped) return table[0] == 0 ? kThread : out.compute(Type::u32, "xor.b32", {kThread, number(table[0])});
  if (!is_sum) {
    const size_t index = needs.tables.try_emplace(table, needs.tables.size()).first->second;
    const Operand base = out.compute(Type::u64, "mov.u64", {format("{}_table{}", source.name, index)});
    const Operand entry = out.compute(Type::u64, "mad.wide.u32", {kThread, "4", base});
    return out.compute(Type::u32, "ld.global.nc.b32", {format("[{}]", entry)});
  }
  Operand sum = number(table[0]);
  for (uint32_t first = 0, width = 1; first < bits; first += std::exchange(width, 1)) {
    while (first + width < bits && step(first + width) == step(first) << width) ++width;
    if (step(first) == 0) continue;
    Operand field = first == 0 ? kThread : out.compute(Type::u32, "shr.u32", {kThread, number(first)});
    if (first + width < bits) field = out.compute(Type::u32, "and.b32", {field, number((1 << width) - 1)});
    sum = out.compute(Type::u32, "mad.lo.u32", {field, number(step(first)), sum});
  }
  return sum;
}

Operand Emitter::by_thread(const std::function<uint32_t(uint32_t)>& entry) {
  Table table(lanes.threads());
  for (uint32_t thread = 0; thread < table.size(); ++thread) table[thread] = entry(thread);
  return by_thread(table);
}

Operand Emitter::if_thread(const std::function<bool(uint32_t)>& holds) {
  uint64_t mask = 0;
  for (uint32_t thread = 0; thread < lanes.threads(); ++thread) mask |= uint64_t{holds(thread)} << thread;
  if (mask == 0 || std::cmp_equal(std::popcount(mask), lanes.threads())) return number(mask, Type::b1);
  if (lanes.threads() == kWarp)
    return out.compute(Type::b1, "setp.ne.b32", {out.compute(Type::u32, "and.b32", {kThreadBit, number(mask)}), "0"});
  const Operand shifted = out.compute(Type::u64, "shr.u64", {number(mask, Type::u64), kThread});
  return out.compute(Type::b1, "setp.ne.b64", {out.compute(Type::u64, "and.b64", {shifted, "1"}), "0"});
}

Operand Emitter::lane_number(uint32_t part) {
  return by_thread([&](uint32_t thread) { return lanes.lane(thread, part); });
}

Operand Emitter::shuffle(Type type, const Operand& value, const Operand& thread) {
  if (!value.starts_with('%')) return value;
  if (!is_wide(type)) return out.compute(type, "shfl.sync.idx.b32", {value, thread, "31", "-1"});
  const Operand low = shuffle(Type::u32, out.half(value, false), thread);
  return out.pack(low, shuffle(Type::u32, out.half(value, true), thread));
}

Operand Emitter::fetch(Type type, const std::function<Wanted(uint32_t)>& wanted) {
  std::vector<Wanted> sources;
  std::map<Operand, bool> is_elsewhere;
  for (uint32_t thread = 0; thread < kWarp; ++thread) {
    sources.push_back(wanted(thread));
    is_elsewhere[sources.back().operand] |= sources.back().thread != thread;
  }
  Operand result;
  for (const auto& [operand, moves] : is_elsewhere) {
    const Operand value =
        moves ? shuffle(type, operand, by_thread([&](uint32_t thread) { return sources[thread].thread; })) : operand;
    result = result.empty()
                 ? value
                 : out.select(type, if_thread([&](uint32_t thread) { return sources[thread].operand == operand; }),
                              value, result);
  }
  return result;
}

Operand Emitter::frame() {
  return is_piece ? kFrame : out.once("frame", [&] {
    out.line("st.local.b64 [frame+{}], {}", offsetof(Frame, launch),
             out.compute(Type::u64, "cvta.param.u64", {"launch"}));
    needs.scratch |= shape.private_bytes != 0;
    if (needs.scratch)
      out.line("st.local.b64 [frame+{}], {}", offsetof(Frame, scratch),
               out.compute(Type::u64, "cvta.local.u64", {kScratch}));
    return kFrame;
  });
}

void Emitter::call_compactly(Site site, const Operand& address, const Operand& is_active,
                             const std::vector<Operand>& data, std::span<const Operand> results) {
  needs.functions.insert({"coxa_move", "coxa_access"});
  std::string before, after;
  for (size_t word = 0; word < data.size(); ++word) before += format(" st.param.b32 [d+{}], {};", 4 * word, data[word]);
  for (size_t word = 0; word < results.size(); ++word)
    after += format(" ld.param.b32 {}, [r+{}];", results[word], 4 * word);
  const Operand place = frame(), flag = out.select(Type::u32, is_active, "1", "0");
  out.verbatim(
      format("\t{{ .param .b64 f; .param .b64 a; .param .b64 s; .param .b32 on; .param .align 16 .b8 d[16]; .param "
             ".align 16 .b8 r[16];\n"
             "\tst.param.b64 [f], {}; st.param.b64 [a], {}; st.param.b64 [s], {:#x}; st.param.b32 [on], {};{}"
             " call (r), coxa_access, (f, a, s, on, d);{} }}\n",
             place, address, std::bit_cast<uint64_t>(site), flag, before, after));
}

std::vector<Operand> Emitter::call(Site site, const Operand& address, const std::vector<Operand>& data,
                                   uint32_t answer_words) {
  const char* function = site.kind > Site::atomic    ? "coxa_ask"
                         : site.kind == Site::atomic ? "coxa_update"
                                                     : "coxa_move";
  needs.functions.insert(function);
  const auto put = [&](size_t offset, Type type, const Operand& value) {
    out.line("st.local.{} [{}+{}], {}", bits_suffix(type), kFrame, offset, value);
  };
  for (size_t word = 0; word < data.size(); ++word) put(offsetof(Frame, data) + 4 * word, Type::u32, data[word]);
  put(offsetof(Frame, address), Type::u64, address);
  put(offsetof(Frame, site), Type::u64, number(std::bit_cast<uint64_t>(site), Type::u64));
  out.verbatim(format("\t{{ .param .b64 place; st.param.b64 [place], {}; call {}, (place); }}\n", frame(), function));
  std::vector<Operand> answer;
  for (uint32_t word = 0; word < answer_words; ++word)
    out.line("ld.local.b32 {}, [{}+{}]", answer.emplace_back(out.fresh(Type::u32)), kFrame,
             offsetof(Frame, data) + 4 * word);
  return answer;
}

std::string Needs::variables(const std::string& kernel) const {
  std::string text;
  if (!addresses.empty())
    text = format(".visible .const .align 8 .b64 {}[{}];\n", constants_name(kernel), addresses.size());
  for (const auto& [table, index] : tables) {
    std::vector<std::string> entries;
    for (const uint32_t entry : table) entries.push_back(number(entry));
    text +=
        format(".global .align 4 .b32 {}_table{}[{}] = {{{}}};\n", kernel, index, table.size(), join(entries, ", "));
  }
  return text;
}

}  // namespace coxa::ptx
