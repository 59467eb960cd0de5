// A block starts a piece if an indirect exit leads to it, if two pieces lead to it, or if the one that does is full.
#include <set>
#include <utility>

#include "softgpu/compiler/graph.h"
#include "softgpu/compiler/unit.h"

namespace coxa::compiler {
namespace {

class Cutter {
 public:
  Cutter(const Unit& whole, uint32_t most_instructions) : whole_(whole), most_instructions_(most_instructions) {
    std::map<std::pair<uint64_t, uint32_t>, uint32_t> firsts;
    for (const UnitBlock& block : whole.blocks)
      original_.push_back(
          firsts.try_emplace({block.code.start.pc, block.code.start.mode.bits}, original_.size()).first->second);
    starts_.insert(0);
    for (const UnitBlock& block : whole.blocks)
      for (const uint32_t destination : block.destinations) starts_.insert(original_[destination]);
  }

  std::vector<Unit> run() {
    for (size_t known = 0; std::exchange(known, starts_.size()) != starts_.size();) {
      members_.clear();
      owners_.assign(whole_.blocks.size(), kNone);
      for (const uint32_t start : starts_) grow(start);
    }
    std::vector<Unit> pieces;
    for (const auto& [start, members] : members_) pieces.push_back(piece_of(members));
    return pieces;
  }

 private:
  void grow(uint32_t start) {
    std::vector<uint32_t>& members = members_[start] = {start};
    uint32_t instructions = whole_.blocks[start].code.instructions;
    for (size_t index = 0; index < members.size(); ++index) {
      for (const uint32_t copy : {whole_.blocks[members[index]].next, whole_.blocks[members[index]].taken}) {
        const uint32_t block = copy == UnitBlock::kOutside ? start : original_[copy];
        if (starts_.contains(block) || owners_[block] == start) continue;
        const isa::Block& code = whole_.blocks[block].code;
        if (owners_[block] != kNone || (instructions > most_instructions_ && has_checkable_indices(code, true))) {
          starts_.insert(block);
          continue;
        }
        owners_[block] = start;
        members.push_back(block);
        instructions += code.instructions;
      }
    }
  }

  Unit piece_of(const std::vector<uint32_t>& members) const {
    Unit piece = {.split_barriers = whole_.split_barriers, .is_whole = true, .is_piece = true};
    std::map<uint32_t, uint32_t> numbers;
    for (const uint32_t member : members) numbers.emplace(member, numbers.size());
    for (const uint32_t member : members) {
      UnitBlock& block = piece.blocks.emplace_back(whole_.blocks[member]);
      block.destinations.clear();
      for (uint32_t* successor : {&block.next, &block.taken}) {
        const auto found = *successor == UnitBlock::kOutside ? numbers.end() : numbers.find(original_[*successor]);
        *successor = found == numbers.end() ? UnitBlock::kOutside : found->second;
      }
      piece.instructions += block.code.instructions;
    }
    if (!has_checkable_indices(piece.blocks[0].code, true))
      piece.problem = "it indexes registers just where it had to be cut";
    return piece;
  }

  const Unit& whole_;
  const uint32_t most_instructions_;
  std::vector<uint32_t> original_;  // of each block, the first that starts where it does
  std::set<uint32_t> starts_;
  std::vector<uint32_t> owners_;
  std::map<uint32_t, std::vector<uint32_t>> members_;
};

}  // namespace

std::vector<Unit> cut_into_pieces(const Unit& whole, uint32_t most_instructions) {
  std::vector<Unit> pieces = Cutter(whole, most_instructions).run();
  std::erase_if(pieces, [](const Unit& piece) {
    const isa::Block& first = piece.blocks[0].code;
    return first.exit.kind > isa::Exit::Kind::end && first.exit.pc == first.start.pc;
  });
  return pieces;
}

}  // namespace coxa::compiler
