// Finds which values must lie in memory, and where. A phi shares its buffer with its inputs wherever their lives do not
// overlap, so that loops update it in storage; other buffers are reused once they are dead.
#include <map>
#include <numeric>
#include <queue>
#include <utility>

#include "base/bits.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

uint32_t buffer_bytes(const Node& node) {
  return node.type == Type::none ? align_up(node.layout.size(), kRowAlignment) : bit_width(node.type) / 32 * kRowBytes;
}

class StorageAllocator {
 public:
  explicit StorageAllocator(Plan& plan) : plan_(plan), g_(plan.graph), lives_(g_.size()), last_use_(g_.blocks.size()) {}

  void run() {
    number_steps();
    find_uses();
    share_with_phis();
    allocate();
  }

 private:
  // Steps are numbered through all blocks. A block's phis come before its first, and its edges after its last.
  struct Life {
    BlockId block = kNone;
    uint32_t born = 0;
    uint32_t first = 0, last = 0;  // the steps between which it may be alive
    bool leaves_block = false;
    Id owner = kNone;  // of its buffer
  };

  void number_steps() {
    uint32_t step = 0;
    for (BlockId block = 0; block < g_.blocks.size(); ++block) {
      starts_.push_back(step);
      const auto define = [&](const std::vector<Id>& nodes) {
        for (const Id id : nodes) lives_[id] = {block, step, step, step, g_[id].kind == Kind::phi, id};
        values_.insert(values_.end(), nodes.begin(), nodes.end());
        ++step;
      };
      define(plan_.phis[block]);
      for (const Step& scheduled : plan_.steps[block]) define(scheduled.nodes);
      ++step;
    }
    starts_.push_back(step);
  }

  uint32_t end_of(BlockId block) const { return starts_[block + 1] - 1; }

  void touch(Life& life, uint32_t step) {
    life.first = std::min(life.first, step);
    life.last = std::max(life.last, step);
  }

  // Keeps the value alive from its birth to `step`, along every path.
  void use(Id id, BlockId where, uint32_t step) {
    if (plan_.inlined[id]) return;
    Life& life = lives_[id];
    life.leaves_block |= where != life.block;
    for (std::vector<std::pair<BlockId, uint32_t>> pending = {{where, step}}; !pending.empty();) {
      const auto [block, until] = pending.back();
      pending.pop_back();
      const auto [entry, is_new] = last_use_[block].try_emplace(id, until);
      entry->second = std::max(entry->second, until);
      touch(life, until);
      if (!is_new || block == life.block || !g_[id].varying) continue;
      touch(life, starts_[block]);
      for (const BlockId from : g_.blocks[block].predecessors) pending.emplace_back(from, end_of(from));
    }
  }

  void find_uses() {
    for (const Id id : values_) {
      const Life& life = lives_[id];
      if (g_[id].kind != Kind::phi) {
        plan_.for_each_operand(id, [&](Id operand) { use(operand, life.block, life.born); });
        continue;
      }
      for (size_t edge = 0; edge < g_[id].args.size(); ++edge) {
        const BlockId from = g_.blocks[life.block].predecessors[edge];
        use(g_[id].args[edge], from, end_of(from));
        touch(lives_[id], end_of(from));
      }
    }
    for (BlockId block = 0; block < g_.blocks.size(); ++block)
      if (g_.blocks[block].condition != kNone) use(g_.blocks[block].condition, block, end_of(block));
  }

  // Whether `earlier` is still needed once `id` has been written. A lane loop reads each slice before it writes it.
  bool overlaps(Id earlier, Id id) const {
    const Life& life = lives_[id];
    const auto use = last_use_[life.block].find(earlier);
    if (use == last_use_[life.block].end() || (lives_[earlier].block == life.block && lives_[earlier].born > life.born))
      return false;
    const bool in_loop = !g_[id].is_pinned() && g_[id].kind != Kind::call;
    return use->second >= life.born + in_loop;
  }

