#include "softgpu/nvidia/window.h"

#include <sys/mman.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>

#include "base/bits.h"

using coxa::nvidia::Window;

namespace {

constexpr uint64_t kPage = coxa::ptx::kPageBytes, kAll = Window::kBytes;

// Releasing maps over addresses, so the window's must be the test's own.
struct OwnWindow {
  static void* map_addresses() {
    void* mapping = mmap(nullptr, kAll + kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) SKIP("this process cannot have so many addresses");
    return mapping;
  }
  ~OwnWindow() { munmap(mapping, kAll + kPage); }

  void* const mapping = map_addresses();
  const uint64_t begin = coxa::align_up(coxa::address_of(mapping), kPage);
  const uint64_t host_page = getpagesize();
  Window window{begin};
};

}  // namespace

TEST_CASE_METHOD(OwnWindow, "a window holds only ranges that lie wholly within it") {
  CHECK(window.holds(begin, kAll));
  CHECK(window.holds(begin + kAll - 1, 1));
  CHECK_FALSE(window.holds(begin - 1, 2));
  CHECK_FALSE(window.holds(begin + 1, kAll));
  CHECK_FALSE(window.holds(begin + 1, UINT64_MAX));
}

TEST_CASE_METHOD(OwnWindow, "reservations share none of the card's pages") {
  CHECK(window.reserve(1) == begin);
  CHECK(window.reserve(kPage) == begin + kPage);
  CHECK(window.reserve(kPage + 1) == begin + 2 * kPage);
  CHECK(window.reserve(1) == begin + 4 * kPage);
}

TEST_CASE_METHOD(OwnWindow, "a request that cannot be met takes nothing") {
  for (const uint64_t size : {uint64_t{0}, kAll + 1, UINT64_MAX}) CHECK(window.reserve(size) == 0);
  CHECK(window.reserve(kAll - kPage) == begin);
  CHECK(window.reserve(kPage + 1) == 0);
  CHECK(window.reserve(kPage) == begin + kAll - kPage);
  CHECK(window.reserve(1) == 0);
}

TEST_CASE_METHOD(OwnWindow, "released addresses return only once the window has gone round") {
  REQUIRE(window.reserve(kPage) == begin);
  REQUIRE(window.reserve(kPage) == begin + kPage);
  window.release(begin, kPage);
  CHECK(window.reserve(kAll - 3 * kPage) == begin + 2 * kPage);
  CHECK(window.reserve(2 * kPage) == 0);  // two pages are free, but apart
  CHECK(window.reserve(1) == begin + kAll - kPage);
  CHECK(window.reserve(1) == begin);
  CHECK(window.reserve(1) == 0);
}

TEST_CASE_METHOD(OwnWindow, "the start, middle and end of a reservation can be released apart") {
  REQUIRE(window.reserve(kAll) == begin);
  window.release(begin, kPage);
  window.release(begin + 4 * kPage, 2 * kPage);
  window.release(begin + kAll - 3 * kPage, 3 * kPage);
  CHECK(window.reserve(4 * kPage) == 0);
  CHECK(window.reserve(3 * kPage) == begin + kAll - 3 * kPage);
  CHECK(window.reserve(2 * kPage) == begin + 4 * kPage);
  CHECK(window.reserve(kPage) == begin);
  CHECK(window.reserve(1) == 0);
}

TEST_CASE_METHOD(OwnWindow, "a page of the card stays taken while any of it is reserved") {
  REQUIRE(window.reserve(kAll) == begin);
  window.release(begin + host_page, 2 * kPage - 2 * host_page);
  CHECK(window.reserve(1) == 0);
  window.release(begin + 2 * kPage - host_page, 1);
  CHECK(window.reserve(1) == begin + kPage);
  CHECK(window.reserve(1) == 0);
  window.release(begin, 1);
  CHECK(window.reserve(1) == begin);
}

TEST_CASE_METHOD(OwnWindow, "one release may span reservations and the gaps between them") {
  for (const uint64_t size : {2 * kPage, uint64_t{1}, kPage, kAll - 4 * kPage}) REQUIRE(window.reserve(size) != 0);
  window.release(begin + kPage, 4 * kPage);
  CHECK(window.reserve(5 * kPage) == 0);
  CHECK(window.reserve(4 * kPage) == begin + kPage);
  window.release(begin, kAll);
  CHECK(window.reserve(kAll) == begin);
}

TEST_CASE_METHOD(OwnWindow, "releasing drops the memory and keeps the addresses from other mappings") {
  auto* bytes = static_cast<char*>(coxa::pointer_to(window.reserve(host_page)));
  REQUIRE(mprotect(bytes, host_page, PROT_READ | PROT_WRITE) == 0);
  bytes[0] = 1;
  window.release(begin, host_page);
  REQUIRE(mprotect(bytes, host_page, PROT_READ) == 0);
  CHECK(bytes[0] == 0);
}
