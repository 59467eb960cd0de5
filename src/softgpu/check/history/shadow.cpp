#include "softgpu/check/history/shadow.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/bits.h"

namespace coxa::check {
namespace {

constexpr uint32_t kPageShift = 12;
constexpr uint32_t kPageBytes = 1 << kPageShift;

// Bytes [begin, end) of the page that starts at `base`.
struct Piece {
  uint64_t base;
  uint32_t begin, end;
};

Piece piece_of(uint64_t base, uint64_t begin, uint64_t end) {
  return {base, static_cast<uint32_t>(begin - base), static_cast<uint32_t>(std::min<uint64_t>(end - base, kPageBytes))};
}

bool same_moment(const Stamp& a, const Stamp& b) {
  return ((a.operation ^ b.operation) | (a.wave ^ b.wave) | (a.time ^ b.time)) == 0;
}

// A stamp for each granule of a page.
class Column {
 public:
  bool empty() const { return !cells_; }
  uint32_t shift() const { return shift_; }
  Stamp* cells() const { return cells_.get(); }

  // Needs no lock: at worst it fetches cells that have been replaced.
  [[gnu::always_inline]] void prefetch(uint32_t offset) const {
    if (const uint64_t hint = hint_.load(std::memory_order_relaxed))
      __builtin_prefetch(pointer_to<char>((hint >> 8) + (offset >> static_cast<uint8_t>(hint)) * sizeof(Stamp)));
  }

  // Makes the granules no larger than 2^shift bytes.
  [[gnu::always_inline]] void refine(uint32_t shift) {
    if (shift < shift_) [[unlikely]]
      split(shift);
  }
  [[gnu::always_inline]] void refine(Piece piece) { refine(std::countr_zero(piece.begin | piece.end)); }

  void fill(Piece piece, Stamp stamp) {
    refine(piece);
    std::fill(cells() + (piece.begin >> shift_), cells() + (piece.end >> shift_), stamp);
  }

  template <auto kIsSafe = &HappensBefore::follows>
  [[gnu::always_inline]] void find_conflicts(HappensBefore& view, Piece piece, bool writes,
                                             std::vector<Conflict>& found) const {
    if (empty()) return;
    const Stamp* last = cells() + ((piece.end - 1) >> shift_);
    Stamp cleared;
    for (const Stamp* cell = cells() + (piece.begin >> shift_); cell <= last; ++cell) {
      if (same_moment(*cell, cleared)) continue;
      if ((view.*kIsSafe)(*cell)) [[likely]] {
        cleared = *cell;
      } else {
        add_conflict(cell - cells(), piece, writes, found);
      }
    }
  }

 private:
  [[gnu::noinline]] void split(uint32_t shift) {
    auto finer = std::make_unique<Stamp[]>(kPageBytes >> shift);
    for (uint32_t cell = 0; cells_ && cell < kPageBytes >> shift; ++cell)
      finer[cell] = cells_[cell >> (shift_ - shift)];
    cells_ = std::move(finer);
    shift_ = shift;
    hint_.store(address_of(cells()) << 8 | shift, std::memory_order_relaxed);
  }

  [[gnu::noinline]] void add_conflict(uint32_t cell, Piece piece, bool writes, std::vector<Conflict>& found) const {
    const uint32_t begin = std::max(cell << shift_, piece.begin), end = std::min((cell + 1) << shift_, piece.end);
    Conflict* last = found.empty() ? nullptr : &found.back();
    if (last && last->offset + last->size == piece.base + begin && last->earlier_writes == writes &&
        std::memcmp(&last->earlier, &cells_[cell], sizeof(Stamp)) == 0) {
      last->size += end - begin;
    } else {
      found.push_back({cells_[cell], writes, piece.base + begin, end - begin});
    }
  }

