#include "softgpu/check/history/page_bits.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/bits.h"

namespace coxa::check {

PageBits::PageBits(uint64_t base, uint64_t size)
    : base_(base), size_(size), pages_(make_zeroed<Page>(divide_up(size, kPageBytes))) {}

bool PageBits::add(uint32_t operation, const Footprint& print) {
  Page* locked = nullptr;
  uint64_t again = 0;
  print.for_each_run([&](Run run) {
    for_each_word(run.address - base_, run.address - base_ + run.size, [&](uint64_t index, uint64_t mask) {
      if (Page* page = &pages_[index / kWords]; page != locked) {
        if (locked) locked->lock.unlock();
        locked = page;
        page->lock.lock();
        if (std::exchange(page->operation, operation) != operation) page->words = {};
      }
      again |= locked->words[index % kWords] & mask;
      locked->words[index % kWords] |= mask;
    });
  });
  if (locked) locked->lock.unlock();
  return again == 0;
}

uint32_t PageBits::coverer(uint64_t page) const {
  Page& bits = pages_[page];
  const std::scoped_lock lock(bits.lock);
  uint64_t missing = 0;
  for_each_word(0, std::min(size_ - page * kPageBytes, kPageBytes),
                [&](uint64_t index, uint64_t mask) { missing |= mask & ~bits.words[index]; });
  return missing == 0 ? bits.operation : 0;
}

}  // namespace coxa::check
