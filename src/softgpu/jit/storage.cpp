// Finds which values must lie in memory, and where. A phi shares its buffer with its inputs wherever their lives do not
// overlap, so that loops update it in storage; other buffers are reused once they are dead.
#include <map>
#include <numeric>
#include <queue>
#include <ranges>
#include <span>
#include <utility>

#include "base/bits.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

uint32_t buffer_bytes(const Node& node) {
  return node.type == Type::none ? align_up(node.layout.size(), kRowAlignment) : bit_width(node.type) / 32 * kRowBytes;
}

// Whether its arguments and its result are buffers that a helper reaches.
bool is_written_whole(const Node& node) {
  return (node.is_pinned() && node.kind != Kind::spread_load && node.kind != Kind::spread_store) ||
         node.kind == Kind::call;
}

class StorageAllocator {
 public:
  explicit StorageAllocator(Plan& plan) : plan_(plan), g_(plan.graph), lives_(g_.size()), last_use_(g_.blocks.size()) {}

  void run() {
    number_steps();
    find_buffered_phis();
    find_uses();
    share_with_phis();
    allocate();
    place_products();
  }

 private:
  // Steps are numbered through all blocks. A block's phis come before its first, and its edges after its last.
  struct Life {
    BlockId block = kNone;
    uint32_t born = 0;
    uint32_t first = 0, last = 0;  // the steps between which it may be alive
    bool stored = false;           // something reads it from memory
    bool lasting = false;          // its memory must be the wave's own
    bool in_web = false;           // it is a phi or the input of one, and has a buffer
    Id owner = kNone;              // of its buffer
  };

