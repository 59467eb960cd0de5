#include "softgpu/device/address_map.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "softgpu/device/memories.h"

namespace coxa::softgpu {
namespace {

constexpr uint64_t kBase = 0x1'0000'0000;

const SvmRanges& no_svm() {
  static const SvmRanges ranges({model_of()});
  return ranges;
}

template <class Action>
bool faults_at(uint64_t address, AccessKind access, Action action) {
  try {
    action();
  } catch (const MemoryFault& fault) {
    return fault.address == address && fault.access == access;
  }
  return false;
}

TEST_CASE("an entry holds its own addresses and no others") {
  AddressMap map(model_of(), no_svm());
  const HostPages pages(2);
  pages.bytes[kPage] = 7;
  REQUIRE(map.insert(pages.at(kBase)));
  CHECK(map.read<uint8_t>(kBase + kPage) == 7);
  CHECK(map.find(kBase + 2 * kPage - 1).host_offset == pages.address() - kBase);
  CHECK_FALSE(map.translate(kBase - 1).is_mapped());
  CHECK_FALSE(map.translate(kBase + 2 * kPage).is_mapped());
  CHECK(faults_at(kBase + 2 * kPage, AccessKind::read, [&] { map.read<uint64_t>(kBase + 2 * kPage - 4); }));
  CHECK(map.host_bytes(kBase + kPage, 5 * kPage, AccessKind::read).size() == kPage);
}

TEST_CASE("random insertions and removals agree with a table of pages") {
  constexpr uint64_t kPages = 64;
  AddressMap map(model_of(), no_svm());
  std::array<uint64_t, kPages + 4> begins{};  // of each page's entry
  std::mt19937 random(1);
  size_t wrong = 0, refused = 0;
  for (int step = 0; step < 2000; ++step) {
    const uint64_t page = random() % kPages, count = 1 + random() % 4, begin = kBase + page * kPage;
    if (const uint64_t old = begins[page]; old != 0 && random() % 2 == 0) {
      const uint64_t generation = map.generation;
      map.erase(old);
      std::ranges::replace(begins, old, 0);
      wrong += map.generation == generation;
    } else {
      const std::span wanted = std::span(begins).subspan(page, count);
      const bool is_free = std::ranges::max(wanted) == 0;
      wrong += map.insert({.begin = begin, .end = begin + count * kPage}) != is_free;
      refused += !is_free;
      if (is_free) std::ranges::fill(wanted, begin);
    }
    for (uint64_t each = 0; each < begins.size(); ++each)
      wrong += map.translate(kBase + each * kPage + 5).begin != begins[each];
  }
  CHECK(wrong == 0);
  CHECK(refused > 100);
}

TEST_CASE("one thread's cache tells two maps apart") {
  AddressMap one(model_of(), no_svm()), other(model_of(), no_svm());
  const HostPages pages(1);
  one.insert(pages.at(kBase));
  CHECK(one.translate(kBase).is_mapped());
  CHECK_FALSE(other.translate(kBase).is_mapped());
}

TEST_CASE("a new map does not inherit what a thread knew of an old one at the same address") {
  const HostPages pages(1);
  std::optional<AddressMap> map(std::in_place, model_of(), no_svm());
  map->insert(pages.at(kBase));
  CHECK(map->translate(kBase).is_mapped());
  map.emplace(model_of(), no_svm());
  CHECK_FALSE(map->translate(kBase).is_mapped());
}

TEST_CASE("nothing is written to a read-only entry") {
  AddressMap map(model_of(), no_svm());
  const HostPages pages(1);
  Translation entry = pages.at(kBase);
  entry.writable = false;
  map.insert(entry);
  CHECK(faults_at(kBase, AccessKind::write, [&] { map.store_release(kBase, 1); }));
  CHECK(faults_at(kBase + 8, AccessKind::write, [&] { map.fill(kBase + 8, 8, 1, false); }));
  CHECK(faults_at(kBase + 64, AccessKind::write, [&] { map.copy(kBase + 64, kBase, 8); }));
  CHECK(std::ranges::max(pages.bytes) == 0);
}

TEST_CASE("a host page that has gone is a fault at the GPU's address") {
  AddressMap map(model_of(), no_svm());
  const HostPages pages(2);
  map.insert(pages.at(kBase));
  cpu::catch_host_faults();
  mprotect(&pages.bytes[kPage], kPage, PROT_NONE);
  std::array<std::byte, 32> bytes;
  CHECK(map.read_some(kBase + kPage - 8, bytes) == 8);
  CHECK(faults_at(kBase + kPage, AccessKind::read, [&] { map.read(kBase + kPage - 8, bytes); }));
  CHECK(faults_at(kBase + kPage, AccessKind::read, [&] { map.copy(kBase, kBase + kPage, 1); }));
  CHECK(faults_at(kBase + kPage, AccessKind::write, [&] { map.copy(kBase + kPage, kBase, 1); }));
}

TEST_CASE("shared virtual memory is found at the host's addresses, once the GPU has access") {
  SvmRanges svm({model_of()});
  const AddressMap map(model_of(), svm);
  const HostPages pages(1);
  CHECK_FALSE(map.translate(pages.address()).is_mapped());
  const kfd::SvmAttribute grant = {kfd::SvmAttribute::Type::access, model_of().id()};
  REQUIRE(svm.set(pages.address(), kPage, {&grant, 1}).ok());
  map.store_release<uint8_t>(pages.address() + 3, 9);
  CHECK(pages.bytes[3] == 9);
}

TEST_CASE("with XNACK a GPU reaches any page, one at a time, until it is denied that") {
  SvmRanges svm({model_of()});
  svm.set_xnack(true);
  const AddressMap map(model_of(), svm);
  const HostPages pages(2);
  map.store_release<uint8_t>(pages.address() + kPage + 3, 9);
  CHECK(pages.bytes[kPage + 3] == 9);
  CHECK(svm.find(0, pages.address()).end == pages.address() + kPage);
  CHECK_FALSE(map.translate(0).is_mapped());

  kfd::SvmAttribute query = {kfd::SvmAttribute::Type::access, model_of().id()};
  REQUIRE(svm.get(pages.address(), 2 * kPage, {&query, 1}).ok());
  CHECK(query.type == kfd::SvmAttribute::Type::access);
  CHECK(svm.deny(pages.address(), kPage));
  CHECK(svm.find(0, pages.address()).end == 0);
  REQUIRE(svm.get(pages.address(), 2 * kPage, {&query, 1}).ok());
  CHECK(query.type == kfd::SvmAttribute::Type::no_access);
}

TEST_CASE("only fine-grained host memory needs the link's atomics") {
  GpuModel model = model_of();
  model.machine.atomics = false;
  AddressMap map(model, no_svm());
  map.insert({.begin = kBase, .end = kBase + kPage});
  map.insert({.begin = kBase + kPage, .end = kBase + 2 * kPage, .cached = true});
  map.insert({.begin = kBase + 2 * kPage, .end = kBase + 3 * kPage, .on_host = false});
  CHECK_FALSE(map.find(kBase).system_atomics);
  CHECK(map.find(kBase + kPage).system_atomics);
  CHECK(map.find(kBase + 2 * kPage).system_atomics);
}

TEST_CASE("in strict mode, kernels and coarse-grained memory see each other's writes only at fences") {
  AddressMap map(model_of(1), no_svm());
  const HostPages pages(1);
  Translation entry = pages.at(kBase);
  entry.cached = true;
  map.insert(entry);
  const auto kernels_byte = [&](uint64_t offset) -> uint8_t& {
    return *pointer_to<uint8_t>(kBase + offset + map.find(kBase).host_offset);
  };
  kernels_byte(0) = 1;
  pages.bytes[1] = 2;
  CHECK(pages.bytes[0] == 0);
  CHECK(kernels_byte(1) == 0);
  map.acquire();
  CHECK(kernels_byte(1) == 2);
  CHECK(pages.bytes[0] == 0);
  map.release();
  CHECK(pages.bytes[0] == 1);
}

TEST_CASE("memory with no host pointer is copied, filled and read through its backing") {
  constexpr uint64_t kSize = kMiB + 2 * kPage, kRemote = kBase + kSize, kOtherRemote = kRemote + kSize;
  AddressMap map(model_of(), no_svm());
  const HostPages host(kSize / kPage);
  RemoteMemory remote(kSize), other(kSize);
  for (const Translation& entry : {host.at(kBase), remote.at(kRemote), other.at(kOtherRemote)})
    REQUIRE(map.insert(entry));

  std::vector<uint8_t> expected(kSize);
  std::ranges::generate(expected, std::mt19937(1));
  std::ranges::copy(expected, host.bytes.begin());
  map.copy(kRemote, kBase, kSize);
  map.fill(kRemote + 4, 8, 0x0403'0201, true);
  map.fill(kRemote + 13, 2, 0x1ff, false);
  map.store_release<uint8_t>(kRemote + 15, 5);
  std::ranges::copy(std::array{1, 2, 3, 4, 1, 2, 3, 4, int{expected[12]}, 0xff, 0xff, 5}, expected.begin() + 4);
  map.copy(kOtherRemote, kRemote, kSize);
  std::ranges::fill(host.bytes, 0);
  map.copy(kBase, kOtherRemote, kSize);
  CHECK(std::ranges::equal(host.bytes, expected));
  CHECK(map.load_acquire<uint32_t>(kRemote + 4) == 0x0403'0201);

  // From one kind of backing into the next, and off the end.
  CHECK(map.read<std::array<uint8_t, 2>>(kRemote - 1) == std::array{expected.back(), expected.front()});
  std::array<std::byte, 8> bytes;
  CHECK(map.read_some(kOtherRemote + kSize - 3, bytes) == 3);
}

TEST_CASE("memory with no host pointer gives none") {
  AddressMap map(model_of(), no_svm());
  RemoteMemory remote(kPage);
  map.insert(remote.at(kBase));
  CHECK(map.find(kBase).end == 0);
  CHECK(faults_at(kBase, AccessKind::read, [&] { map.host_bytes(kBase, 4, AccessKind::read); }));
  remote.lost = true;
  CHECK(faults_at(kBase, AccessKind::read, [&] { map.read<int>(kBase); }));
  CHECK(faults_at(kBase, AccessKind::write, [&] { map.store_release(kBase, 1); }));
}

}  // namespace
}  // namespace coxa::softgpu