  void share_with_phis() {
    std::vector<Id> web(g_.size());
    std::iota(web.begin(), web.end(), 0);
    const auto root = [&](Id id) {
      while (web[id] != id) id = web[id] = web[web[id]];
      return id;
    };
    for (const Id id : values_) {
      if (g_[id].kind != Kind::phi || !g_[id].varying) continue;
      for (const Id input : g_[id].args) {
        if (plan_.inlined[input]) continue;
        web[root(input)] = root(id);
        lives_[input].leaves_block = true;
      }
    }

    // Values come in an order in which dominators are first, so of two that overlap, the first is alive at the second.
    std::map<Id, std::vector<std::vector<Id>>> groups_by_web;
    for (const Id id : values_) {
      if (!g_[id].varying || !lives_[id].leaves_block) continue;
      std::vector<std::vector<Id>>& groups = groups_by_web[root(id)];
      auto group = std::ranges::find_if(groups, [&](const std::vector<Id>& members) {
        return std::ranges::none_of(members, [&](Id member) { return overlaps(member, id); });
      });
      if (group == groups.end()) group = groups.emplace(groups.end());
      group->push_back(id);
      lives_[id].owner = group->front();
      touch(lives_[group->front()], lives_[id].first);
      touch(lives_[group->front()], lives_[id].last);
    }
  }

  bool needs_buffer(Id id) const {
    const Node& node = g_[id];
    const bool is_written_whole = node.is_pinned() || node.kind == Kind::call;
    return node.kind == Kind::load || (node.varying && (is_written_whole || lives_[id].last != lives_[id].born));
  }

  void allocate() {
    plan_.storage.resize(g_.size());
    std::vector<Id> owners;
    for (const Id id : values_)
      if (needs_buffer(id) && lives_[id].owner == id) owners.push_back(id);
    std::ranges::stable_sort(owners, {}, [&](Id id) { return lives_[id].first; });

    using Expiry = std::pair<uint32_t, Id>;
    std::priority_queue<Expiry, std::vector<Expiry>, std::greater<>> alive;
    std::map<std::pair<Storage::Area, uint32_t>, std::vector<uint32_t>> unused;
    for (const Id id : owners) {
      for (; !alive.empty() && alive.top().first < lives_[id].first; alive.pop()) {
        const Storage storage = plan_.storage[alive.top().second];
        unused[{storage.area, buffer_bytes(g_[alive.top().second])}].push_back(storage.offset);
      }
      const Storage::Area area = lives_[id].leaves_block ? Storage::Area::frame : Storage::Area::stack;
      uint32_t& size = area == Storage::Area::frame ? plan_.frame_bytes : plan_.stack_bytes;
      std::vector<uint32_t>& offsets = unused[{area, buffer_bytes(g_[id])}];
      if (offsets.empty()) offsets.push_back(std::exchange(size, size + buffer_bytes(g_[id])));
      plan_.storage[id] = {area, offsets.back()};
      offsets.pop_back();
      alive.emplace(lives_[id].last, id);
    }

    for (const Id id : values_) {
      if (needs_buffer(id)) {
        plan_.storage[id] = plan_.storage[lives_[id].owner];
      } else if (lives_[id].leaves_block) {
        plan_.storage[id] = {Storage::Area::frame, std::exchange(plan_.frame_bytes, plan_.frame_bytes + 8)};
      }
    }
    plan_.frame_bytes = align_up(plan_.frame_bytes, kRowAlignment);
  }

  Plan& plan_;
  const Graph& g_;
  std::vector<Id> values_;
  std::vector<uint32_t> starts_;
  std::vector<Life> lives_;
  std::vector<std::unordered_map<Id, uint32_t>> last_use_;  // by block, of the values that are alive in it
};

}  // namespace

void assign_storage(Plan& plan) { StorageAllocator(plan).run(); }

}  // namespace coxa::jit
