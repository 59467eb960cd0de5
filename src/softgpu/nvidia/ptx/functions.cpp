// Local functions have no symbols in a loaded code object, so this looks for their addresses instead.
#include "softgpu/nvidia/ptx/functions.h"

#include <elf.h>

#include <set>

#include "base/bits.h"
#include "softgpu/compiler/unit.h"
#include "softgpu/isa/instruction.h"
#include "softgpu/isa/translate.h"

namespace coxa::ptx {
namespace {

template <class T>
std::vector<T> read_array(const isa::Memory& memory, uint64_t address, size_t count) {
  std::vector<T> items(count);
  items.resize(memory.read_some(address, std::as_writable_bytes(std::span(items))) / sizeof(T));
  return items;
}

// With the addresses at which they are loaded.
std::vector<Elf64_Phdr> segments_around(const isa::Memory& memory, uint64_t address) {
  constexpr uint64_t kPage = 4 * kKiB;
  for (uint64_t base = align_down(address, kPage);; base -= kPage) {
    const std::vector<Elf64_Ehdr> header = read_array<Elf64_Ehdr>(memory, base, 1);
    if (header.empty()) return {};
    if (std::string_view(reinterpret_cast<const char*>(header[0].e_ident), SELFMAG) != ELFMAG) continue;
    std::vector<Elf64_Phdr> segments = read_array<Elf64_Phdr>(memory, base + header[0].e_phoff, header[0].e_phnum);
    std::erase_if(segments, [](const Elf64_Phdr& segment) { return segment.p_type != PT_LOAD; });
    for (Elf64_Phdr& segment : segments) segment.p_vaddr += base;
    return segments;
  }
}

// What the block at an s_getpc leaves in a pair of registers, unless it calls that.
void add_computed(const isa::Block& block, uint32_t first_register, std::set<uint64_t>& addresses) {
  std::array<std::optional<uint32_t>, 2> halves;
  for (const isa::Node& node : block.nodes) {
    if (node.op != isa::Op::write_scalar || block.nodes[node.args[0]].op != isa::Op::constant) continue;
    for (uint32_t half = 0; half <= is_wide(node.type); ++half)
      if (const uint32_t which = node.immediate + half - first_register; which < 2)
        halves[which] = block.nodes[node.args[0]].immediate >> 32 * half;
  }
  if (halves[0] && halves[1]) addresses.insert(uint64_t{*halves[1]} << 32 | *halves[0]);
}

void scan_code(Target target, const isa::Memory& memory, const Elf64_Phdr& text, isa::Mode mode,
               std::set<uint64_t>& addresses) {
  constexpr uint32_t kSop1 = 0x17d, kSop1Shift = 23;
  const std::vector<uint32_t> words = read_array<uint32_t>(memory, text.p_vaddr, text.p_filesz / 4);
  const auto decode = [&](size_t at) {
    return at + isa::kLongestInstruction > words.size()
               ? std::nullopt
               : isa::decode(target, std::span(words).subspan(at).first<isa::kLongestInstruction>());
  };
  for (size_t first = 0; first < words.size(); ++first) {
    const std::optional<isa::Decoded> start = words[first] >> kSop1Shift == kSop1 ? decode(first) : std::nullopt;
    if (!start || start->first.name() != "s_getpc_b64") continue;
    constexpr size_t kLongestSum = 12;  // words
    size_t end = first;
    for (std::optional<isa::Decoded> next; end < first + kLongestSum && (next = decode(end));) {
      end += next->first.size / 4;
      if (next->first.name() == "s_addc_u32" || next->first.name() == "s_add_co_ci_u32") break;
    }
    const isa::Location at = {text.p_vaddr + 4 * first, mode};
    std::set<uint64_t> found;
    add_computed(isa::translate(target, at, std::span(words).subspan(first, end - first)), start->first.destination,
                 found);
    const isa::Exit exit = isa::translate(target, at, std::span(words).subspan(first)).exit;
    if (exit.kind == isa::Exit::Kind::branch) found.erase(exit.taken.pc);
    if (exit.kind == isa::Exit::Kind::jump) found.erase(exit.next.pc);
    addresses.merge(found);
  }
}

}  // namespace

std::vector<uint64_t> functions_pointed_to(Target target, const isa::Memory& memory, isa::Location entry) {
  const std::vector<Elf64_Phdr> segments = segments_around(memory, entry.pc);
  std::set<uint64_t> addresses;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_flags & PF_X) scan_code(target, memory, segment, entry.mode, addresses);
    if (segment.p_flags & PF_X) continue;
    const uint64_t first = align_down(segment.p_vaddr, sizeof(uint64_t));
    for (const uint64_t word : read_array<uint64_t>(memory, first, divide_up(segment.p_filesz, sizeof(uint64_t))))
      if (word - entry.pc + kGiB < 2 * kGiB) addresses.insert(word);
  }
  std::erase_if(addresses, [&](uint64_t address) {
    return address % 4 != 0 || std::ranges::none_of(segments, [&](const Elf64_Phdr& segment) {
             return segment.p_flags & PF_X && address - segment.p_vaddr < segment.p_filesz;
           });
  });
  return {addresses.begin(), addresses.end()};
}

}  // namespace coxa::ptx