  void number_steps() {
    uint32_t step = 0;
    for (BlockId block = 0; block < g_.blocks.size(); ++block) {
      starts_.push_back(step);
      const auto define = [&](const std::vector<Id>& nodes) {
        for (const Id id : nodes) lives_[id] = {.block = block, .born = step, .first = step, .last = step, .owner = id};
        values_.insert(values_.end(), nodes.begin(), nodes.end());
        ++step;
      };
      define(plan_.blocks[block].phis);
      for (const Step& scheduled : plan_.blocks[block].steps) define(scheduled.nodes);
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
  void use(Id id, BlockId where, uint32_t step, bool takes_slices) {
    Life& life = lives_[id];
    const BlockPlan &source = plan_.blocks[life.block], &user = plan_.blocks[where];
    const bool is_held = !g_[id].varying || (takes_slices && source.unrolled && user.unrolled && !plan_.buffered[id]);
    life.lasting |= source.region != user.region;
    life.stored |= source.region != user.region || (step != life.born && !is_held);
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

  // Whether the node can take that argument from the host's registers.
  bool takes_slices(const Node& node, size_t index) const {
    if (node.kind == Kind::load || node.kind == Kind::store) return index != kTrueAddress;
    if (node.kind == Kind::read_lane) return g_.known(node.args[1]).has_value();
    return !is_written_whole(node);
  }

  // A phi goes into registers only if something takes it from there.
  void find_buffered_phis() {
    plan_.buffered.resize(g_.size());
    for (const Id id : values_) plan_.buffered[id] = g_[id].kind == Kind::phi && g_[id].varying;
    // Twice, for the phis that feed those at the head of a loop.
    for (int pass = 0; pass < 2; ++pass)
      for (const Id id : values_ | std::views::reverse) {
        const Node& node = g_[id];
        for (size_t index = 0; index < node.args.size(); ++index) {
          const bool is_phi = node.kind == Kind::phi;
          const BlockPlan& user = plan_.blocks[is_phi ? g_.blocks[node.home].predecessors[index] : lives_[id].block];
          if (!user.unrolled || (is_phi ? plan_.buffered[id] : !takes_slices(node, index))) continue;
          plan_.for_each_source(node.args[index], [&](Id source) {
            const BlockPlan& own = plan_.blocks[lives_[source].block];
            if (own.unrolled && own.region == user.region) plan_.buffered[source] = false;
          });
        }
      }
  }

  void find_uses() {
    for (const Id id : values_) {
      const Node& node = g_[id];
      Life& life = lives_[id];
      const BlockPlan& block = plan_.blocks[life.block];
      for (size_t index = 0; index < node.args.size(); ++index) {
        const bool is_phi = node.kind == Kind::phi;
        const BlockId where = is_phi ? g_.blocks[life.block].predecessors[index] : life.block;
        plan_.for_each_source(node.args[index], [&](Id source) {
          use(source, where, is_phi ? end_of(where) : life.born,
              is_phi ? !plan_.buffered[id] : takes_slices(node, index));
          lives_[source].lasting |= node.kind == Kind::matrix;
        });
        if (is_phi) touch(life, end_of(where));
      }
      const bool is_buffer = node.kind == Kind::phi ? plan_.buffered[id] : is_written_whole(node);
      life.stored |= node.kind == Kind::load || node.kind == Kind::result || (node.varying && is_buffer);
      life.lasting |= node.kind == Kind::result || (node.kind == Kind::phi && block.resumable);
    }
    for (BlockId block = 0; block < g_.blocks.size(); ++block) {
      if (g_.blocks[block].condition == kNone) continue;
      plan_.for_each_source(g_.blocks[block].condition, [&](Id source) { use(source, block, end_of(block), true); });
    }
    for (const Id id : values_)
      if (is_permanent(id)) touch(lives_[id], starts_.back());
  }

  // It serves every workgroup of the launch.
  bool is_permanent(Id id) const { return plan_.is_kernel && lives_[id].block == 0 && lives_[id].lasting; }
  bool needs_storage(Id id) const { return lives_[id].stored || lives_[id].lasting; }
  bool needs_buffer(Id id) const { return needs_storage(id) && (g_[id].varying || g_[id].kind == Kind::load); }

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
    std::unordered_map<Id, Id> partners;  // the phi of a loop that each value goes back to
    for (const Id id : values_) {
      if (g_[id].kind != Kind::phi || !needs_buffer(id)) continue;
      for (const Id input : g_[id].args) {
        if (plan_.inlined[input] || !needs_buffer(input) || is_permanent(input)) continue;
        web[root(input)] = root(id);
        lives_[input].in_web = lives_[id].in_web = true;
        if (lives_[input].born > lives_[id].born) partners[input] = id;
      }
    }

    // Values come in an order in which dominators are first, so of two that overlap, the first is alive at the second.
    std::map<Id, std::vector<std::vector<Id>>> groups_by_web;
    for (const Id id : values_) {
      if (!lives_[id].in_web) continue;
      std::vector<std::vector<Id>>& groups = groups_by_web[root(id)];
      const auto is_free = [&](const std::vector<Id>& members) {
        return std::ranges::none_of(members, [&](Id member) { return overlaps(member, id); });
      };
      const Id preferred = partners.contains(id) ? lives_[partners[id]].owner : kNone;
      auto group = std::ranges::find(groups, preferred, [](const std::vector<Id>& members) { return members[0]; });
      if (group == groups.end() || !is_free(*group)) group = std::ranges::find_if(groups, is_free);
      if (group == groups.end()) group = groups.emplace(groups.end());
      group->push_back(id);
      lives_[id].owner = group->front();
      lives_[group->front()].lasting |= lives_[id].lasting;
      touch(lives_[group->front()], lives_[id].first);
      touch(lives_[group->front()], lives_[id].last);
    }
  }

  void allocate() {
    plan_.storage.resize(g_.size());
    plan_.stored.resize(g_.size());
    uint32_t& frame_bytes = plan_.resources.needs.frame_bytes = sizeof(Frame);
    for (const Id id : values_) {
      plan_.stored[id] = lives_[id].stored;
      if (!needs_storage(id) || needs_buffer(id)) continue;
      const uint32_t bytes = bit_width(g_[id].type) / 8;
      plan_.storage[id] = {Storage::Area::frame, static_cast<uint32_t>(align_up(frame_bytes, bytes))};
      frame_bytes = plan_.storage[id].offset + bytes;
    }
    frame_bytes = align_up(frame_bytes, kRowAlignment);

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
      const Storage::Area area = lives_[id].lasting ? Storage::Area::frame : Storage::Area::stack;
      uint32_t& size = area == Storage::Area::frame ? frame_bytes : plan_.stack_bytes;
      std::vector<uint32_t>& offsets = unused[{area, buffer_bytes(g_[id])}];
      if (offsets.empty()) offsets.push_back(std::exchange(size, size + buffer_bytes(g_[id])));
      plan_.storage[id] = {area, offsets.back()};
      offsets.pop_back();
      alive.emplace(lives_[id].last, id);
    }

    for (const Id id : values_)
      if (needs_buffer(id)) plan_.storage[id] = plan_.storage[lives_[id].owner];
  }

  // Results that nothing uses go to one more row.
  void place_products() {
    if (g_.products.empty()) return;
    uint32_t& frame_bytes = plan_.resources.needs.frame_bytes;
    const uint32_t unused = std::exchange(frame_bytes, frame_bytes + kRowBytes);
    plan_.resources.products.resize(g_.products.size());
    for (const BlockPlan& block : plan_.blocks) {
      for (const Step& step : block.steps) {
        const Node& node = g_[step.nodes[0]];
        if (node.kind != Kind::matrix) continue;
        const isa::MatrixProduct& product = g_.products[node.immediate];
        std::vector<uint32_t> operands, results(product.c.count, unused);
        for (const Id arg : std::span(node.args).subspan(2)) operands.push_back(plan_.storage[arg].offset);
        for (const Id result : std::span(step.nodes).subspan(1))
          results[g_[result].immediate] = plan_.storage[result].offset;
        plan_.resources.products[node.immediate] = cpu::PlacedProduct(product, g_.lanes, operands, results);
      }
    }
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