  std::unique_ptr<Stamp[]> cells_;
  uint32_t shift_ = kPageShift + 1;
  std::atomic<uint64_t> hint_ = 0;  // the cells' address, above a byte with the shift
};

// Accesses that do not conflict with one another, so that any number may be unordered. It keeps the two that lie
// furthest apart. Barriers order whole workgroups and streams whole kernels, so whatever follows both follows the rest.
class Pair {
 public:
  [[gnu::always_inline]] void add(HappensBefore& view, Piece piece) {
    near_.refine(piece);
    if (!far_.empty()) far_.refine(near_.shift());
    const Stamp now = view.now;
    Stamp* const cells = near_.cells();
    Stamp cleared;
    for (uint32_t cell = piece.begin >> near_.shift(), end = piece.end >> near_.shift(); cell < end; ++cell) {
      Stamp& near = cells[cell];
      if (same_moment(near, cleared) || view.follows(near)) {
        cleared = near;
        near = now;
        continue;
      }
      far_.refine(near_.shift());
      Stamp& far = far_.cells()[cell];
      if (distance(now, near) > distance(far, near) || view.follows(far)) far = now;
    }
  }

  [[gnu::always_inline]] void find_conflicts(HappensBefore& view, Piece piece, bool writes,
                                             std::vector<Conflict>& found) const {
    near_.find_conflicts(view, piece, writes, found);
    far_.find_conflicts(view, piece, writes, found);
  }

  [[gnu::always_inline]] void prefetch(uint32_t offset) const {
    near_.prefetch(offset);
    far_.prefetch(offset);
  }

 private:
  static int distance(const Stamp& a, const Stamp& b) {
    return a.operation != b.operation ? 3 : a.group() != b.group() ? 2 : a.wave != b.wave;
  }

  Column near_, far_;
};

}  // namespace

struct Shadow::Page {
  [[gnu::always_inline]] void read(HappensBefore& view, Piece piece, std::vector<Conflict>& conflicts) {
    if (view.now.manner() != Manner::plain) return plain_write.find_conflicts(view, piece, true, conflicts);
    plain_write.find_conflicts<&HappensBefore::sees>(view, piece, true, conflicts);
    marked_writes.find_conflicts(view, piece, true, conflicts);
    mark_read(view, piece, conflicts);
  }

  [[gnu::always_inline]] void write(HappensBefore& view, Piece piece, std::vector<Conflict>& conflicts) {
    plain_write.find_conflicts(view, piece, true, conflicts);
    reads.find_conflicts(view, piece, false, conflicts);
    if (view.now.manner() == Manner::plain) marked_writes.find_conflicts(view, piece, true, conflicts);
    mark_write(view, piece, conflicts);
  }

  [[gnu::always_inline]] void mark_read(HappensBefore& view, Piece piece, std::vector<Conflict>&) {
    reads.add(view, piece);
  }

  [[gnu::always_inline]] void mark_write(HappensBefore& view, Piece piece, std::vector<Conflict>&) {
    view.now.manner() == Manner::plain ? plain_write.fill(piece, view.now) : marked_writes.add(view, piece);
  }

  void find_updates(HappensBefore& view, Piece piece, std::vector<Conflict>& conflicts) {
    marked_writes.find_conflicts(view, piece, true, conflicts);
  }

