#include "softgpu/check/shadow.h"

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

  [[gnu::always_inline]] void find_conflicts(HappensBefore& view, Piece piece, bool writes,
                                             std::vector<Conflict>& found) const {
    if (empty()) return;
    const Stamp* last = cells() + ((piece.end - 1) >> shift_);
    Stamp cleared;
    for (const Stamp* cell = cells() + (piece.begin >> shift_); cell <= last; ++cell) {
      if (same_moment(*cell, cleared)) continue;
      if (view.follows(*cell)) [[likely]] {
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

// Calls visit(word, mask) for the piece's part of each word of a page's bitmap.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word(Piece piece, Visit visit) {
  const uint32_t last = (piece.end - 1) / 64;
  uint64_t mask = ~uint64_t{0} << piece.begin % 64;
  for (uint32_t word = piece.begin / 64; word < last; ++word, mask = ~uint64_t{0}) visit(word, mask);
  visit(last, mask & ~uint64_t{0} >> -piece.end % 64);
}

}  // namespace

struct Shadow::Page {
  // Each returns whether every byte had been written.
  [[gnu::always_inline]] bool read(HappensBefore& view, Piece piece, std::vector<Conflict>& conflicts) {
    uint64_t unwritten = 0;
    for_each_word(piece, [&](uint32_t word, uint64_t mask) { unwritten |= mask & ~written[word]; });
    plain_write.find_conflicts(view, piece, true, conflicts);
    if (view.now.manner() == Manner::plain) {
      marked_writes.find_conflicts(view, piece, true, conflicts);
      reads.add(view, piece);
    }
    return unwritten == 0;
  }

  [[gnu::always_inline]] bool write(HappensBefore& view, Piece piece, std::vector<Conflict>& conflicts) {
    uint64_t unwritten = 0;
    for_each_word(piece, [&](uint32_t word, uint64_t mask) {
      unwritten |= mask & ~written[word];
      written[word] |= mask;
    });
    plain_write.find_conflicts(view, piece, true, conflicts);
    reads.find_conflicts(view, piece, false, conflicts);
    if (view.now.manner() == Manner::plain) {
      marked_writes.find_conflicts(view, piece, true, conflicts);
      plain_write.fill(piece, view.now);
    } else {
      marked_writes.add(view, piece);
    }
    return unwritten == 0;
  }

  Column plain_write;
  Pair marked_writes;
  Pair reads;
  SpinLock lock;
  std::array<uint64_t, kPageBytes / 64> written = {};
};

Shadow::Shadow(uint64_t size, bool starts_written, Users users)
    : page_count_(divide_up(size, kPageBytes)),
      pages_(static_cast<std::atomic<Page*>*>(std::calloc(page_count_, sizeof(Page*))), &std::free),
      always_written_(starts_written),
      users_(users) {
  if (!pages_ && page_count_ != 0) throw std::bad_alloc();
}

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

// Keeps one page locked for as long as accesses stay in it.
class Shadow::Cursor {
 public:
  explicit Cursor(Shadow& shadow) : shadow_(shadow) {}

  template <auto kRecord>
  [[gnu::always_inline]] bool record(HappensBefore& view, uint64_t offset, uint64_t size,
                                     std::vector<Conflict>& conflicts) {
    bool written = true;
    for (const uint64_t end = offset + size; offset < end; offset = base_ + kPageBytes) {
      if (const uint64_t base = align_down(offset, kPageBytes); !page_ || base != base_) {
        locked_ = {};
        base_ = base;
        page_ = &shadow_.page_at(base);
        locked_ = shadow_.lock(*page_);
      }
      const Piece piece = {base_, static_cast<uint32_t>(offset - base_),
                           static_cast<uint32_t>(std::min<uint64_t>(end - base_, kPageBytes))};
      written &= (page_->*kRecord)(view, piece, conflicts);
    }
    return written || shadow_.always_written_;
  }

 private:
  Shadow& shadow_;
  uint64_t base_ = 0;
  Page* page_ = nullptr;
  std::unique_lock<SpinLock> locked_;
};

bool Shadow::read(HappensBefore& view, uint64_t offset, uint64_t size, std::vector<Conflict>& conflicts) {
  return Cursor(*this).record<&Page::read>(view, offset, size, conflicts);
}

bool Shadow::write(HappensBefore& view, uint64_t offset, uint64_t size, std::vector<Conflict>& conflicts) {
  return Cursor(*this).record<&Page::write>(view, offset, size, conflicts);
}

template <auto kRecord>
Shadow::Progress Shadow::record(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                                std::vector<Conflict>& conflicts) {
  Cursor cursor(*this);
  Progress progress = {0, true};
  while (progress.runs < runs.size() && progress.written && conflicts.empty()) {
    const Run& run = runs[progress.runs++];
    view.now.aim(run.address, run.lane, bytes);
    progress.written = cursor.record<kRecord>(view, run.address - base, run.size, conflicts);
  }
  return progress;
}

Shadow::Progress Shadow::read(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                              std::vector<Conflict>& conflicts) {
  return record<&Page::read>(view, runs, base, bytes, conflicts);
}

Shadow::Progress Shadow::write(HappensBefore& view, std::span<const Run> runs, uint64_t base, uint32_t bytes,
                               std::vector<Conflict>& conflicts) {
  return record<&Page::write>(view, runs, base, bytes, conflicts);
}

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

std::vector<Conflict> Shadow::unordered_accesses(HappensBefore& view) const {
  std::vector<Conflict> kept, found;
  for (uint64_t base = 0; base < page_count_ * kPageBytes; base += kPageBytes) {
    Page* page = find_page(base);
    if (!page) continue;
    const Piece whole = {base, 0, kPageBytes};
    const auto locked = lock(*page);
    page->plain_write.find_conflicts(view, whole, true, found);
    page->marked_writes.find_conflicts(view, whole, true, found);
    page->reads.find_conflicts(view, whole, false, found);
    for (const Conflict& conflict : found) {
      const auto same_site = [&](const Conflict& other) { return other.earlier.site == conflict.earlier.site; };
      if (std::ranges::none_of(kept, same_site)) kept.push_back(conflict);
    }
    found.clear();
  }
  return kept;
}

uint64_t Shadow::written(uint64_t offset) const {
  if (always_written_) return ~uint64_t{0};
  const auto word_at = [&](uint64_t at) -> uint64_t {
    Page* page = find_page(at);
    if (!page) return 0;
    const auto locked = lock(*page);
    return page->written[at % kPageBytes / 64];
  };
  const uint32_t skip = offset % 64;
  return word_at(offset) >> skip | (skip == 0 ? 0 : word_at(offset + 64) << (64 - skip));
}

void Shadow::unwrite(uint64_t offset, uint64_t bytes) {
  const auto clear = [&](uint64_t at, uint64_t mask) {
    Page* page = mask != 0 ? find_page(at) : nullptr;
    if (!page) return;
    const auto locked = lock(*page);
    page->written[at % kPageBytes / 64] &= ~mask;
  };
  const uint32_t skip = offset % 64;
  clear(offset, bytes << skip);
  if (skip != 0) clear(offset + 64, bytes >> (64 - skip));
}

void Shadow::inherit_unwritten(uint64_t offset, const Shadow& source, uint64_t source_offset, uint64_t size) {
  if (always_written_ || source.always_written_) return;
  for (uint64_t done = 0; done < size; done += 64)
    unwrite(offset + done,
            ~source.written(source_offset + done) & ~uint64_t{0} >> (64 - std::min<uint64_t>(size - done, 64)));
}

void Shadow::unwrite_all() {
  for (uint64_t base = 0; base < page_count_ * kPageBytes; base += kPageBytes) {
    Page* page = find_page(base);
    if (!page) continue;
    const auto locked = lock(*page);
    page->written = {};
  }
}

}  // namespace coxa::check
