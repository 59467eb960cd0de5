// The address map by itself, against a sorted list of ranges. None of these addresses is ever touched.
#include "memory/address_map.h"

#include <catch2/catch_test_macros.hpp>
#include <map>
#include <random>
#include <thread>

#include "hsa/system.h"

namespace coxa {

std::span<const Device> hsa::devices() {
  static const std::array<Device, 2> two = {Device{.index = 0}, Device{.index = 1}};
  return two;
}

namespace {

Ref<Allocation> insert(uint64_t address, size_t size, int device = 0, bool on_host = false) {
  return AddressMap::insert({.address = address, .size = size, .on_host = on_host, .device = &hsa::devices()[device]});
}

}  // namespace

TEST_CASE("A range holds exactly its bytes, across any boundary of the tree") {
  for (const uint64_t boundary : {uint64_t{16}, uint64_t{1} << 20, uint64_t{1} << 32, uint64_t{5} << 44}) {
    const Ref<Allocation> range = insert(boundary - 3, 7);
    REQUIRE(range);
    for (uint64_t address = boundary - 5; address < boundary + 6; ++address)
      CHECK((AddressMap::find(address) == range) == (address >= boundary - 3 && address < boundary + 4));
    CHECK(AddressMap::erase(*range));
    CHECK(!AddressMap::erase(*range));
    CHECK(!AddressMap::find(boundary));
  }
  CHECK(AddressMap::all().empty());
}

TEST_CASE("Empty, wrapping and out-of-range entries are refused") {
  CHECK(!insert(4096, 0));
  CHECK(!insert(UINT64_MAX - 1, 4));
  CHECK(!insert((uint64_t{1} << 48) - 1, 2));
  CHECK(!AddressMap::find(UINT64_MAX));
}

TEST_CASE("Random insertions and removals agree with a sorted list, and a refused one leaves no trace") {
  std::mt19937_64 random(1);
  std::map<uint64_t, Ref<Allocation>> model;
  const auto holding = [&](uint64_t address) -> Ref<Allocation> {
    const auto after = model.upper_bound(address);
    return after != model.begin() && std::prev(after)->second->contains(address) ? std::prev(after)->second : nullptr;
  };
  const auto any_address = [&] { return (uint64_t{1} << 32) - (1 << 19) + random() % (1 << 20); };
  for (int step = 0; step < 20000; ++step) {
    const uint64_t address = any_address(), size = 1 + random() % (1 << random() % 14);
    const auto next = model.lower_bound(address);
    if (random() % 3 == 0 && next != model.end()) {
      REQUIRE(AddressMap::erase(*next->second));
      model.erase(next);
    } else {
      const bool overlaps = holding(address) || (next != model.end() && next->first < address + size);
      const Ref<Allocation> made = insert(address, size, step % 2, step % 7 == 0);
      REQUIRE(!made == overlaps);
      if (made) model[address] = made;
    }
    for (const uint64_t probe : {address - 1, address, address + size - 1, address + size, any_address()}) {
      const Ref<Allocation> expected = holding(probe);
      REQUIRE(AddressMap::find(probe) == expected);
      if (const Device* owner = owner_of_plain_memory(probe))
        REQUIRE((expected && !expected->on_host && expected->device == owner));
    }
  }
  CHECK(AddressMap::all().size() == model.size());
  for (const auto& [address, allocation] : model) AddressMap::erase(*allocation);
}

TEST_CASE("A reader always finds a live range while its neighbours come and go") {
  const Ref<Allocation> steady = insert(0x10100, 256, 1);
  std::atomic<bool> done = false;
  std::thread writer([&] {
    for (uint64_t round = 0; round < 50000; ++round) AddressMap::erase(*insert(0x10200 + round % 999, 1 + round % 300));
    done = true;
  });
  bool found = true;
  while (!done) found &= AddressMap::find(0x101ff) == steady && !AddressMap::find(0x100ff);
  writer.join();
  CHECK(found);
  CHECK(owner_of_plain_memory(0x10180) == &hsa::devices()[1]);
  AddressMap::erase(*steady);
}

}  // namespace coxa