  Column plain_write;
  Pair marked_writes;
  Pair reads;
  SpinLock lock;
};

Shadow::Shadow(uint64_t size, Users users)
    : page_count_(divide_up(size, kPageBytes)), pages_(make_zeroed<std::atomic<Page*>>(page_count_)), users_(users) {}

Shadow::~Shadow() {
  for (uint64_t index = 0; index < page_count_; ++index) delete pages_[index].load(std::memory_order_relaxed);
}

[[gnu::always_inline]] inline std::unique_lock<SpinLock> Shadow::lock(Page& page) const {
  return users_ == Users::many ? std::unique_lock(page.lock) : std::unique_lock<SpinLock>();
}

Shadow::Page* Shadow::find_page(uint64_t offset) const {
  return offset / kPageBytes < page_count_ ? pages_[offset / kPageBytes].load(std::memory_order_acquire) : nullptr;
}

[[gnu::always_inline]] inline Shadow::Page& Shadow::page_at(uint64_t offset) {
  Page* page = find_page(offset);
  if (page) [[likely]]
    return *page;
  auto fresh = std::make_unique<Page>();
  return pages_[offset / kPageBytes].compare_exchange_strong(page, fresh.get()) ? *fresh.release() : *page;
}

// A page stays locked for as long as the runs stay in it.
template <auto kVisit>
size_t Shadow::visit(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                     std::vector<Conflict>& conflicts) {
  if (users_ == Users::many && runs.size() > 1) prefetch(runs, base);
  uint64_t page_base = 0;
  Page* page = nullptr;
  std::unique_lock<SpinLock> locked;
  size_t done = 0;
  while (done < runs.size() && conflicts.empty()) {
    const Run& run = runs[done++];
    view.now.aim(run.address, run.lane, bytes);
    for (uint64_t offset = run.address - base, end = offset + run.size; offset < end; offset = page_base + kPageBytes) {
      if (!page || align_down(offset, kPageBytes) != page_base) {
        locked = {};
        page_base = align_down(offset, kPageBytes);
        page = &page_at(page_base);
        locked = lock(*page);
      }
      (page->*kVisit)(view, piece_of(page_base, offset, end), conflicts);
    }
  }
  return done;
}

size_t Shadow::check(HappensBefore& view, bool writes, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                     std::vector<Conflict>& conflicts) {
  return writes ? visit<&Page::write>(view, runs, base, bytes, conflicts)
                : visit<&Page::read>(view, runs, base, bytes, conflicts);
}

void Shadow::mark(HappensBefore& view, bool writes, std::span<const Run> runs, uint64_t base, uint32_t bytes) {
  std::vector<Conflict> none;
  writes ? visit<&Page::mark_write>(view, runs, base, bytes, none)
         : visit<&Page::mark_read>(view, runs, base, bytes, none);
}

size_t Shadow::find_updates(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                            std::vector<Conflict>& conflicts) {
  return visit<&Page::find_updates>(view, runs, base, bytes, conflicts);
}

// Starts to fetch the runs' records, so that scattered lanes wait for memory together and not in turn.
void Shadow::prefetch(std::span<const Run> runs, uint64_t base) const {
  constexpr uint64_t kNeighbourBytes = 16;  // whose records are most often in one cache line
  uint64_t last = runs.front().address;
  for (const Run& run : runs) {
    if (run.address - last < kNeighbourBytes) continue;
    last = run.address;
    const uint64_t offset = run.address - base;
    const Page* page = find_page(offset);
    if (!page) continue;
    page->plain_write.prefetch(offset % kPageBytes);
    page->reads.prefetch(offset % kPageBytes);
  }
}

std::vector<Conflict> Shadow::unordered_accesses(HappensBefore& view, uint64_t begin, uint64_t end) const {
  std::vector<Conflict> kept, found;
  for (uint64_t base = align_down(begin, kPageBytes); base < end; base += kPageBytes) {
    Page* page = find_page(base);
    if (!page) continue;
    const Piece piece = piece_of(base, std::max(begin, base), end);
    const auto locked = lock(*page);
    page->plain_write.find_conflicts(view, piece, true, found);
    page->marked_writes.find_conflicts(view, piece, true, found);
    page->reads.find_conflicts(view, piece, false, found);
    for (const Conflict& conflict : found) {
      const auto same_site = [&](const Conflict& other) { return other.earlier.site == conflict.earlier.site; };
      if (std::ranges::none_of(kept, same_site)) kept.push_back(conflict);
    }
    found.clear();
  }
  return kept;
}

}  // namespace coxa::check
