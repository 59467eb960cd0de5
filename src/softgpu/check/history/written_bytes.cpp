#include "softgpu/check/history/written_bytes.h"

#include <algorithm>
#include <mutex>

#include "base/bits.h"

namespace coxa::check {

// Two spare words stay zero, so that at() and the search for the prefix's end need no bound.
WrittenBytes::WrittenBytes(uint64_t size, bool starts_written, Users users)
    : prefix_(starts_written ? kAlways : 0),
      words_(make_zeroed<std::atomic<uint64_t>>(starts_written ? 0 : size / 64 + 2)),
      users_(users) {}

void WrittenBytes::extend_prefix() {
  if (const uint64_t end = prefix(); end == kAlways || (word(end / 64) >> end % 64 & 1) == 0) return;
  const std::scoped_lock lock(prefix_lock_);
  if (prefix() == kAlways) return;
  uint64_t index = prefix() / 64;
  while (word(index) == UINT64_MAX) ++index;
  prefix_.store(std::max(prefix(), 64 * index + std::countr_one(word(index))), std::memory_order_relaxed);
}

bool WrittenBytes::has(uint64_t offset, uint64_t size) const {
  if (offset + size <= prefix()) return true;
  uint64_t missing = 0;
  for_each_word(offset, offset + size, [&](uint64_t index, uint64_t mask) { missing |= mask & ~word(index); });
  return missing == 0;
}

bool WrittenBytes::has_slowly(const Footprint& print, uint64_t base) {
  extend_prefix();
  const uint64_t words = print.extent() / 64;
  if (words < 2u * std::popcount(print.starts) && has(print.begin() - base, print.extent())) return true;
  bool written = true;
  print.for_each_run([&](Run run) { written &= has(run.address - base, run.size); });
  return written;
}

void WrittenBytes::add_bits(uint64_t index, uint64_t bits) {
  const uint64_t old = word(index);
  if ((bits & ~old) == 0) return;
  if (users_ == Users::one || bits == UINT64_MAX) {
    words_[index].store(old | bits, std::memory_order_relaxed);
  } else {
    words_[index].fetch_or(bits, std::memory_order_relaxed);
  }
}

void WrittenBytes::add(uint64_t offset, uint64_t size) {
  if (offset + size > prefix())
    for_each_word(offset, offset + size, [&](uint64_t index, uint64_t mask) { add_bits(index, mask); });
}

// Neighbouring runs that share a word are added together.
void WrittenBytes::add_slowly(const Footprint& print, uint64_t base) {
  uint64_t last = 0, bits = 0;
  print.for_each_run([&](Run run) {
    for_each_word(run.address - base, run.address - base + run.size, [&](uint64_t index, uint64_t mask) {
      if (index != last && bits != 0) add_bits(last, bits);
      bits = index == last ? bits | mask : mask;
      last = index;
    });
  });
  add_bits(last, bits);
}

uint64_t WrittenBytes::at(uint64_t offset) const {
  if (offset + 64 <= prefix()) return UINT64_MAX;
  const uint32_t skip = offset % 64;
  return word(offset / 64) >> skip | (skip == 0 ? 0 : word(offset / 64 + 1) << (64 - skip));
}

void WrittenBytes::remove(uint64_t offset, uint64_t bytes) {
  if (bytes == 0) return;
  const std::scoped_lock lock(prefix_lock_);
  if (prefix() == kAlways) return;
  prefix_.store(std::min(prefix(), offset + std::countr_zero(bytes)), std::memory_order_relaxed);
  const uint32_t skip = offset % 64;
  words_[offset / 64].fetch_and(~(bytes << skip), std::memory_order_relaxed);
  if (skip != 0) words_[offset / 64 + 1].fetch_and(~(bytes >> (64 - skip)), std::memory_order_relaxed);
}

void WrittenBytes::inherit(uint64_t offset, const WrittenBytes& source, uint64_t source_offset, uint64_t size) {
  if (prefix() == kAlways || source.has(source_offset, size)) return;
  for (uint64_t done = 0; done < size; done += 64)
    remove(offset + done, ~source.at(source_offset + done) & low_bits(size - done));
}

void WrittenBytes::clear(uint64_t size) {
  prefix_.store(0, std::memory_order_relaxed);
  for (uint64_t index = 0; index <= size / 64; ++index) words_[index].store(0, std::memory_order_relaxed);
}

void WrittenBytes::count_all_as_written() {
  const std::scoped_lock lock(prefix_lock_);
  prefix_.store(kAlways, std::memory_order_relaxed);
}

}  // namespace coxa::check
